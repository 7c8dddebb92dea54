/* From files to a named profile: the stages of report, put together for a view. */
#pragma once

#include "report/options.h"
#include "report/profile/profile.h"
#include "report/replay/finisher.h"
#include "report/replay/replay.h"
#include "report/symbols/namer.h"

/* What a view needs beyond the sampled function. Each costs time or memory. */
enum {
    NEED_STACKS = 1 << 0,        /* Without it, each stack is its innermost frame. */
    NEED_CPUS = 1 << 1,          /* bucket.cpu */
    NEED_TIMELINE = 1 << 2,      /* profile.timeline */
    NEED_LINES = 1 << 3,         /* frame.file and frame.line */
    NEED_BRANCHES = 1 << 4,      /* Each branch counts, as a stack of its target and its source. */
    NEED_NO_NAMES = 1 << 5,      /* It shows none, so a missing objdump is no failure. */
    NEED_ALL_FUNCTIONS = 1 << 6, /* It applies --dso and --symbol itself. */
    NEED_EACH_AT_ONCE = 1 << 7,  /* It looks at the counts while they grow, so none may wait. */
    NEED_PROCESSES = 1 << 8,     /* The schedule, without stacks. */
    NEED_SCHEDULE = 1 << 9,      /* All of it. Only with NEED_STACKS. */
    NEED_NO_SAMPLES = 1 << 10,   /* It shows only the schedule. */
    NEED_ALL_THREADS = 1 << 11,  /* profile.threads has those without samples too. */
};

struct analysis {
    const struct options *options;
    struct profile profile;
    struct schedule schedule;
    VEC(struct recording *) recordings; /* Read to their ends, and open for their info. */
    struct locator *locator;
    struct namer *namer;

    unsigned needs;
    struct feed feed;   /* If set, analysis_read() reads this instead. */
    bool naming_failed; /* In a visit, which could not pass that on. */
    struct filter filter;
    struct joiner *joiner; /* NULL without --join. */
    struct field_picker picker;
    struct finisher finisher;
    struct host_unwinder *unwinder;
};

/* Reads and merges the files, then names and filters the profile. With --inline, its stacks hold
 * the inlined frames. Call analysis_deinit() whether or not this succeeds. */
bool analysis_init(struct analysis *analysis, const struct options *options,
                   const char *const *files, size_t file_count, unsigned needs);
void analysis_deinit(struct analysis *analysis);

/* The steps of analysis_init(), for a view that streams. Naming and finishing may be repeated
 * as samples come, even from inside a visit. */
bool analysis_begin(struct analysis *analysis, const struct options *options, unsigned needs);
/* It stays the analysis's. Only for one who reads the entries without analysis_read(). */
struct recording *analysis_open(struct analysis *analysis, const char *path);
bool analysis_read(struct analysis *analysis, const char *path, sample_visitor *visit,
                   void *context);
/* The usual visitor, whose context is the analysis. */
bool analysis_count(void *context, const struct replayed_sample *replayed);
bool analysis_name(struct analysis *analysis);
/* Names, filters and adds up what has been counted so far. */
bool analysis_finish(struct analysis *analysis);

/* For a schedule's visitor: whether --dso and --symbol let a wait pass. */
bool analysis_passes_wait(struct analysis *analysis, const struct wait *wait);

/* One line on the share of whole stacks, what stopped the rest and the remedy. NULL if there are no
 * stacks. The caller frees it. */
char *analysis_describe_stacks(const struct analysis *analysis);

/* The closing notes, on standard error: lost samples, stacks, missing names. */
void analysis_print_notes(const struct analysis *analysis);
