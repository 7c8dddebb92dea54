/* What the flight recorder still needs of the records that have left its window: the processes as
 * they were at its start, and the facts that stay true, such as symbols. Zeroed storage is empty.
 */
#pragma once

#include "common/containers/blob_set.h"
#include "common/process/tasks.h"

struct past {
    struct tasks tasks;
    struct blob_set objects; /* What the tasks have mapped: an identity, then a path. */
    struct blob_set paths;
    VEC(struct build_id) identities; /* The latest of each path. */
    struct buffer facts;             /* Whole records. */
    size_t added, kept;              /* In bytes: since the last pruning, and by it. */
};

void past_deinit(struct past *past);
/* Takes every record, in order. */
void past_add(struct past *past, struct span record);
/* Appends records that bring a reader to the same state. Their trailers are what `attr` asks for.
 */
void past_describe(struct past *past, const struct attr *attr, struct buffer *out);

/* Pruning only when it has doubled keeps the cost for each record constant. */
bool past_is_overgrown(const struct past *past);

/* The binaries that a window has mappings of. */
struct needs {
    struct blob_set paths, identities;
};

/* Takes the window's records, before past_prune(). */
void past_note_need(const struct past *past, struct span record, struct needs *needs);
/* Forgets the binaries that neither the window nor a task has mapped, and symbols that it has
 * twice. Frees `needs`. */
void past_prune(struct past *past, const struct attr *attr, struct needs *needs);
