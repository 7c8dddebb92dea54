/* What threads and processes did over time: spans of running and waiting, and lifetimes. Only a
 * page of one run has them. page/model/schedule.js reads the spans. */
#include "report/export/html/page.h"

enum { BEGAN_EARLIER = 1, ENDED_LATER = 2, PREEMPTED = 4 };

struct thread_span {
    uint64_t task; /* Its pid and tid. A thread that was renamed has several numbers. */
    uint64_t start, duration;
    uint32_t thread;
    const struct wait *wait; /* NULL while it runs. */
};

typedef VEC(struct thread_span) span_list;

/* Returns the stack's number in `page->stacks`, or NO_ID. */
static uint32_t number_stack(struct page *page, uint32_t id)
{
    struct stack stack = schedule_stack(&page->runs[0].analysis->schedule, id);
    return stack.depth ? page_stack(page, 0, NULL, stack) : NO_ID;
}

void page_number_wait_stacks(struct page *page)
{
    const struct schedule *schedule = &page->runs[0].analysis->schedule;
    for (uint32_t id = 0; id < schedule->named_stacks.count; id++)
        vec_push(&page->wait_stacks, number_stack(page, id));
}

static void add_span(span_list *spans, const struct profile *profile, struct thread_span span)
{
    const struct thread *thread = &profile->threads.items[span.thread];
    span.task = (uint64_t)(uint32_t)thread->pid << 32 | (uint32_t)thread->tid;
    vec_push(spans, span);
}

static int compare_spans(const void *left, const void *right)
{
    const struct thread_span *a = left, *b = right;
    if (a->task != b->task)
        return ORDER(a->task, b->task);
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->duration, b->duration);
}

static span_list sort_spans(const struct analysis *analysis)
{
    span_list spans = {0};
    vec_for_each (const struct thread_run, run, &analysis->schedule.runs)
        add_span(&spans, &analysis->profile,
                 (struct thread_span){0, run->start, run->duration, run->thread, NULL});
    vec_for_each (struct wait *const, wait, &analysis->schedule.waits)
        add_span(
            &spans, &analysis->profile,
            (struct thread_span){0, (*wait)->start, (*wait)->duration, (*wait)->thread, *wait});
    vec_sort(&spans, compare_spans);
    return spans;
}

static uint32_t number_reason(struct page *page, const struct wait *wait)
{
    const struct schedule *schedule = &page->runs[0].analysis->schedule;
    struct page_reason reason = {"running", "", NULL};
    if (wait) {
        struct wait_reason why = schedule_reason(schedule, wait);
        reason = (struct page_reason){
            wait_kind_name(why.kind), why.phrase,
            wait->waker.is_interrupt ? schedule_interrupt(schedule, wait->waker) : NULL};
    }
    return blob_set_intern(&page->reasons, &reason, sizeof reason);
}

/* Adding one turns NO_ID into 0. */
static void put_optional(struct buffer *columns, uint32_t id)
{
    buffer_put_uleb(columns, id + 1U);
}

/* The stack, and its place in the program. */
static void put_stack(struct page *page, uint32_t id, struct buffer *columns)
{
    const struct profile *profile = &page->runs[0].analysis->profile;
    const struct function *place = schedule_place(&page->runs[0].analysis->schedule, profile, id);
    uint32_t number = id == NO_ID ? NO_ID : page->wait_stacks.items[id];

    put_optional(columns, number == NO_ID ? NO_ID : page->stack_places[number]);
    put_optional(columns, place
                              ? page_function(page, 0, (uint32_t)(place - profile->functions.items))
                              : NO_ID);
}

/* `places` gives each wait's place among the spans. */
static void put_wait(struct page *page, const struct wait *wait, const struct key_set *places,
                     struct buffer *columns)
{
    buffer_put_uleb(columns, (wait->began_earlier ? BEGAN_EARLIER : 0U) |
                                 (wait->ended_later ? ENDED_LATER : 0U) |
                                 (wait->preempted ? PREEMPTED : 0U));
    put_stack(page, wait->stack, columns);
    put_optional(columns, wait->waker.thread);
    put_stack(page, wait->waker.stack, columns);
    put_optional(columns, key_set_find(places, (uintptr_t)wait->cause.longest, 0));
    buffer_put_uleb(columns, wait->rival_count);
    for (uint32_t i = 0; i < wait->rival_count; i++) {
        buffer_put_uleb(columns, wait->rivals[i].thread);
        buffer_put_uleb(columns, wait->rivals[i].duration);
    }
}

void page_put_spans(struct page *page, struct buffer *columns)
{
    const struct page_run *run = &page->runs[0];
    span_list spans = sort_spans(run->analysis);
    struct key_set places = {0};
    for (size_t i = 0; i < spans.count; i++)
        key_set_intern(&places, (uintptr_t)spans.items[i].wait, spans.items[i].wait ? 0 : i + 1);

    buffer_put_uleb(columns, spans.count);
    vec_for_each (const struct thread_span, span, &spans) {
        buffer_put_uleb(columns, span->thread);
        buffer_put_uleb(columns, span->start - run->span.first);
        buffer_put_uleb(columns, span->duration);
        buffer_put_uleb(columns, number_reason(page, span->wait));
        if (span->wait)
            put_wait(page, span->wait, &places, columns);
    }
    key_set_deinit(&places);
    vec_deinit(&spans);
}

static void write_command(struct json *json, const struct lifetime *process)
{
    struct buffer command = {0};
    for (size_t i = 0; i + 1 < process->arguments.size; i++)
        buffer_put_u8(&command, process->arguments.data[i] ? process->arguments.data[i] : ' ');
    if (!command.size)
        buffer_format(&command, "%s", process->program ? process->program : process->comm);
    page_write_text(json, "command", buffer_text(&command));
    buffer_deinit(&command);
}

/* Cut to the page's time. */
static void write_lifetime(struct json *json, const struct lifetime *process, struct time_span span)
{
    uint64_t start = MAX(process->start, span.first);
    uint64_t end = MIN(process->end, span.first + span.duration);
    if (start > end)
        return;
    json_begin_object(json, NULL);
    json_signed(json, "pid", process->pid);
    json_signed(json, "parent", process->parent_pid);
    page_write_text(json, "name", process->comm);
    write_command(json, process);
    json_unsigned(json, "start", start - span.first);
    json_unsigned(json, "end", end - span.first);
    json_bool(json, "isCut",
              process->began_earlier || process->ended_later ||
                  end - start < process->end - process->start);
    json_end_object(json);
}

void page_write_schedule(const struct page *page, struct json *json)
{
    const struct page_run *run = &page->runs[0];
    const struct schedule *schedule = &run->analysis->schedule;
    bool has_origin = !page->comparison && run->analysis->recordings.count == 1;

    json_signed(json, "start",
                has_origin && run->span.duration ? (int64_t)(run->span.first - schedule->origin)
                                                 : 0);
    json_bool(json, "knowsWakers", schedule->knows_wakers);
    json_bool(json, "knowsCpuWaits", schedule->knows_cpu_waits);
    json_begin_array(json, "lifetimes");
    vec_for_each (const struct lifetime, process, &schedule->processes)
        write_lifetime(json, process, run->span);
    json_end_array(json);

    json_begin_array(json, "reasons");
    vec_for_each (const struct span, blob, &page->reasons.blobs) {
        struct page_reason reason;
        memcpy(&reason, blob->data, sizeof reason);
        json_begin_object(json, NULL);
        json_string(json, "kind", reason.kind);
        json_string(json, "phrase", reason.phrase);
        json_string(json, "interrupt", reason.interrupt);
        json_end_object(json);
    }
    json_end_array(json);
}
