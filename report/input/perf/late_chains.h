/* The user parts of call chains that have records of their own: simpleperf's, by thread and time,
 * and those that the kernel defers until a thread leaves it, by cookie. Zeroed storage has none. */
#pragma once

#include "common/containers/blob_set.h"
#include "common/containers/key_set.h"
#include "common/perf/sample.h"

enum { RECORD_CALLCHAIN_DEFERRED = 22 };

struct late_chains {
    bool expected;                  /* Samples may lack their user frames. */
    KEY_MAP(uint32_t) chain_of_key; /* In `chains`. */
    struct blob_set chains;
};

/* `c` stands at a count of addresses. A later chain replaces one with the same key. */
void late_chains_add_timed(struct late_chains *late, int32_t tid, uint64_t time, struct cursor *c);
/* The same for the body of a RECORD_CALLCHAIN_DEFERRED. */
void late_chains_add_deferred(struct late_chains *late, struct cursor *body);

/* Gives a sample the user frames that it lacks. The result is put together in `chain`. */
void late_chains_complete(const struct late_chains *late, struct sample *sample,
                          struct buffer *chain);
void late_chains_deinit(struct late_chains *late);
