/* A small ELF file with only some functions of a binary, at their addresses, for objdump to read.
 * One run then covers them all, with no wait for the symbols of a large file. And it carries our
 * own mapping symbols, which make any objdump tell Thumb from ARM and from data in a stripped file.
 */
#pragma once

#include "common/buffer.h"
#include "common/elf.h"
#include "report/disassembly/code_piece.h"

/* GNU's objdump sorts all symbols anew for each section, so an excerpt has only so many. */
enum { EXCERPT_MOST_PIECES = 200 };

/* Each piece becomes a section. `out` is empty. */
void excerpt_write(struct buffer *out, const struct elf *original, const struct code_piece *pieces,
                   size_t count);
/* The index of the piece that a section of this name holds, or SIZE_MAX. */
size_t excerpt_piece_of_section(struct span name);
