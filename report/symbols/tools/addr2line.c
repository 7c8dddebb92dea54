#include "report/symbols/tools/addr2line.h"

#include <inttypes.h>

#include "common/diag.h"
#include "common/text.h"

void addr2line_begin(struct tool_batch *batch, const struct tool *addr2line, const char *path,
                     void *subject)
{
    static const char *const options[] = {"-a", "-f", "-i", "-C", "-e"};

    tool_batch_add(batch, addr2line, subject);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        tool_batch_argument(batch, "%s", options[i]);
    tool_batch_file(batch, path);
}

void addr2line_ask(struct tool_batch *batch, uint64_t address)
{
    buffer_format(tool_batch_input(batch), "0x%" PRIx64 "\n", address);
}

void addr2line_warn_of_failure(const struct host_tool *result, const char *binary)
{
    if (tool_succeeded(result))
        return;
    char *failure = tool_describe_failure(result);
    warn("%s lacks source lines: %s; name another tool with --addr2line", binary, failure);
    free(failure);
}

static bool is_address(struct span line, uint64_t *address)
{
    return text_starts_with(line, "0x") && text_take_hex(&line, address) && !line.size;
}

/* `place` is FILE:LINE, perhaps with " (discriminator N)" behind it. Question marks stand for what
 * is unknown. A file without a line is only the symbol table's guess. */
static struct source_position parse_position(struct span function, struct span place)
{
    struct source_position position = {0};
    if (!text_equals(function, "??"))
        position.function = function;

    struct span file = text_take(&place, text_find_last(place, ':'));
    for (size_t i = 1; i < place.size && i < 10 && place.data[i] >= '0' && place.data[i] <= '9';
         i++)
        position.line = position.line * 10 + (uint32_t)(place.data[i] - '0');
    if (position.line && !text_equals(file, "??"))
        position.file = file;
    return position;
}

bool addr2line_take_answer(struct span *text, uint64_t *address, source_positions *positions)
{
    struct span line, place;
    do {
        if (!text_take_line(text, &line))
            return false;
    } while (!is_address(line, address));

    positions->count = 0;
    uint64_t next;
    for (struct span rest = *text;
         text_take_line(&rest, &line) && !is_address(line, &next) && text_take_line(&rest, &place);
         *text = rest)
        vec_push(positions, parse_position(line, place));
    return true;
}
