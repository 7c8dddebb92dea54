/* Folded stacks, as flamegraph.pl, inferno and speedscope read them: `COMM;outer;inner WEIGHT`. */
#include "report/export/export.h"
#include "report/export/named_stacks.h"

void folded_write(struct analysis *analysis, struct output *out)
{
    struct named_stacks named;
    named_stacks_init(&named, analysis, ';');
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
