/* Takes a demangled C++, Rust or Go function name apart, into what its short form keeps and what it
 * drops. A name that does not follow one of those grammars to its end is kept whole. */
#pragma once

#include <stdbool.h>

#include "common/containers/vec.h"

enum piece_kind {
    PIECE_KEPT,
    PIECE_DROPPED,
    PIECE_BRACKETS, /* Dropped too: parameters or arguments, with their brackets. */
};

struct piece {
    enum piece_kind kind;
    const char *start, *end;
    /* A dropped piece comes back to show a difference that lies here. */
    const char *scope_start, *scope_end;
};

/* In order. Together they are the name without its return type. */
typedef VEC(struct piece) piece_list;

/* Replaces the contents of `pieces`, which point into `name`. */
void pieces_of_name(piece_list *pieces, const char *name);

/* Behind the bracket that closes the one at `at`. NULL if none does, or if none opens there. */
const char *name_skip_brackets(const char *at);

/* Behind the outermost scope of a short form: `b::c` of `a::b::c`. NULL if only the last part is
 * left, to which a lambda's enclosing function belongs. */
const char *name_skip_scope(const char *name);

static inline bool name_is_word_character(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '$' || (c & 0x80);
}
