/* The JSON of the "Trace Event Format", which Perfetto and Chromium's tools load. Each thread is a
 * track of states, with the sampled functions nested in its runs. Times are microseconds on the
 * recording's clock. */
#include <inttypes.h>

#include "common/text.h"
#include "report/export/flame_chart.h"
#include "report/output/json.h"
#include "report/schedule/story.h"
#include "report/view.h"

struct writer {
    struct json json;
    const struct schedule *schedule;
    const struct profile *profile;
    struct storyteller teller;
    struct buffer text;

    KEY_MAP(const char *) track_names; /* The last that each had, by pid and tid. */
    uint64_t last_id;
};

static void write_time(struct writer *writer, const char *key, uint64_t nanoseconds)
{
    char text[32];

    snprintf(text, sizeof text, "%" PRIu64 ".%03u", nanoseconds / 1000,
             (unsigned)(nanoseconds % 1000));
    json_literal(&writer->json, key, text_of(text));
}

static void begin_event(struct writer *writer, const char *phase, const char *category,
                        const char *name, struct thread thread, uint64_t time)
{
    struct json *json = &writer->json;

    json_begin_object(json, NULL);
    json_string(json, "ph", phase);
    json_string(json, "cat", category);
    json_string(json, "name", name);
    json_signed(json, "pid", thread.pid);
    json_signed(json, "tid", thread.tid);
    write_time(writer, "ts", time);
}

static struct thread track_of(struct writer *writer, uint32_t id)
{
    struct thread thread = writer->profile->threads.items[id];

    *key_map_at(&writer->track_names, (uint32_t)thread.pid, (uint32_t)thread.tid, NULL) =
        thread.comm;
    return thread;
}

static void begin_slice(struct writer *writer, const char *category, const char *name,
                        uint32_t thread, uint64_t start, uint64_t duration)
{
    begin_event(writer, "X", category, name, track_of(writer, thread), start);
    write_time(writer, "dur", duration);
    json_begin_object(&writer->json, "args");
}

static void end_with_arguments(struct writer *writer)
{
    json_end_object(&writer->json);
    json_end_object(&writer->json);
}

static void write_if_any(struct writer *writer, const char *key, const char *text)
{
    if (*text)
        json_string(&writer->json, key, text);
}

static void write_stack(struct writer *writer, const char *key, uint32_t id)
{
    struct stack stack = schedule_stack(writer->schedule, id);

    if (stack.depth == 0)
        return;
    json_begin_array(&writer->json, key);
    for (size_t i = stack.depth; i-- > 0;)
        json_string(&writer->json, NULL,
                    profile_frame_function(writer->profile, stack.frames[i])->name);
    json_end_array(&writer->json);
}

static void write_wait(struct writer *writer, const struct wait *wait)
{
    const struct function *place = schedule_place(writer->schedule, writer->profile, wait->stack);
    struct wait_reason reason = schedule_reason(writer->schedule, wait);

    writer->text.size = 0;
    if (wait->state == WAIT_RUNNABLE)
        buffer_format(&writer->text, "Runnable%s", wait->preempted ? " (preempted)" : "");
    else
        buffer_format(&writer->text, "Blocked %s", reason.phrase);
    begin_slice(writer, "sched", buffer_text(&writer->text), wait->thread, wait->start,
                wait->duration);
    json_string(&writer->json, "state", wait->state == WAIT_BLOCKED ? "blocked" : "runnable");
    json_string(&writer->json, "kind", wait_kind_name(reason.kind));
    write_if_any(writer, "place", place ? place->name : "");
    write_if_any(writer, "waker", story_of_waker(&writer->teller, wait));
    write_if_any(writer, "ran_instead", story_of_rivals(&writer->teller, wait));
    if (wait->state == WAIT_BLOCKED || wait->preempted)
        write_stack(writer, "stack", wait->stack);
    if (wait->state == WAIT_BLOCKED)
        write_stack(writer, "waker_stack", wait->waker.stack);
    end_with_arguments(writer);
}

/* An arrow joins two slices, so the waker gets one of no length. Chromium finds those slices by
 * their start and their category. */
static void write_wake_up(struct writer *writer, const struct wait *wait)
{
    uint32_t waker = wait->waker.thread;

    if (wait->state != WAIT_RUNNABLE || waker == NO_ID || wait->began_earlier || wait->ended_later)
        return;
    writer->text.size = 0;
    buffer_format(&writer->text, "Wakes %s", writer->profile->threads.items[wait->thread].comm);
    begin_slice(writer, "sched", buffer_text(&writer->text), waker, wait->start, 0);
    write_stack(writer, "stack", wait->waker.stack);
    end_with_arguments(writer);

    begin_event(writer, "s", "sched", "Wake-up", track_of(writer, waker), wait->start);
    json_unsigned(&writer->json, "id", ++writer->last_id);
    json_end_object(&writer->json);
    begin_event(writer, "f", "sched", "Wake-up", track_of(writer, wait->thread), wait_end(wait));
    json_unsigned(&writer->json, "id", writer->last_id);
    json_string(&writer->json, "bp", "e");
    json_end_object(&writer->json);
}

static void write_name(struct writer *writer, const char *what, struct thread thread)
{
    begin_event(writer, "M", "__metadata", what, thread, 0);
    json_begin_object(&writer->json, "args");
    json_string(&writer->json, "name", thread.comm);
    end_with_arguments(writer);
}

static void write_process(struct writer *writer, const struct lifetime *process)
{
    struct thread leader = {process->comm, process->pid, process->pid};

    write_name(writer, "process_name", leader);
    writer->last_id++;
    for (int is_end = 0; is_end <= 1; is_end++) {
        begin_event(writer, is_end ? "e" : "b", "process", process->program, leader,
                    is_end ? process->end : process->start);
        json_begin_object(&writer->json, "id2");
        json_hex(&writer->json, "local", writer->last_id);
        json_end_object(&writer->json);
        json_begin_object(&writer->json, "args");
        if (!is_end) {
            json_signed(&writer->json, "ppid", process->parent_pid);
            json_begin_array(&writer->json, "arguments");
            for (struct span rest = process->arguments; rest.size;)
                json_string_bytes(&writer->json, NULL, text_take_until(&rest, '\0'));
            json_end_array(&writer->json);
        }
        end_with_arguments(writer);
    }
}

/* Of two slices with the same bounds, importers take the first for the outer one. */
static void write_events(struct writer *writer, const struct analysis *analysis)
{
    const struct schedule *schedule = writer->schedule;
    slice_list slices = flame_chart_of(analysis);

    vec_for_each (const struct lifetime, process, &schedule->processes)
        write_process(writer, process);
    vec_for_each (const struct thread_run, run, &schedule->runs) {
        begin_slice(writer, "sched", "Running", run->thread, run->start, run->duration);
        json_string(&writer->json, "state", "running");
        json_signed(&writer->json, "cpu", run->cpu);
        end_with_arguments(writer);
    }
    vec_for_each (struct wait *const, wait, &schedule->waits)
        write_wait(writer, *wait);
    vec_for_each (const struct slice, slice, &slices) {
        const struct function *function = &writer->profile->functions.items[slice->function];
        begin_slice(writer, "function", function->name, slice->thread, slice->start,
                    slice->end - slice->start);
        end_with_arguments(writer);
    }
    vec_for_each (struct wait *const, wait, &schedule->waits)
        write_wake_up(writer, *wait);
    vec_for_each (const struct thread_times, times, &schedule->threads)
        track_of(writer, times->thread);
    for (size_t i = 0; i < writer->track_names.count; i++) {
        struct key_pair ids = writer->track_names.keys.keys.items[i];
        write_name(writer, "thread_name",
                   (struct thread){writer->track_names.items[i], (int32_t)ids.a, (int32_t)ids.b});
    }
    vec_deinit(&slices);
}

static void trace_write(struct analysis *analysis, struct output *out)
{
    struct writer writer = {
        .json.out = out, .schedule = &analysis->schedule, .profile = &analysis->profile};

    storyteller_init(&writer.teller, writer.schedule, writer.profile, true);
    json_begin_object(&writer.json, NULL);
    json_begin_array(&writer.json, "traceEvents");
    write_events(&writer, analysis);
    json_end_array(&writer.json);
    json_string(&writer.json, "displayTimeUnit", "ms");
    json_end_object(&writer.json);

    storyteller_deinit(&writer.teller);
    buffer_deinit(&writer.text);
    key_map_deinit(&writer.track_names);
}

const struct view trace_view = {
    .name = "trace",
    .summary = "threads' states, wake-ups and stacks, for Perfetto",
    .examples = "report export --format trace -o trace.json\n",
    .takes = TAKES_ALL,
    .suffix = ".trace",
    .write = trace_write,
    .needs = NEED_STACKS | NEED_TIMELINE | NEED_SCHEDULE,
};
