/* Writes what record sends into the local file, as it comes. Like record, it keeps an earlier file
 * as FILE.old, and does not touch it for a command that could not start. */
#pragma once

#include "report/device/job.h"
#include "report/host/host.h"
#include "report/input/source.h"

struct capture {
    struct job job; /* The caller starts it. */
    const char *path;
    FILE *file;
    struct host_replacement replacement; /* Its file is NULL for standard output. */
    char *old_path;                      /* NULL unless `is_file`. */
    bool is_file;                        /* It can be read again. */
    uint64_t size, first_byte_time;
    bool has_failed;
};

/* A `path` of "-" is standard output. */
bool capture_begin(struct capture *capture, const char *path);
/* Waits for the first bytes, without taking them. False if there will be none. */
bool capture_await(struct capture *capture);
/* The same bytes for a reader. It may stop reading at any point. */
struct feed capture_feed(struct capture *capture);
/* Takes the rest, and returns the job's status: -1 if the link was lost. */
int capture_drain(struct capture *capture);
/* Returns whether `path` now holds a new recording. */
bool capture_end(struct capture *capture, bool job_failed);
