/* What recording.h promises of the entries of any format. */
#pragma once

#include "report/input/recording.h"
#include "tests/fuzz/fuzz.h"

static inline void touch_words(struct words words)
{
    touch(words.data, 8 * words.count);
}

static inline void check_entry(const struct recording_info *info, const struct entry *entry)
{
    const struct sample *sample = &entry->sample;

    if (entry->kind == ENTRY_MAP)
        touch_text(entry->map.path);
    if (entry->kind == ENTRY_COMM)
        touch_text(entry->comm.name);
    if (entry->kind != ENTRY_SAMPLE)
        return;

    require(entry->event < info->events.count);
    touch_text(entry->remarks);
    touch_words(sample->chain);
    touch_words(sample->branches);
    touch_words(sample->user_registers.values);
    touch_span(sample->user_stack);
    touch_span(sample->raw);
    if (info->events.items[entry->event].tracepoint)
        check_tracepoint(info->events.items[entry->event].tracepoint, sample->raw);
}

static inline void check_info(const struct recording_info *info)
{
    touch_text(info->arch);
    touch_text(info->command_line);
    vec_for_each (const struct recorded_event, event, &info->events)
        touch(event->name, strlen(event->name) + 1);
    vec_for_each (struct recorded_binary *const, binary, &info->binaries) {
        touch_text((*binary)->path);
        touch_span((*binary)->image);
        vec_for_each (const struct extension_symbol, symbol, &(*binary)->symbols)
            touch_text(symbol->name);
    }
}
