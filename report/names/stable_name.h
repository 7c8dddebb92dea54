/* What a function is called in every build of its program. */
#pragma once

#include "common/buffer.h"

/* Rust's older mangling is that of C++, with a hash for the last part. LLVM takes it for C++. */
bool drop_rust_hash(struct span *name);

/* Appends `name` without what the compiler adds to its clones: `.isra.0`, ` [clone .cold]`,
 * `.llvm.1234`, and the hash that ends a Rust name. */
void stable_function_name(struct buffer *stable, const char *name);

/* Appends `[LIBRARY]`, without a version after `.so`. It stands for a library's unnamed code, whose
 * offsets mean nothing in another build. */
void stable_library_name(struct buffer *stable, const char *name);
