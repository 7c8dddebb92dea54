/* Version 1 of LLVM LNT's profile format: a zlib stream that holds a pickled Python dictionary.
 *
 *     {"counters": {EVENT: PERIOD}, "disassembly-format": "raw",
 *      "functions": {NAME: {"counters": {EVENT: PERCENT OF THE PROFILE},
 *                           "data": [[{EVENT: PERCENT OF THE FUNCTION}, ADDRESS, TEXT], ...]}}} */
#include "common/diag.h"
#include "common/memory.h"
#include "report/disassembly/hot_functions.h"
#include "report/disassembly/lister.h"
#include "report/export/encode.h"
#include "report/view.h"

/* LNT's own importer keeps what has more than these shares of some event. */
#define BINARY_PERCENT 1.0
#define FUNCTION_PERCENT 0.5

/* Opcodes of pickle protocol 2. A container is made empty, and then takes all since its mark. */
#define PICKLE_START "\x80\x02"
#define PICKLE_STOP "."
#define PICKLE_BEGIN_DICTIONARY "}("
#define PICKLE_END_DICTIONARY "u"
#define PICKLE_BEGIN_LIST "]("
#define PICKLE_END_LIST "e"
#define PICKLE_TEXT "X"
#define PICKLE_FLOAT "G"
#define PICKLE_NINE_BYTE_INTEGER "\x8a\x09"

struct writer {
    struct profile *profile;
    struct weight *totals; /* For each event. */
    struct buffer pickle, text;
    struct blob_set names;
};

static void put(struct writer *writer, const char *opcodes)
{
    buffer_put(&writer->pickle, opcodes, strlen(opcodes));
}

/* The ninth byte keeps a kernel address positive. */
static void put_integer(struct writer *writer, uint64_t value)
{
    put(writer, PICKLE_NINE_BYTE_INTEGER);
    buffer_put_little_endian(&writer->pickle, value, 9);
}

static void put_float(struct writer *writer, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put(writer, PICKLE_FLOAT);
    buffer_put_little_endian(&writer->pickle, swap_u64(bits), 8);
}

/* `prefix` is ours, and goes in unchanged. */
static void put_prefixed_text(struct writer *writer, const char *prefix, const char *text)
{
    const char *printable = encode_printable(&writer->text, text);
    put(writer, PICKLE_TEXT);
    buffer_put_little_endian(&writer->pickle, strlen(prefix) + strlen(printable), 4);
    put(writer, prefix);
    put(writer, printable);
}

static void put_text(struct writer *writer, const char *text)
{
    put_prefixed_text(writer, "", text);
}

/* `parts` may be NULL. */
static void put_percents(struct writer *writer, const struct weight *parts,
                         const struct weight *totals)
{
    put(writer, PICKLE_BEGIN_DICTIONARY);
    for (size_t event = 0; parts && event < writer->profile->events.count; event++) {
        if (parts[event].samples) {
            put_text(writer, writer->profile->events.items[event].name);
            put_float(writer, weight_percent(parts[event], totals[event]));
        }
    }
    put(writer, PICKLE_END_DICTIONARY);
}

/* The name is a key, so a second function that has it would replace the first. */
static void put_function_name(struct writer *writer, const struct function *function)
{
    size_t known = writer->names.blobs.count;
    if (blob_set_intern_text(&writer->names, function->name) == known) {
        put_text(writer, function->name);
        return;
    }
    char *name = xformat("%s [%s 0x%llx]", function->name,
                         writer->profile->binaries.items[function->binary]->name,
                         (unsigned long long)function->address);
    put_text(writer, name);
    free(name);
}

static void put_function(struct writer *writer, const struct listing *listing)
{
    const struct function *function = &writer->profile->functions.items[listing->function];
    put_function_name(writer, function);
    put(writer, PICKLE_BEGIN_DICTIONARY);
    put_text(writer, "counters");
    put_percents(writer, listing->weights, writer->totals);

    put_text(writer, "data");
    put(writer, PICKLE_BEGIN_LIST);
    vec_for_each (const struct instruction, instruction, &listing->instructions) {
        put(writer, PICKLE_BEGIN_LIST);
        put_percents(writer, instruction->weights, listing->weights);
        put_integer(writer, instruction->address);
        put_prefixed_text(writer, "\t", instruction->text);
        put(writer, PICKLE_END_LIST);
    }
    put(writer, PICKLE_END_LIST PICKLE_END_DICTIONARY);
}

/* As in LNT, samples in no mapping are left out. */
static void put_totals(struct writer *writer)
{
    struct profile *profile = writer->profile;
    vec_for_each (const struct bucket, bucket, &profile->buckets)
        if (profile->binaries.items[listing_sampled_frame(profile, bucket)->binary]->kind !=
            BINARY_UNKNOWN)
            weight_add(&writer->totals[bucket->event], bucket->weight);

    put(writer, PICKLE_BEGIN_DICTIONARY);
    for (size_t event = 0; event < profile->events.count; event++) {
        struct weight total = writer->totals[event];
        if (total.samples) {
            put_text(writer, profile->events.items[event].name);
            put_integer(writer, total.period ? total.period : total.samples);
        }
    }
    put(writer, PICKLE_END_DICTIONARY);
}

static void list_functions(struct listings *listings, struct analysis *analysis,
                           const struct weight *totals)
{
    const struct options *options = analysis->options;
    hot_functions hot = hot_functions_find(&analysis->profile, totals);
    VEC(uint32_t) chosen = {0};
    vec_for_each (const struct hot_function, candidate, &hot) {
        bool is_hot = options->percent_limit >= 0 ? candidate->percent >= options->percent_limit
                                                  : candidate->percent > FUNCTION_PERCENT &&
                                                        candidate->binary_percent > BINARY_PERCENT;
        bool is_named = analysis->profile.functions.items[candidate->function].named;
        if (is_hot && is_named && (!options->limit || chosen.count < options->limit))
            vec_push(&chosen, candidate->function);
    }
    struct listing_inputs from = {&analysis->profile, analysis->locator, analysis->namer,
                                  &options->symbols, NULL};
    listings_init(listings, from, chosen.items, chosen.count);
    vec_deinit(&chosen);
    vec_deinit(&hot);
}

static void warn_of_problems(const struct profile *profile, const struct listings *listings)
{
    const struct listing *first = NULL;
    size_t count = 0;
    vec_for_each (const struct listing, listing, &listings->of_function)
        if (listing->problem && count++ == 0)
            first = listing;
    if (first)
        warn("%zu of %zu functions are exported without their code; for %s: %s", count,
             listings->of_function.count, profile->functions.items[first->function].name,
             first->problem);
}

static void lnt_write(struct analysis *analysis, struct output *out)
{
    struct writer writer = {
        .profile = &analysis->profile,
        .totals = xcalloc(analysis->profile.events.count, sizeof(struct weight)),
    };
    put(&writer, PICKLE_START PICKLE_BEGIN_DICTIONARY);
    put_text(&writer, "disassembly-format");
    put_text(&writer, "raw");
    put_text(&writer, "counters");
    put_totals(&writer);

    struct listings listings;
    list_functions(&listings, analysis, writer.totals);
    warn_of_problems(writer.profile, &listings);
    put_text(&writer, "functions");
    put(&writer, PICKLE_BEGIN_DICTIONARY);
    vec_for_each (const struct listing, listing, &listings.of_function)
        put_function(&writer, listing);
    put(&writer, PICKLE_END_DICTIONARY PICKLE_END_DICTIONARY PICKLE_STOP);
    encode_deflate(out, buffer_span(&writer.pickle), WRAPPER_ZLIB);

    listings_deinit(&listings);
    free(writer.totals);
    buffer_deinit(&writer.pickle);
    buffer_deinit(&writer.text);
    blob_set_deinit(&writer.names);
}

static const struct cli_option own_options[] = {
    OPTION_LIMIT("export at most N functions"),
    OPTION_PERCENT_LIMIT("leave out functions under P percent"),
};

const struct view lnt_view = {
    .name = "lnt",
    .summary = "the code of hot functions, for LLVM's LNT",
    .examples = "report export -o profile.lntprof\n",
    .takes = TAKES_ALL,
    .own = CLI_OF(own_options),
    .suffix = ".lntprof",
    .is_binary = true,
    .write = lnt_write,
    .needs = NEED_STACKS,
};
