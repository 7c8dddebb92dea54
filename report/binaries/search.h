/* One binary's search. The places in places/ offer it files, and it keeps those that are the binary
 * and add to what it has. So a place needs no checks of its own. */
#pragma once

#include "common/identity.h"
#include "report/binaries/elf_traits.h"
#include "report/binaries/file_index.h"
#include "report/binaries/files.h"
#include "report/binaries/this_machine.h"

/* What all searches share. It owns the files that they find. */
struct search_shared {
    const struct symbol_settings *settings;
    struct this_machine machine;
    struct file_index given;   /* The files of --binaries, once `indexed`. */
    struct file_index modules; /* Those under the root, once `modules_indexed`. */
    bool indexed, modules_indexed;
    unsigned doubts_told;
    VEC(struct located_file *) opened;
    VEC(char *) temporaries;                      /* Paths to remove. */
    bool store_has_failed, debuginfod_has_failed; /* It has been said. */
};

enum { WORTH_LINES = 1, WORTH_FRAMES = 2, WORTH_SYMBOLS = 4 };

struct search {
    struct search_shared *shared;
    const struct binary *binary;
    const char *root;       /* The sysroot, or "" for this machine's. */
    char *path;             /* The binary's, without " (deleted)". */
    struct build_id id;     /* The recording's, or else that of the first file that was accepted. */
    struct debug_link link; /* Of the code file. Its name is NULL if there is none. */
    unsigned debug_worth;
    struct binary_files files;
    char *refusal; /* Why the first file that had the right name was not used, or NULL. */
};

/* What speaks for a file besides its identity. A wrong file is worth telling of if it was asked
 * for, but not if its place was a guess. */
enum evidence {
    BY_ID_ALONE = 0,
    BY_NAME = 1, /* It is where the recording or the user says, or has that name. */
    BY_LINK = 2, /* The binary's .gnu_debuglink names it, and has its checksum. */
    ASKED_FOR = 4,
};

/* `path` is on this machine, and may be ARCHIVE!/MEMBER. It may be packed. Returns whether the file
 * is now in use. */
bool search_try_file(struct search *search, const char *path, unsigned evidence);
/* `path` is on the device, so it is tried under the root. Frees it. */
void search_try_guess(struct search *search, char *path, unsigned evidence);
/* `image` outlives the locator. */
void search_try_image(struct search *search, struct span image, unsigned evidence);
/* Frees `objection`. */
void search_refuse(struct search *search, const char *path, char *objection, unsigned evidence);
/* Judges the files again by what has been learnt since. False if it has had to give them up. */
bool search_confirm(struct search *search);
/* Whether no file could add anything. */
bool search_is_complete(const struct search *search);
/* Indexed at the first call. */
const struct file_index *search_given_files(struct search_shared *shared);
void search_shared_deinit(struct search_shared *shared);
