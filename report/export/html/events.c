/* The page's events: those that have samples, and after them each cluster's part of a sum. */
#include "report/export/html/page.h"

static void add_event(struct page *page, struct page_event event)
{
    for (int run = 0; run < page->run_count; run++) {
        if (event.cluster[run])
            page->runs[run].clusters[event.cluster[run]] = (uint32_t)page->events.count;
        else
            page->runs[run].events[event.id[run]] = (uint32_t)page->events.count;
    }
    vec_push(&page->events, event);
}

static void add_compared(struct page *page, const event_changes *changes)
{
    vec_for_each (const struct event_change, change, changes)
        add_event(page, (struct page_event){change->total.name,
                                            {change->event[BEFORE], change->event[AFTER]},
                                            {change->cluster[BEFORE], change->cluster[AFTER]},
                                            .change = change});
}

static void add_sampled(struct page *page)
{
    const struct profile *profile = &page->runs[0].analysis->profile;
    for (uint32_t id = 0; id < profile->events.count; id++)
        if (profile->events.items[id].weight.samples)
            add_event(page, (struct page_event){profile->events.items[id].name, .id = {id}});
    for (uint32_t i = 0; i < profile->clusters.count; i++) {
        const struct cluster *cluster = &profile->clusters.items[i];
        if (page->runs[0].events[cluster->sum] != NO_ID)
            add_event(page, (struct page_event){cluster->name, {cluster->sum}, .cluster = {i + 1}});
    }
}

static void find_waiting(struct page *page, const struct page_run *run)
{
    const struct profile *profile = &run->analysis->profile;
    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        uint32_t event = page_event_of(run, bucket);
        if (event != NO_ID && profile->endings.items[bucket->ending].is_wait)
            page->events.items[event].is_waiting = true;
    }
}

void page_number_events(struct page *page)
{
    if (page->comparison) {
        add_compared(page, &page->comparison->events);
        add_compared(page, &page->comparison->clusters);
    } else {
        add_sampled(page);
    }
    for (int run = 0; run < page->run_count; run++)
        find_waiting(page, &page->runs[run]);
}

uint32_t page_event_of(const struct page_run *run, const struct bucket *bucket)
{
    uint32_t of_cluster = run->clusters[bucket->cluster];
    return of_cluster == NO_ID ? run->events[bucket->event] : of_cluster;
}

bool page_counts_samples(const struct page_run *run, uint32_t event)
{
    return run->counts_samples || !run->analysis->profile.events.items[event].weight.period;
}

static void write_total(struct json *json, const struct page *page, const struct page_event *event,
                        int run)
{
    struct weight total = {0};
    vec_for_each (const struct bucket, bucket, &page->runs[run].analysis->profile.buckets)
        if (bucket->event == event->id[run] &&
            (!event->cluster[run] || bucket->cluster == event->cluster[run]))
            weight_add(&total, bucket->weight);

    bool by_samples = page_counts_samples(&page->runs[run], event->id[run]);
    json_begin_object(json, NULL);
    json_unsigned(json, "samples", total.samples);
    json_unsigned(json, "weight", by_samples ? total.samples : total.period);
    json_end_object(json);
}

static void write_marked(struct json *json, const struct page *page,
                         const struct event_change *event, bool of_share)
{
    json_begin_array(json, of_share ? "share" : "cost");
    vec_for_each (const struct change, change, &event->functions)
        if ((of_share ? change->of_share : change->of_cost).significant)
            json_unsigned(json, NULL, page_find_compared(page, change->name));
    json_end_array(json);
}

static void write_verdicts(struct json *json, const struct page *page,
                           const struct event_change *change)
{
    json_begin_object(json, "significant");
    json_bool(json, "hasCosts", page->comparison->has_costs);
    json_bool(json, "total", change->total.of_cost.significant);
    write_marked(json, page, change, true);
    write_marked(json, page, change, false);
    json_bool(json, "withCallees", page->runs[0].analysis->options->children);
    json_end_object(json);
}

static void write_event(struct json *json, const struct page *page, const struct page_event *event)
{
    const struct page_run *first = &page->runs[0];
    bool is_timed = first->analysis->profile.events.items[event->id[0]].in_nanoseconds;
    const char *unit = is_timed ? "ns" : "events";
    json_begin_object(json, NULL);
    page_write_text(json, "name", event->name);
    json_string(json, "unit", page_counts_samples(first, event->id[0]) ? "samples" : unit);
    json_bool(json, "isWaiting", event->is_waiting);

    json_begin_array(json, "parts");
    vec_for_each (const struct page_event, part, &page->events)
        if (part == event || (!event->cluster[0] && part->id[0] == event->id[0]))
            json_unsigned(json, NULL, (size_t)(part - page->events.items));
    json_end_array(json);

    json_begin_array(json, "totals");
    for (int run = 0; run < page->run_count; run++)
        write_total(json, page, event, run);
    json_end_array(json);
    if (event->change)
        write_verdicts(json, page, event->change);
    json_end_object(json);
}

void page_write_events(const struct page *page, struct json *json)
{
    json_begin_array(json, "events");
    vec_for_each (const struct page_event, event, &page->events)
        write_event(json, page, event);
    json_end_array(json);
}
