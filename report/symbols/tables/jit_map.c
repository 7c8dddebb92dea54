#include "report/symbols/tables/jit_map.h"

#include "common/text.h"

void jit_map_parse(struct span text, struct symbol_table *table)
{
    for (struct span line; text_take_line(&text, &line);) {
        uint64_t start, size;
        text_take_blanks(&line);
        if (text_take_hex(&line, &start) && text_take_blanks(&line) &&
            text_take_hex(&line, &size) && text_take_blanks(&line))
            symbol_table_add(table, start, size, line, 0);
    }
    symbol_table_finish(table, KEEP_LAST_ALIAS);
}
