#include "report/views/script/printer.h"

#include "report/views/fields.h"

static void write_branches(struct json *json, const struct held_sample *sample)
{
    json_begin_array(json, "branches");
    for (size_t i = 0; i < sample->extras->branches.count / 3; i++) {
        struct taken_branch branch = held_sample_branch(sample, i);
        json_begin_object(json, NULL);
        json_hex(json, "from", branch.from);
        json_hex(json, "to", branch.to);
        json_bool(json, "mispredicted", branch.mispredicted);
        json_unsigned(json, "cycles", branch.cycles);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_extras(struct json *json, const struct held_sample *sample)
{
    const struct recorded_event *event = held_sample_event(sample);
    const struct sample_extras *extras = sample->extras;

    if (event->tracepoint) {
        json_begin_object(json, "fields");
        tracepoint_decode(event->tracepoint, extras->raw, json_fields_write,
                          &(struct json_fields){.json = json});
        json_end_object(json);
    }
    if (event->attr.sample_type & SAMPLE_ADDR)
        json_hex(json, "data_address", extras->address);
    if (event->attr.sample_type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT))
        json_unsigned(json, "weight", extras->weight);
    if (event->attr.sample_type & SAMPLE_DATA_SRC)
        json_hex(json, "data_source", extras->data_source);
    if (extras->remarks)
        json_string(json, "remarks", extras->remarks);
    if (event->attr.sample_type & SAMPLE_BRANCH_STACK)
        write_branches(json, sample);
}

static void write_frame(struct json *json, const struct profile *profile, uint32_t id)
{
    const struct frame *frame = &profile->frames.items[id];
    const struct function *function = profile_frame_function(profile, id);
    uint64_t offset;

    json_begin_object(json, NULL);
    json_string(json, "symbol", function->name);
    json_string(json, "dso", profile_frame_binary(profile, id)->path);
    if (frame->address != NO_ADDRESS)
        json_hex(json, "address", frame->address);
    if (frame_offset_in_function(profile, id, &offset))
        json_unsigned(json, "offset", offset);
    if (function->inlined)
        json_bool(json, "inlined", true);
    if (frame->file) {
        json_string(json, "file", frame->file);
        json_unsigned(json, "line", frame->line);
    }
    json_end_object(json);
}

void printer_write_json(struct printer *printer, const struct held_sample *sample)
{
    const struct profile *profile = printer->profile;
    const struct thread *thread = &profile->threads.items[sample->thread];
    struct json json = {.out = printer->out};
    char wall_clock[WALL_CLOCK_SIZE];

    json_begin_object(&json, NULL);
    json_string(&json, "event", held_sample_event(sample)->name);
    json_string(&json, "comm", thread->comm);
    json_signed(&json, "pid", thread->pid);
    json_signed(&json, "tid", thread->tid);
    if (sample->cpu >= 0)
        json_signed(&json, "cpu", sample->cpu);
    json_unsigned(&json, "time", sample->time);
    if (held_sample_wall_clock(sample, wall_clock))
        json_string(&json, "wall_clock", wall_clock);
    json_unsigned(&json, "period", sample->period);
    json_hex(&json, "ip", sample->ip);
    if (sample->extras)
        write_extras(&json, sample);

    json_string(&json, "stack_end", stack_end_reason(profile->endings.items[sample->ending].end));
    json_begin_array(&json, "stack");
    for (size_t i = 0; i < sample->stack.depth; i++)
        write_frame(&json, profile, sample->stack.frames[i]);
    json_end_array(&json);
    json_end_object(&json);
}
