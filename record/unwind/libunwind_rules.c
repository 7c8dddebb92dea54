#include "record/unwind/libunwind_rules.h"

#include <libunwind.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "common/containers/sorted.h"
#include "common/diag.h"
#include "common/machine/table.h"
#include "common/memory.h"
#include "common/unwind/exidx_entry.h"

/* libunwind exports its table search, but no header declares it. */
#ifdef UNW_TARGET_ARM
#define search_table UNW_OBJ(search_unwind_table)
#else
#define search_table UNW_OBJ(dwarf_search_unwind_table)
#endif
int search_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
                 unw_proc_info_t *info, int need_unwind_info, void *context);

/* Each made-up register points to the middle of a region of its own, above any ELF address. A word
 * in those regions holds its own address plus LOADED, so a result tells where it came from. */
#define REGIONS ((unw_word_t)1 << (8 * sizeof(unw_word_t) - 1))
enum { REGION_SIZE = 1 << 23, LOADED = 64 * REGION_SIZE };

/* A damaged table can make libunwind loop, but not without reading. */
enum { READS_MAX = 1 << 18 };

struct libunwind_rules {
    unw_addr_space_t space;
    const struct machine *machine;

    /* The step in progress. */
    const struct elf *elf;
    unw_word_t pc;
    unw_dyn_info_t table;
    bool entry_found, read_failed;
    unsigned reads_left;
    const uint8_t *window;                  /* The file's bytes from `window_address` on. */
    unw_word_t window_address, window_size; /* A whole word starts at each of so many. */
};

/* A made-up value, explained. `base` is NO_REGISTER if it is not one. */
struct origin {
    uint8_t base;
    bool loaded;
    int64_t offset;
};

static struct origin origin_of(unw_word_t value)
{
    unw_word_t place = (value - REGIONS) % LOADED;

    if (value - REGIONS >= 2 * (unw_word_t)LOADED)
        return (struct origin){.base = NO_REGISTER};
    return (struct origin){
        .base = (uint8_t)(place / REGION_SIZE),
        .loaded = value - REGIONS >= LOADED,
        .offset = (int64_t)(place % REGION_SIZE) - REGION_SIZE / 2,
    };
}

static int access_register(unw_addr_space_t space, unw_regnum_t column, unw_word_t *value,
                           int write, void *context)
{
    const struct libunwind_rules *rules = context;
    uint8_t number = machine_dwarf_register(rules->machine, (uint64_t)column);

    (void)space;
    if (write || number == NO_REGISTER)
        return -UNW_EBADREG;
    *value = number == rules->machine->pc
                 ? rules->pc
                 : REGIONS + number * (unw_word_t)REGION_SIZE + REGION_SIZE / 2;
    return 0;
}

static bool read_file(struct libunwind_rules *rules, unw_word_t address, unw_word_t *value)
{
    struct span bytes = elf_bytes_at(rules->elf, address);

    if (!bytes.size)
        return false;
    rules->window = bytes.data;
    rules->window_address = address;
    rules->window_size = bytes.size - MIN(bytes.size, sizeof *value - 1);

    /* libunwind reads whole words, also where the segment ends in the middle of one. */
    *value = 0;
    memcpy(value, bytes.data, MIN(bytes.size, sizeof *value));
    return true;
}

static NEVER_INLINE int access_outside_window(struct libunwind_rules *rules, unw_word_t address,
                                              unw_word_t *value, int write)
{
    if (!write && rules->reads_left) {
        rules->reads_left--;
        if (address - REGIONS < LOADED) {
            *value = address + LOADED;
            return 0;
        }
        if (read_file(rules, address, value))
            return 0;
    }
    rules->read_failed = true;
    return -UNW_EINVAL;
}

/* libunwind comes here for each byte of a table. */
static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int write,
                         void *context)
{
    struct libunwind_rules *rules = context;
    unw_word_t offset = address - rules->window_address;

    (void)space;
    if (UNLIKELY(offset >= rules->window_size || write || !rules->reads_left))
        return access_outside_window(rules, address, value, write);
    rules->reads_left--;
    memcpy(value, rules->window + offset, sizeof *value);
    return 0;
}

static int find_entry(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
                      int need_unwind_info, void *context)
{
    struct libunwind_rules *rules = context;
    int status = search_table(space, ip, &rules->table, info, need_unwind_info, context);

    rules->entry_found = status == 0;
    return status;
}

static void release_entry(unw_addr_space_t space, unw_proc_info_t *info, void *context)
{
    (void)space, (void)info, (void)context;
}

static int find_registered_tables(unw_addr_space_t space, unw_word_t *list, void *context)
{
    (void)space, (void)context;
    *list = 0;
    return -UNW_ENOINFO;
}

/* libunwind does not check every register number in a table, and a wild one makes it read outside
 * its arrays. That costs one rule, and not the recording. Only one thread unwinds. */
static sigjmp_buf *volatile step_in_progress;
static struct sigaction usual_fault_action;

static void abandon_step(int number)
{
    if (step_in_progress)
        siglongjmp(*step_in_progress, 1);
    sigaction(number, &usual_fault_action, NULL); /* The fault comes again, and is fatal. */
}

/* Around each of its locks libunwind blocks all signals, in case a handler unwinds. None of ours
 * does, and those system calls cost a third of a step. The linker sends its calls here. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __real_sigprocmask(int how, const sigset_t *set, sigset_t *old);
int __wrap_sigprocmask(int how, const sigset_t *set, sigset_t *old);

__attribute__((used)) int __wrap_sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return step_in_progress ? 0 : __real_sigprocmask(how, set, old);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static int guarded_step(unw_cursor_t *cursor)
{
    sigjmp_buf escape;

    if (sigsetjmp(escape, 0)) {
        step_in_progress = NULL;
        return -UNW_EBADFRAME;
    }
    step_in_progress = &escape;
    int status = unw_step(cursor);
    step_in_progress = NULL;
    return status;
}

struct libunwind_rules *libunwind_rules_create(void)
{
    unw_accessors_t accessors = {
        .find_proc_info = find_entry,
        .put_unwind_info = release_entry,
        .get_dyn_info_list_addr = find_registered_tables,
        .access_mem = access_memory,
        .access_reg = access_register,
    };
    struct libunwind_rules *rules = xcalloc(1, sizeof *rules);

    rules->machine = machine_native();
    rules->space = unw_create_addr_space(&accessors, 0);
    if (!rules->space)
        die("out of memory");
    /* Its cache goes by the pc alone, and ours are addresses in many files. */
    unw_set_caching_policy(rules->space, UNW_CACHE_NONE);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = abandon_step, .sa_flags = SA_NODEFER},
              &usual_fault_action);
    return rules;
}

void libunwind_rules_destroy(struct libunwind_rules *rules)
{
    if (!rules)
        return;
    sigaction(SIGSEGV, &usual_fault_action, NULL);
    unw_destroy_addr_space(rules->space);
    free(rules);
}

/* libunwind gets one checked entry, as a damaged one would overflow its stack. */
static bool describe_exidx(const struct elf *elf, uint64_t address, unw_dyn_info_t *table)
{
    struct exidx_table exidx = exidx_table_of(elf);
    struct exidx_entry entry;

    if (!exidx_find(&exidx, address, &entry))
        return false;
    table->format = UNW_INFO_FORMAT_ARM_EXIDX;
    table->u.rti.table_data = (unw_word_t)entry.address;
    table->u.rti.table_len = EXIDX_ENTRY_SIZE;
    return true;
}

/* A row has the function's start and its entry, both counted from the header. */
enum { ROW_SIZE = 8 };

static uint64_t row_start(const void *rows, size_t index)
{
    return load_u32((const uint8_t *)rows + index * ROW_SIZE) ^ 1U << 31; /* It is signed. */
}

/* It gets one row here too, as it would read each of the others a byte at a time. */
static bool describe_eh_frame(const struct elf *elf, uint64_t address, unw_dyn_info_t *table)
{
    /* Version 1, with the only encodings that libunwind can search. */
    static const uint8_t signature[] = {0x01, 0x1b, 0x03, 0x3b};
    enum { COUNT_AT = 8, ROWS_AT = 12 };
    struct elf_segment segment;

    if (!elf_find_segment(elf, SEGMENT_EH_FRAME, &segment))
        return false;
    struct span header = span_part(elf->image, segment.offset, segment.file_size);
    if (header.size < ROWS_AT || memcmp(header.data, signature, sizeof signature) != 0)
        return false;

    size_t count = MIN(load_u32(header.data + COUNT_AT), (header.size - ROWS_AT) / ROW_SIZE);
    size_t below = sorted_search(header.data + ROWS_AT, count, row_start,
                                 (uint32_t)(address - segment.address) ^ 1U << 31);
    table->format = UNW_INFO_FORMAT_REMOTE_TABLE;
    table->u.rti.segbase = (unw_word_t)segment.address;
    table->u.rti.table_data = (unw_word_t)(segment.address + ROWS_AT + (below - 1) * ROW_SIZE);
    table->u.rti.table_len = ROW_SIZE / sizeof(unw_word_t);
    return below > 0;
}

static struct origin origin_of_register(unw_cursor_t *cursor, unw_regnum_t column)
{
    unw_word_t value;
    return origin_of(unw_get_reg(cursor, column, &value) == 0 ? value : 0);
}

static struct place place_of(struct origin value, struct origin cfa)
{
    if (!value.loaded && value.offset == 0 && value.base != NO_REGISTER)
        return (struct place){PLACE_REGISTER, value.base};
    if (value.loaded && value.base == cfa.base)
        return (struct place){PLACE_FROM_CFA, value.offset - cfa.offset};
    return (struct place){PLACE_LOST, 0};
}

static struct rule read_off_rule(const struct machine *machine, unw_cursor_t *cursor)
{
    struct origin cfa = origin_of_register(cursor, UNW_REG_SP);

    /* A CFA that was loaded cannot be told from one that was loaded and then added to. */
    if (cfa.loaded)
        return (struct rule){.kind = RULE_NONE};

    struct rule rule = rule_for_call(TRUST_TABLE, cfa.base, cfa.offset);
    for (size_t i = 0; i < machine->preserved_count; i++) {
        unw_regnum_t column = machine_dwarf_column(machine, machine->preserved[i]);
        rule_place_register(&rule, machine, i, place_of(origin_of_register(cursor, column), cfa));
    }
    rule_place_return(&rule, place_of(origin_of_register(cursor, UNW_REG_IP), cfa));

    /* On AArch64 that is also what libunwind makes up when it fails, as it does on pac-ret code. */
    if (!machine->has_exidx && rule.return_register == machine->link && rule.offset == 0)
        rule.kind = RULE_NONE;
    return rule;
}

struct rule libunwind_rules_find(struct libunwind_rules *rules, const struct elf *elf,
                                 uint64_t address)
{
    const struct rule none = {.kind = RULE_NONE};
    unw_cursor_t cursor;
    unw_word_t caller;

    if (elf->machine != rules->machine->elf_machine || elf->swap || address >= REGIONS)
        return none;
    *rules = (struct libunwind_rules){
        .space = rules->space,
        .machine = rules->machine,
        .elf = elf,
        .pc = (unw_word_t)address,
        .table.end_ip = REGIONS,
        .reads_left = READS_MAX,
    };
    bool has_table = rules->machine->has_exidx ? describe_exidx(elf, address, &rules->table)
                                               : describe_eh_frame(elf, address, &rules->table);
    if (!has_table || unw_init_remote(&cursor, rules->space, rules) < 0)
        return none;

    int status = guarded_step(&cursor);
    if (status < 0 || !rules->entry_found || rules->read_failed)
        return none;
    if (status == 0 && unw_get_reg(&cursor, UNW_REG_IP, &caller) == 0 && caller == 0)
        return (struct rule){.kind = RULE_OUTERMOST, .trust = TRUST_TABLE};
    return read_off_rule(rules->machine, &cursor);
}
