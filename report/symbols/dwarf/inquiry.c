#include "report/symbols/dwarf/inquiry.h"

#include "common/containers/sorted.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/symbols/dwarf/line_table.h"
#include "report/symbols/dwarf/ranges.h"

enum { TAG_INLINED_CALL = 0x1d, TAG_FUNCTION = 0x2e };
enum { MOST_INLINED = 256, MOST_ORIGINS = 8 };

struct inlined_call {
    const char *name; /* Of the function that is called. May be NULL. */
    uint64_t file;
    uint32_t line;
    uint32_t outer; /* The call that this one is inside of, or NO_ID. */
};

struct dwarf_answer {
    const struct dwarf_unit *unit; /* The first that has the address. */
    uint64_t file;
    uint32_t line;
    uint32_t function; /* The real one: they count from 1 in each unit. */
    uint32_t call;     /* The innermost so far, or NO_ID. */
    uint32_t call_count;
};

/* The entry whose ranges are being visited. */
struct scope {
    struct dwarf_inquiry *inquiry;
    const struct dwarf_unit *unit;
    struct dwarf_entry entry;
    uint32_t function; /* The one that it is, or is inside of. */
};

/* Steps `*index` to the next address in the range that `owner` has. It starts as SIZE_MAX. */
static struct dwarf_answer *next_in_range(struct dwarf_inquiry *inquiry, size_t *index,
                                          uint64_t start, uint64_t end,
                                          const struct dwarf_unit *owner)
{
    *index = *index != SIZE_MAX
                 ? *index + 1
                 : sorted_keys_up_to(inquiry->addresses, inquiry->count, sizeof start, start - 1);
    for (; *index < inquiry->count && inquiry->addresses[*index] < end; ++*index)
        if (inquiry->answers[*index].unit == owner)
            return &inquiry->answers[*index];
    return NULL;
}

static void hold_range(void *context, uint64_t start, uint64_t end)
{
    struct dwarf_inquiry *inquiry = context;

    for (size_t i = SIZE_MAX; next_in_range(inquiry, &i, start, end, NULL);) {
        inquiry->answers[i] = (struct dwarf_answer){inquiry->unit, .call = NO_ID};
        vec_push(&inquiry->held, i);
    }
}

bool dwarf_inquiry_enter(struct dwarf_inquiry *inquiry, const struct dwarf_unit *unit)
{
    struct dwarf_entry root;

    if (!inquiry->answers)
        inquiry->answers = xcalloc(inquiry->count, sizeof *inquiry->answers);
    inquiry->unit = unit;
    inquiry->held.count = inquiry->calls.count = 0;
    dwarf_unit_root(unit, &root);
    dwarf_visit_ranges(unit, &root, hold_range, inquiry);
    return inquiry->held.count;
}

/* An inlined call points to the function, and that to its declaration, which has the names. The
 * mangled one is better: it has the class and the parameters. */
static const char *name_of(const struct dwarf_unit *unit, struct dwarf_entry entry)
{
    const char *plain = NULL;

    for (unsigned step = 0; unit && step < MOST_ORIGINS; step++) {
        const char *mangled = dwarf_string(unit, entry.values[DWARF_LINKAGE_NAME]);
        if (mangled)
            return mangled;
        plain = plain ? plain : dwarf_string(unit, entry.values[DWARF_NAME]);
        unit = dwarf_follow(unit, entry.values[DWARF_ORIGIN], &entry);
    }
    return plain;
}

/* Entries come outermost first. The calls in a discarded function may keep their offsets, and seem
 * to lie in another's code, so a call counts only inside its own function. */
static void enter_scope(void *context, uint64_t start, uint64_t end)
{
    const struct scope *scope = context;
    struct dwarf_inquiry *inquiry = scope->inquiry;
    const struct dwarf_value *values = scope->entry.values;
    const char *name = NULL;
    size_t i = SIZE_MAX;

    for (struct dwarf_answer *answer;
         (answer = next_in_range(inquiry, &i, start, end, inquiry->unit));) {
        if (scope->entry.tag == TAG_FUNCTION && !answer->function) {
            answer->function = scope->function;
        } else if (scope->entry.tag == TAG_INLINED_CALL && answer->function == scope->function &&
                   answer->call_count < MOST_INLINED) {
            name = name ? name : name_of(scope->unit, scope->entry);
            vec_push(&inquiry->calls,
                     (struct inlined_call){name, values[DWARF_CALL_FILE].number,
                                           (uint32_t)values[DWARF_CALL_LINE].number, answer->call});
            answer->call = (uint32_t)inquiry->calls.count - 1;
            answer->call_count++;
        }
    }
}

static void find_calls(struct dwarf_inquiry *inquiry, const struct dwarf_unit *unit)
{
    VEC(uint32_t) enclosing = {0}; /* For each entry whose children are being read, its function. */
    struct scope scope = {.inquiry = inquiry, .unit = unit};
    uint32_t function_count = 0;

    for (struct cursor c = dwarf_unit_root(unit, &scope.entry);
         dwarf_take_entry(unit, &c, &scope.entry);) {
        scope.function = enclosing.count ? *vec_last(&enclosing) : 0;
        if (scope.entry.tag == TAG_FUNCTION)
            scope.function = ++function_count;
        if (scope.entry.tag == TAG_FUNCTION ||
            (scope.entry.tag == TAG_INLINED_CALL && scope.function))
            dwarf_visit_ranges(unit, &scope.entry, enter_scope, &scope);

        if (scope.entry.has_children)
            vec_push(&enclosing, scope.function);
        else if (!scope.entry.tag && enclosing.count)
            enclosing.count--;
    }
    vec_deinit(&enclosing);
}

static void take_row(void *context, const struct line_row *row)
{
    struct dwarf_inquiry *inquiry = context;

    for (size_t i = SIZE_MAX; next_in_range(inquiry, &i, row->start, row->end, inquiry->unit);) {
        inquiry->answers[i].file = row->file;
        inquiry->answers[i].line = row->line;
    }
}

/* The line table has the place in the innermost function. Each call has the place in its caller. */
static void tell(const struct dwarf_inquiry *inquiry, const struct line_table *lines, size_t index)
{
    const struct dwarf_answer *answer = &inquiry->answers[index];
    struct inlined_call place = {.file = answer->file, .line = answer->line, .outer = answer->call};
    source_positions positions = {0};
    struct buffer paths = {0};

    for (bool is_real = false; !is_real;) {
        size_t start = paths.size;
        if (place.line)
            line_table_path(lines, place.file, &paths);
        struct source_position position = {.file.size = paths.size - start, .line = place.line};
        is_real = place.outer == NO_ID;
        if (!is_real) {
            place = inquiry->calls.items[place.outer];
            position.function = text_of(place.name ? place.name : "");
        }
        vec_push(&positions, position);
    }
    /* Only now have the paths stopped moving. */
    struct span rest = buffer_span(&paths);
    vec_for_each (struct source_position, position, &positions)
        position->file = text_take(&rest, position->file.size);
    inquiry->visit(inquiry->context, inquiry->addresses[index], &positions);
    vec_deinit(&positions);
    buffer_deinit(&paths);
}

void dwarf_inquiry_answer(struct dwarf_inquiry *inquiry, const struct dwarf_unit *full)
{
    struct dwarf_entry root;
    struct line_table lines;

    if (full)
        find_calls(inquiry, full);
    dwarf_unit_root(inquiry->unit, &root);
    line_table_init(&lines, inquiry->unit, &root);
    line_table_visit(&lines, take_row, inquiry);
    vec_for_each (const size_t, index, &inquiry->held)
        tell(inquiry, &lines, *index);
    line_table_deinit(&lines);
}

void dwarf_inquiry_deinit(struct dwarf_inquiry *inquiry)
{
    free(inquiry->answers);
    vec_deinit(&inquiry->held);
    vec_deinit(&inquiry->calls);
}
