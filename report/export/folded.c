/* Folded stacks, as flamegraph.pl, inferno and speedscope read them: `COMM;outer;inner WEIGHT`. */
#include "report/export/named_stacks.h"
#include "report/view.h"

/* A line starts as the one before it does, so only the rest of it is put together. */
static void folded_write(struct analysis *analysis, struct output *out)
{
    struct named_stacks named;
    struct buffer line = {0};
    VEC(size_t) ends = {0}; /* Of the names in `line`. */

    named_stacks_init(&named, analysis, ';', false);
    vec_for_each (const struct named_stack, stack, &named.stacks) {
        size_t shared = 0;
        if (stack + 4 < named.stacks.items + named.stacks.count)
            PREFETCH(stack[4].names + stack[4].count / 2);
        while (shared < MIN(ends.count, stack->count) &&
               stack->names[shared] == stack[-1].names[shared])
            shared++;
        line.size = shared ? ends.items[shared - 1] : 0;
        for (ends.count = shared; ends.count < stack->count;) {
            struct span name = named.names.items[stack->names[ends.count]];
            uint8_t *copy = memcpy(buffer_extend(&line, name.size + 1), name.data, name.size);
            copy[name.size] = ';';
            vec_push(&ends, line.size);
        }
        output_bytes(out, buffer_text(&line), line.size - 1);
        output_char(out, ' ');
        output_decimal(out, stack->weight, 0);
        output_char(out, '\n');
    }
    vec_deinit(&ends);
    buffer_deinit(&line);
    named_stacks_deinit(&named);
}

static const struct cli_option own_options[] = {
    OPTION_WEIGHT,
};

const struct view folded_view = {
    .name = "folded",
    .summary = "a line for each stack, for flamegraph.pl and speedscope",
    .examples = "report export --format folded --weight samples\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .suffix = ".folded",
    .write = folded_write,
    .needs = NEED_STACKS,
};
