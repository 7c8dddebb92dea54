/* Follows one process's perf-PID.map as it grows, and picks out the lines that samples hit. A line
 * may come long after the hit, as a JVM's do when it ends, or replace an earlier one. So both sides
 * are remembered: the addresses that were hit, and where in the file each line is. */
#pragma once

#include "common/perf/extension.h"

/* Call it while the process lives: only then can its /tmp and its pid in a container be found. */
NEVER_NULL struct jit_map *jit_map_create(int32_t pid);
/* All maps together remember only so much: `room` is the bytes that they have left. */
void jit_map_destroy(struct jit_map *map, size_t *room);

typedef void jit_symbol_visitor(void *context, const struct extension_symbol *symbol);

/* Takes more addresses, which rise, and visits each line that has been hit, once. */
void jit_map_update(struct jit_map *map, const uint64_t *addresses, size_t count, size_t *room,
                    jit_symbol_visitor *visit, void *context);
