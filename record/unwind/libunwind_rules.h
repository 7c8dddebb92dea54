/* Rules from libunwind, which reads the unwind tables of this CPU's own programs. A step costs it
 * thousands of instructions, so it never sees a sample. It steps once for each pc, on made-up
 * registers and a made-up stack, from which the rule can be read off. */
#pragma once

#include "common/unwind/rule.h"

NEVER_NULL struct libunwind_rules *libunwind_rules_create(void);
void libunwind_rules_destroy(struct libunwind_rules *rules);

/* For the instruction at an ELF address. RULE_NONE where libunwind has no table or fails on it. */
struct rule libunwind_rules_find(struct libunwind_rules *rules, const struct elf *elf,
                                 uint64_t address);
