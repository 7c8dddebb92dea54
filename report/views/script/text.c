#include "report/views/script/printer.h"

#include <inttypes.h>

#include "common/utf8.h"
#include "report/views/fields.h"

enum { ADDRESS_WIDTH = 16, COMM_WIDTH = 16, ADDRESS_PREFIX = 1 + ADDRESS_WIDTH };

static void put_name(struct buffer *line, const char *name)
{
    size_t size = strlen(name), room = UTF8_ESCAPE_GROWTH * size;
    size_t used = utf8_escape(name, size, (char *)buffer_extend(line, room));
    line->size -= room - used;
}

static struct span format_frame(struct printer *printer, uint32_t id)
{
    const struct frame *frame = &printer->profile->frames.items[id];
    const struct function *function = profile_frame_function(printer->profile, id);
    const struct binary *binary = profile_frame_binary(printer->profile, id);
    bool is_label = binary->kind == BINARY_LABEL;
    struct buffer *line = &printer->scratch;
    uint64_t offset;

    line->size = 0;
    buffer_format(line, "\t%*" PRIx64 " ", ADDRESS_WIDTH, is_label ? 0 : frame->location);
    put_name(line, function->name);
    if (frame_offset_in_function(printer->profile, id, &offset))
        buffer_format(line, "+0x%" PRIx64, offset);
    buffer_format(line, " (");
    put_name(line, function->inlined ? "inlined" : is_label ? "[unknown]" : binary->path);
    buffer_format(line, ")\n");
    return (struct span){arena_copy(&printer->storage, line->data, line->size), line->size};
}

static inline struct span frame_text(struct printer *printer, uint32_t id)
{
    while (UNLIKELY(printer->frame_texts.count <= id))
        vec_push(&printer->frame_texts, (struct span){0});
    if (UNLIKELY(!printer->frame_texts.items[id].data))
        printer->frame_texts.items[id] = format_frame(printer, id);
    return printer->frame_texts.items[id];
}

static void write_zero_padded(struct output *out, uint64_t value, uint64_t least_unpadded)
{
    for (; least_unpadded > 1 && value < least_unpadded; least_unpadded /= 10)
        output_char(out, '0');
    output_decimal(out, value, 0);
}

static void write_heading(struct printer *printer, const struct held_sample *sample, bool aligned)
{
    struct output *out = printer->out;
    const struct thread *thread = &printer->profile->threads.items[sample->thread];
    char wall_clock[WALL_CLOCK_SIZE];

    if (aligned)
        output_spaces(out, COMM_WIDTH - MIN(output_name_width(thread->comm), COMM_WIDTH));
    output_name(out, thread->comm);
    output_char(out, ' ');
    if (thread->tid < 0)
        output_format(out, "%5d", thread->tid);
    else
        output_decimal(out, (uint64_t)thread->tid, 5);
    if (sample->cpu >= 0) {
        output_text(out, " [");
        write_zero_padded(out, (uint64_t)sample->cpu, 100);
        output_char(out, ']');
    }
    if (held_sample_wall_clock(sample, wall_clock)) {
        output_char(out, ' ');
        output_text(out, wall_clock);
    }
    output_char(out, ' ');
    output_decimal(out, sample->time / NANOSECONDS_PER_SECOND, 5);
    output_char(out, '.');
    write_zero_padded(out, sample->time / 1000 % 1000000, 100000);
    output_text(out, ": ");
    output_decimal(out, sample->period, 10);
    output_char(out, ' ');
    output_name(out, held_sample_event(sample)->name);
    output_char(out, ':');
}

static void write_tracepoint(struct printer *printer, const struct tracepoint *tracepoint,
                             struct span raw)
{
    printer->scratch.size = 0;
    if (tracepoint_print(tracepoint, raw, &printer->scratch)) {
        output_char(printer->out, ' ');
        output_name_bytes(printer->out, buffer_span(&printer->scratch));
    } else {
        tracepoint_decode(tracepoint, raw, text_fields_write,
                          &(struct text_fields){.out = printer->out});
    }
}

static void write_extras(struct printer *printer, const struct held_sample *sample)
{
    const struct recorded_event *event = held_sample_event(sample);
    const struct sample_extras *extras = sample->extras;
    struct output *out = printer->out;

    if (event->tracepoint)
        write_tracepoint(printer, event->tracepoint, extras->raw);
    if (extras->address)
        output_format(out, " address=0x%" PRIx64, extras->address);
    if (extras->weight)
        output_format(out, " weight=%" PRIu64, extras->weight);
    if (extras->remarks) {
        output_char(out, ' ');
        output_name(out, extras->remarks);
    }
    for (size_t i = 0; i < extras->branches.count / 3; i++) {
        struct taken_branch branch = held_sample_branch(sample, i);
        output_format(out, " 0x%" PRIx64 "/0x%" PRIx64 "/%c/%u", branch.from, branch.to,
                      branch.mispredicted ? 'M' : 'P', branch.cycles);
    }
}

void printer_write_text(struct printer *printer, const struct held_sample *sample)
{
    struct output *out = printer->out;
    bool one_line = printer->profile->endings.items[sample->ending].end == STACK_NONE &&
                    sample->stack.depth == 1;

    write_heading(printer, sample, one_line);
    if (sample->extras)
        write_extras(printer, sample);

    if (one_line) {
        struct span text = frame_text(printer, sample->stack.frames[0]);
        output_char(out, ' ');
        output_hex(out, sample->ip, ADDRESS_WIDTH);
        output_bytes(out, text.data + ADDRESS_PREFIX, text.size - ADDRESS_PREFIX);
        return;
    }
    output_text(out, " \n");
    for (size_t i = 0; i < sample->stack.depth; i++) {
        struct span text = frame_text(printer, sample->stack.frames[i]);
        output_bytes(out, text.data, text.size);
    }
    output_char(out, '\n');
}
