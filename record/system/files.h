/* The small text files of /proc and /sys. A path is a printf format. Any of them may be absent or
 * forbidden, so failure is silent and leaves errno set. The caller frees what it gets. */
#pragma once

#include "common/buffer.h"
#include "common/containers/vec.h"

typedef VEC(char *) name_list;

/* False if /proc is absent, or is that of another PID namespace. Its numbers then mean other
 * processes than ours do, so their folders count as absent. */
bool proc_is_ours(void);

/* Appends the contents. */
bool file_read(struct buffer *out, const char *path, ...) PRINTF_LIKE(2, 3);
/* The contents without the last newline, or NULL. */
char *file_text(const char *path, ...) PRINTF_LIKE(1, 2);
int64_t file_number(int64_t fallback, const char *path, ...) PRINTF_LIKE(2, 3);
/* The value in the first line of the form "KEY: VALUE", or NULL. */
char *file_field(const char *key, const char *path, ...) PRINTF_LIKE(2, 3);

/* Sorted, without the names that start with a dot. Release with vec_free_all(). */
name_list directory_names(const char *path, ...) PRINTF_LIKE(1, 2);
