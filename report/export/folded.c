/* Folded stacks, as flamegraph.pl, inferno and speedscope read them: `COMM;outer;inner WEIGHT`. */
#include "report/export/named_stacks.h"
#include "report/view.h"

static void folded_write(struct analysis *analysis, struct output *out)
{
    struct named_stacks named;
    named_stacks_init(&named, analysis, ';', false);
    vec_for_each (const struct named_stack, stack, &named.stacks) {
        for (size_t i = 0; i < stack->count; i++) {
            struct span name = named.names.items[stack->names[i]];
            output_bytes(out, name.data, name.size);
            output_char(out, i + 1 < stack->count ? ';' : ' ');
        }
        output_decimal(out, stack->weight, 0);
        output_char(out, '\n');
    }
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
