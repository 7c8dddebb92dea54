/* Arm's Statistical Profiling Extension: turns the bytes behind AUXTRACE records into samples. A
 * trace covers a stretch of time, so its samples wait here until the stream has caught up. */
#pragma once

#include "report/input/entry.h"
#include "report/input/recording_info.h"

enum { AUXTRACE_KIND_SPE = 4 }; /* The first word of AUXTRACE_INFO. */

/* Events are added to `info` as their first samples come out. `info` outlives the result. */
NEVER_NULL struct spe *spe_create(struct recording_info *info);
void spe_destroy(struct spe *spe);

/* In file order, as soon as they are read. */

/* The body of a TIME_CONV record. */
void spe_set_clock(struct spe *spe, struct cursor body);
/* The body of an AUXTRACE record, and all the bytes that trail it, which are not kept. `now`
 * is the newest time read so far: it serves for samples that have no usable time of their own. */
void spe_add_trace(struct spe *spe, struct cursor body, struct span trace, uint64_t now);

/* In time order. A trace names at most a thread, and these tell the rest. */

/* For each COMM, FORK, MMAP and ITRACE_START. */
void spe_note_thread(struct spe *spe, int32_t pid, int32_t tid);
/* For each context switch and ITRACE_START: this thread now runs on `cpu`. */
void spe_note_running(struct spe *spe, int32_t cpu, int32_t pid, int32_t tid);

/* The next waiting sample from before `time`, or NULL. Drain these ahead of each record, with its
 * time, and at the end with UINT64_MAX. The entry lasts until the next call. */
const struct entry *spe_next(struct spe *spe, uint64_t time);
