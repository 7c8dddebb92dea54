/* A row of the machine table: all that thumbprof knows of one kind of CPU. Other code asks the row,
 * and never which CPU it has. A row may end after any group below: what is zero or NULL is not
 * known, and its users then do without. Registers go by the kernel's numbers for sampling. */
#pragma once

#include "common/elf.h"

enum { REGISTER_COUNT = 33, PRESERVED_MAX = 11, NO_REGISTER = 0xff };

struct code;
struct decoded;

/* Code that a signal handler returns to: it loads a system call's number, and enters the kernel.
 * The interrupted registers are then at sp + `registers_at` (Linux, arch/ARCH/kernel/signal.c). */
struct trampoline {
    uint16_t registers_at;
    uint8_t load_size, size, bytes[9];
};

/* A leaf function that the kernel puts at a fixed address, and reports no mapping for. */
struct kernel_helper {
    const char *name;
    uint32_t start;
    /* So many preserved registers are on the stack, for so many bytes after its start: under its
     * own kernel, and under that of its 64-bit kin. */
    uint8_t pushed, framed_size[2];
};

/* A branch, as objdump spells it. A stem that ends in `*` or `.` stands for all that begin so. */
struct mnemonic {
    const char *stem;
    enum branch_kind {
        BRANCH_NONE,
        BRANCH_CALL,
        BRANCH_JUMP,     /* To a constant address. */
        BRANCH_INDIRECT, /* Through a register or a table. */
        BRANCH_RETURN,
        BRANCH_TRAP,
    } kind;
    enum { NEVER_CONDITIONAL, ALWAYS_CONDITIONAL, MAY_HAVE_SUFFIX } condition;
};

/* A preset of record that runs under a kernel of which `uname -m` says this. */
struct recorder_build {
    const char *kernel, *preset;
};

struct machine {
    uint16_t elf_machine;
    uint16_t wide_elf_machine; /* Its 64-bit kin, whose kernels and binutils serve it too. */
    const char *name;
    const char *const *stems;               /* How its names in uname and in tool triplets begin. */
    const char *tool_prefix, *tool_package; /* Of Debian's binutils for it. */
    const struct recorder_build *recorders; /* The best first. The list ends in NULL. */

    const char *llvm_features; /* What an old llvm-objdump must be told that it has. */

    /* For naming PLT entries. Of one that starts the code: the size decoded, and its GOT slot. */
    uint32_t (*decode_stub)(const struct code *code, uint64_t got, uint64_t *slot);
    uint8_t stub_alignment, stub_size_max;

    /* For reading objdump's text. Each list ends in NULL, and the first entry that fits counts. */
    const struct mnemonic *branches;
    const char *const *prefixes;
    const char *const *pc_loads, *const *pc_moves; /* These branch if they write the pc. */

    /* For unwinding by tables. */
    uint64_t registers, optional_registers; /* Masks: worth sampling, and what perf adds. */
    /* Those of them that hardly ever hold a frame's base or a return address. A walk that needs one
     * is cut. The kernel spends about a hundred instructions on each. */
    uint64_t idle_registers;
    uint8_t word_size, sp, pc, fp;
    uint8_t link;      /* Where a call leaves the return address; NO_REGISTER for the stack. */
    uint8_t thumb_bit; /* 1 where bit 0 of a code address selects the instruction set. */
    bool has_exidx;    /* Its programs unwind by .ARM.exidx instead of .eh_frame. */
    /* The registers that survive a call. Rules know them by their index here. */
    uint8_t preserved_count, preserved[PRESERVED_MAX];
    /* Where the numbering differs from ours: in DWARF, and in the kernel's struct sigcontext. */
    uint8_t renumbered_count;
    const uint8_t *dwarf_order, *sigcontext_order;
    const struct trampoline *trampolines, *vdso_trampoline; /* The list ends in a size of 0. */
    uint32_t plain_signal_mark; /* It opens a frame for the first trampoline, not the second. */
    const struct kernel_helper *helpers; /* In order. The list ends in a start of 0. */
    uint32_t helpers_size;
    bool has_frame_records;  /* A function that saves the fp and the link points the fp at them. */
    uint8_t address_bits[6]; /* The widths above which a return address may carry a signature. */
    bool (*follows_call)(const struct code *code, uint32_t position); /* Without `decode`. */

    /* For code analysis. `decode` is instruction_decode(), given a DO_OTHER of four bytes. */
    void (*decode)(const struct code *code, uint32_t position, uint8_t *if_then,
                   struct decoded *out);
    uint32_t (*previous)(const struct code *code, uint32_t position); /* Where that one starts. */
    uint32_t (*padding_size)(const struct code *code, uint32_t offset);
    /* A quick sieve: the first instruction that may save the link register, or at least `end`. */
    uint32_t (*seek_link_save)(const struct code *code, uint32_t position, uint32_t end);
    uint32_t changed_by_calls; /* A mask of registers. */
    uint16_t prologue_gap_max; /* How many bytes of a prologue may precede the link's saving. */
    bool saves_by_push;        /* Any other store of the link register is a spill. */
    bool has_snippets;         /* Compilers make them unasked: see snippet.h. */
    uint8_t system_call_register, exit_number, exit_group_number;
    char mapping_symbol; /* The letter that marks its code for objdump. */

    /* For a CPU with a `thumb_bit`: see code.h and landmarks.h. */
    uint8_t thumb_fp;
    uint32_t (*instruction_set)(const struct code *code, uint32_t position);
    bool (*is_literal_pool)(const struct code *code, uint32_t position);
    uint32_t (*bytes_before_literal)(const struct code *code, uint32_t position, uint32_t start,
                                     uint32_t size);
    bool (*is_exception_entry)(const struct code *code, uint32_t position);
};

/* The address of the instruction that a symbol or a return address stands for. */
static inline uint64_t machine_code_address(const struct machine *machine, uint64_t address)
{
    return address & ~(uint64_t)machine->thumb_bit;
}

/* Whether a return address is 0, but for a signature. */
bool machine_is_null(const struct machine *machine, uint64_t address);

/* NULL if the address is in none. */
const struct kernel_helper *machine_helper_at(const struct machine *machine, uint64_t address);

/* -1 for a register that a call may change. */
int machine_preserved_index(const struct machine *machine, unsigned number);
/* NO_REGISTER for all but the general registers. */
uint8_t machine_dwarf_register(const struct machine *machine, uint64_t column);
int machine_dwarf_column(const struct machine *machine, unsigned number);
/* Which word of the registers in a signal frame, or -1. */
int machine_sigcontext_index(const struct machine *machine, unsigned number);
