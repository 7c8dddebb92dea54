/* The input as a thumbprof.conf, and as what a device's shell replies. */
#include "common/memory.h"
#include "common/text.h"
#include "report/command/config.h"
#include "report/device/replies.h"
#include "tests/fuzz/fuzz.h"

static void fuzz_config(struct span input)
{
    struct config config = {.path = xstrdup("/absent/thumbprof.conf")};

    config_parse(&config, input);
    vec_for_each (const struct config_entry, entry, &config.entries)
        require(entry->value[0] && !strchr(entry->value, '\n'));
    config_deinit(&config);
}

static void fuzz_replies(struct span input)
{
    enum { PIECE_SIZE = 7 };
    struct replies replies = {0};
    size_t left = input.size;
    struct span output;

    replies_expect(&replies, "mark:1:");
    for (enum replies_step step; (step = replies_take(&replies, &output)) != REPLIES_GARBLED;) {
        require(output.size <= left);
        left -= output.size;
        if (step == REPLIES_NEED_MORE && !input.size)
            break;
        if (step == REPLIES_NEED_MORE)
            replies_add(&replies, text_take(&input, PIECE_SIZE));
    }
    replies_deinit(&replies);
}

static void fuzz(struct span input)
{
    fuzz_config(input);
    fuzz_replies(input);
}
