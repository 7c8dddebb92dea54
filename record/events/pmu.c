#include "record/events/pmu.h"

#include <errno.h>

#include "common/diag.h"
#include "common/memory.h"
#include "record/events/generic.h"

#define DEVICES "/sys/bus/event_source/devices"

/* In operations, as Linux perf has it, unless the hardware needs more. */
enum { SPE_PERIOD = 4096 };

static bool read_cpus(struct pmu *pmu, const char *file)
{
    char *text = file_text(DEVICES "/%s/%s", pmu->name, file);
    bool found = text && cpu_set_parse(&pmu->cpus, text);

    free(text);
    return found;
}

pmu_list pmu_list_read(void)
{
    pmu_list pmus = {0};
    name_list names = directory_names(DEVICES);

    vec_for_each (char *, name, &names) {
        struct pmu pmu = {.name = *name};
        pmu.type = (uint32_t)file_number(-1, DEVICES "/%s/type", pmu.name);
        /* A core PMU lists `cpus`, except x86's only one. The others may list a `cpumask`. */
        if (read_cpus(&pmu, "cpus") || pmu.type == TYPE_RAW)
            pmu.kind = EVENT_CORE;
        else
            read_cpus(&pmu, "cpumask");
        if (strncmp(pmu.name, "arm_spe", 7) == 0)
            pmu.kind = EVENT_SPE;
        vec_push(&pmus, pmu);
    }
    vec_deinit(&names);
    return pmus;
}

void pmu_list_deinit(pmu_list *pmus)
{
    vec_for_each (struct pmu, pmu, pmus)
        free(pmu->name);
    vec_deinit(pmus);
}

const struct pmu *pmu_list_find(const pmu_list *pmus, const char *name)
{
    size_t length = strlen(name);

    /* "arm_spe" also finds arm_spe_0. */
    vec_for_each (const struct pmu, pmu, pmus)
        if (strncmp(pmu->name, name, length) == 0 &&
            (pmu->name[length] == '\0' || strcmp(pmu->name + length, "_0") == 0))
            return pmu;
    return NULL;
}

size_t pmu_list_clusters(const pmu_list *pmus)
{
    size_t count = 0;
    vec_for_each (const struct pmu, pmu, pmus)
        count += pmu->kind == EVENT_CORE;
    return count;
}

name_list pmu_event_names(const struct pmu *pmu)
{
    name_list names = directory_names(DEVICES "/%s/events", pmu->name);
    size_t kept = 0;

    /* NAME.unit and NAME.scale describe the event NAME. */
    vec_for_each (char *, name, &names) {
        if (strchr(*name, '.'))
            free(*name);
        else
            names.items[kept++] = *name;
    }
    names.count = kept;
    return names;
}

static char *event_terms(const struct pmu *pmu, const char *name)
{
    return strchr(name, '.') ? NULL : file_text(DEVICES "/%s/events/%s", pmu->name, name);
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
    char *terms = event_terms(pmu, name);
    bool found = terms != NULL;

    free(terms);
    return found;
}

/* -1 if the name is not that of one of the attr's three. */
static int config_word(const char *name)
{
    static const char *const names[] = {"config", "config1", "config2"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return (int)i;
    return -1;
}

/* Spreads the value over the bits of the mask. False if it does not fit. */
static bool set_config(struct attr *attr, int word, uint64_t mask, uint64_t value)
{
    uint64_t *config = (uint64_t *[]){&attr->config, &attr->config1, &attr->config2}[word];

    for (*config &= ~mask; mask; mask &= mask - 1, value >>= 1)
        *config |= (value & 1) << lowest_bit(mask);
    return value == 0;
}

/* A format is, for example, "config:0-7,32-35". */
static bool apply_format(char *format, uint64_t value, struct attr *attr)
{
    int word = config_word(strsep(&format, ":"));
    struct cpu_set bits; /* They have the notation of a list of CPUs. */

    return word >= 0 && format && cpu_set_parse(&bits, format) &&
           set_config(attr, word, bits.bits[0], value);
}

void pmu_start_event(const struct pmu *pmu, struct event *event)
{
    event->kind = pmu->kind;
    event->attr.type = pmu->type;
    event->cpus = pmu->cpus;
    if (pmu->kind != EVENT_SPE)
        return;

    /* Without time stamps, nothing relates its records to the mappings and threads of the time. */
    char *format = file_text(DEVICES "/%s/format/ts_enable", pmu->name);
    if (format)
        apply_format(format, 1, &event->attr);
    free(format);
    int64_t least = file_number(0, DEVICES "/%s/caps/min_interval", pmu->name);
    event->attr.period = (uint64_t)MAX(least, SPE_PERIOD);
}

static bool apply_number(const struct pmu *pmu, const char *term, uint64_t value,
                         struct event *event)
{
    struct attr *attr = &event->attr;
    int word = config_word(term);

    if (word >= 0)
        return set_config(attr, word, UINT64_MAX, value);
    if (strcmp(term, "period") == 0 || strcmp(term, "freq") == 0) {
        attr->period = value;
        attr->flags = (attr->flags & ~ATTR_FREQ) | (term[0] == 'f' ? ATTR_FREQ : 0);
        return true;
    }

    char *format = pmu ? file_text(DEVICES "/%s/format/%s", pmu->name, term) : NULL;
    if (!format)
        return fail("event %s: unknown term '%s'; record --list shows the events", event->name,
                    term);
    bool fits = apply_format(format, value, attr);
    free(format);
    return fits || fail("event %s: the value of %s does not fit its field", event->name, term);
}

static bool apply_setting(const struct pmu *pmu, char *setting, struct event *event)
{
    const char *term = strsep(&setting, "=");
    char *end;

    if (!setting)
        return apply_number(pmu, term, 1, event);
    if (strcmp(term, "name") == 0 && *setting) {
        free(event->name);
        event->name = xstrdup(setting);
        return true;
    }
    errno = 0;
    uint64_t value = strtoull(setting, &end, 0);
    if (end == setting || *end || errno)
        return fail("event %s: %s needs a number, not '%s'", event->name, term, setting);
    return apply_number(pmu, term, value, event);
}

/* As in armv8_cortex_a53/cycles/. */
static bool apply_generic(const struct pmu *pmu, const char *name, struct event *event)
{
    struct event generic = {0};

    if (pmu->kind != EVENT_CORE || !generic_event_find(name, &generic) ||
        generic.kind != EVENT_CORE)
        return false;
    event->attr.config = generic.attr.config;
    if (generic.attr.type != TYPE_RAW)
        event->attr.type = generic.attr.type;
    return true;
}

static bool apply_term(const struct pmu *pmu, char *term, struct event *event)
{
    char *settings = pmu ? event_terms(pmu, term) : NULL;
    if (!settings)
        return (pmu && apply_generic(pmu, term, event)) || apply_setting(pmu, term, event);

    bool ok = true;
    for (char *rest = settings, *setting; ok && (setting = strsep(&rest, ","));)
        ok = apply_setting(pmu, setting, event);
    free(settings);
    return ok;
}

bool pmu_apply_terms(const struct pmu *pmu, const char *terms, struct event *event)
{
    char *copy = xstrdup(terms);
    bool ok = true;

    for (char *rest = copy, *term; ok && (term = strsep(&rest, ","));)
        ok = !*term || apply_term(pmu, term, event);
    free(copy);
    return ok;
}
