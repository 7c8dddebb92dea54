#include "record/events/parse.h"

#include <errno.h>

#include "common/diag.h"
#include "common/memory.h"
#include "record/events/generic.h"
#include "record/events/tracepoints.h"

#define ALL_MODES (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HYPERVISOR)

/* One item is parsed once for each cluster, if it turns out to depend on the cluster. */
struct parser {
    const pmu_list *pmus;
    event_list *events;
    const struct pmu *cluster; /* NULL where all CPUs are alike. */
    bool depends_on_cluster;
};

static bool is_modifiers(const char *text)
{
    return *text && text[strspn(text, "ukhpPD")] == '\0';
}

static bool apply_modifiers(const char *modifiers, struct event *event)
{
    uint64_t modes = 0, precision = 0;

    if (!is_modifiers(modifiers))
        return fail("event %s: unknown modifier in '%s'; there are u, k, h, p, P and D",
                    event->name, modifiers);
    for (; *modifiers; modifiers++) {
        modes |= *modifiers == 'u' ? ATTR_EXCLUDE_USER : 0;
        modes |= *modifiers == 'k' ? ATTR_EXCLUDE_KERNEL : 0;
        modes |= *modifiers == 'h' ? ATTR_EXCLUDE_HYPERVISOR : 0;
        precision += *modifiers == 'p';
        event->most_precise |= *modifiers == 'P';
        event->attr.flags |= *modifiers == 'D' && !event->follows ? ATTR_PINNED : 0;
    }
    if (modes)
        event->attr.flags = (event->attr.flags | ALL_MODES) & ~modes;
    event->attr.flags |= MIN(precision, 3) << ATTR_PRECISE_SHIFT;
    return true;
}

/* Cuts off the text before the next comma that is outside braces and slashes. */
static char *take_item(char **rest)
{
    char *start = *rest;
    bool in_group = false, in_terms = false;

    for (char *at = start; at && *at; at++) {
        in_group = *at == '{' || (in_group && *at != '}');
        in_terms ^= *at == '/';
        if (*at == ',' && !in_group && !in_terms) {
            *at = '\0';
            *rest = at + 1;
            return start;
        }
    }
    *rest = NULL;
    return start;
}

static const struct pmu *pmu_with_event(const struct parser *parser, const char *name)
{
    if (parser->cluster && pmu_has_event(parser->cluster, name))
        return parser->cluster;
    vec_for_each (const struct pmu, pmu, parser->pmus)
        if (pmu_has_event(pmu, name))
            return pmu;
    return NULL;
}

/* Each cluster's cycles are worth something else, so they get a name of their own. */
static void name_by_cluster(struct parser *parser, const char *name, const char *modifiers,
                            struct event *event)
{
    parser->depends_on_cluster = true;
    free(event->name);
    event->name = xformat("%s/%s/%s", parser->cluster->name, name, modifiers ? modifiers : "");
}

/* `terms` is NULL if there were no slashes. */
static bool resolve(struct parser *parser, const char *name, const char *terms,
                    const char *modifiers, struct event *event)
{
    const struct pmu *pmu = terms ? pmu_list_find(parser->pmus, name) : NULL;

    if (pmu) {
        pmu_start_event(pmu, event);
    } else if (generic_event_find(name, event)) {
        if (parser->cluster && event->kind == EVENT_CORE)
            name_by_cluster(parser, name, modifiers, event);
    } else if ((pmu = pmu_with_event(parser, name))) {
        pmu_start_event(pmu, event);
        if (pmu == parser->cluster)
            name_by_cluster(parser, name, modifiers, event);
        if (!pmu_apply_terms(pmu, name, event))
            return false;
    } else {
        return fail("unknown event '%s'; record --list shows this device's events", event->name);
    }
    return !terms || pmu_apply_terms(pmu, terms, event);
}

static bool parse_tracepoints(struct parser *parser, const char *system, char *rest)
{
    const char *name = strsep(&rest, ":");
    size_t first = parser->events->count;

    if (!tracefs_root())
        return fail("event %s:%s: %s", system, name, tracefs_remedy(errno));
    tracepoints_find(system, name, parser->events);
    if (parser->events->count == first)
        return fail("unknown event '%s:%s'; record --list shows this device's events", system,
                    name);
    for (size_t i = first; rest && i < parser->events->count; i++)
        if (!apply_modifiers(rest, &parser->events->items[i]))
            return false;
    return true;
}

static bool parse_event(struct parser *parser, char *text)
{
    struct event event = {.name = xstrdup(text)};
    bool has_terms = strchr(text, '/');
    const char *name = strsep(&text, has_terms ? "/" : ":");
    const char *terms = has_terms ? strsep(&text, "/") : NULL;

    if (!has_terms && text && !is_modifiers(text) && !generic_event_find(name, &event)) {
        event_deinit(&event);
        return parse_tracepoints(parser, name, text);
    }
    if (text && *text == ':')
        text++;

    bool ok = !has_terms || text || fail("event %s lacks its closing /", event.name);
    ok = ok && resolve(parser, name, terms, text, &event);
    ok = ok && (!text || !*text || apply_modifiers(text, &event));
    vec_push(parser->events, event);
    return ok;
}

static bool parse_group(struct parser *parser, char *text)
{
    size_t leader = parser->events->count;
    char *end = strchr(text, '}');

    if (!end || (end[1] && end[1] != ':'))
        return fail("event group %s: write it as {EVENT,EVENT} or {EVENT,EVENT}:u", text);
    *end = '\0';
    for (char *rest = text + 1, *member; (member = take_item(&rest));)
        if (!parse_event(parser, member))
            return false;

    for (size_t i = leader; i < parser->events->count; i++) {
        struct event *event = &parser->events->items[i];
        event->follows = i > leader;
        if (end[1] && !apply_modifiers(end + 2, event))
            return false;
    }
    return true;
}

/* A group is scheduled as one, so all its members run only where each of them can. */
static void confine_item(struct parser *parser, size_t first)
{
    struct cpu_set cpus = parser->depends_on_cluster ? parser->cluster->cpus : (struct cpu_set){0};
    struct event *events = parser->events->items;

    for (size_t i = first; i < parser->events->count && !cpu_set_count(&cpus); i++)
        cpus = events[i].cpus;
    for (size_t i = first; i < parser->events->count; i++)
        events[i].cpus = cpus;
}

static bool parse_item(struct parser *parser, const char *item)
{
    size_t first = parser->events->count;
    char *text = xstrdup(item);
    bool ok = (text[0] == '{' ? parse_group : parse_event)(parser, text);

    free(text);
    confine_item(parser, first);
    return ok;
}

static bool parse_for_each_cluster(const char *item, const pmu_list *pmus, event_list *events)
{
    struct parser parser = {.pmus = pmus, .events = events};

    if (pmu_list_clusters(pmus) < 2)
        return parse_item(&parser, item);
    vec_for_each (const struct pmu, pmu, pmus) {
        if (pmu->kind != EVENT_CORE)
            continue;
        parser.cluster = pmu;
        if (!parse_item(&parser, item))
            return false;
        if (!parser.depends_on_cluster)
            break;
    }
    return true;
}

bool events_parse(const char *text, const pmu_list *pmus, event_list *events)
{
    char *copy = xstrdup(text);
    bool ok = true;

    for (char *rest = copy, *item; ok && (item = take_item(&rest));)
        ok = parse_for_each_cluster(item, pmus, events);
    free(copy);
    return ok;
}
