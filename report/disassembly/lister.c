#include "report/disassembly/lister.h"

#include "common/memory.h"
#include "report/disassembly/draft.h"

/* A function of unknown size is listed up to its last sample, and so is one that claims more than
 * this. No instruction is longer than the second. */
enum { LARGEST_FUNCTION = 4 << 20, LONGEST_INSTRUCTION = 16 };

static struct weight *new_weights(struct drafts *drafts)
{
    size_t size = drafts->from.profile->events.count * sizeof(struct weight);
    return memset(arena_alloc(&drafts->listings->storage, size), 0, size);
}

char *listing_obstacle(struct locator *locator, const struct profile *profile,
                       const struct function *function)
{
    const struct binary *binary = profile->binaries.items[function->binary];
    struct binary_files files = locator_find(locator, binary);
    enum binary_kind kind = binary->kind;
    if (function->inlined)
        return xstrdup("it was inlined; see the functions that call it");
    if (binary_is_bytecode(binary))
        return xstrdup("it is Ark bytecode, which has no machine code; use top or tree");
    if (kind == BINARY_LABEL || kind == BINARY_ANONYMOUS || kind == BINARY_UNKNOWN)
        return xstrdup("its code lay in no file");
    if (!files.debug) {
        struct absence absence = locator_explain(locator, binary);
        return xformat("%s; %s", absence.reason, absence.remedy);
    }
    if (!files.code)
        return xformat(
            "%s has no instructions; pass the program itself with --sysroot or --binaries",
            files.debug->path ? files.debug->path : "its image");
    if (function->address == NO_ADDRESS)
        return xstrdup("it lies outside the file's segments");
    return NULL;
}

static void begin_draft(struct drafts *drafts, struct listing *listing)
{
    const struct profile *profile = drafts->from.profile;
    struct draft draft = {.listing = listing,
                          .function = &profile->functions.items[listing->function]};
    draft.binary = profile->binaries.items[draft.function->binary];
    draft.files = locator_find(drafts->from.locator, draft.binary);

    char *obstacle = listing_obstacle(drafts->from.locator, profile, draft.function);
    listing->has_code = !obstacle;
    if (obstacle)
        drafts_give_up(drafts, listing, obstacle);
    else
        vec_push(&drafts->all, draft);
}

static int compare_drafts(const void *left, const void *right)
{
    const struct draft *a = left, *b = right;
    if (a->binary != b->binary)
        return ORDER(a->binary->id, b->binary->id);
    if (a->function->address != b->function->address)
        return ORDER(a->function->address, b->function->address);
    return ORDER(a->listing->function, b->listing->function);
}

/* Learns from the frames where each function was sampled, and how far it must be listed. */
static void survey(struct drafts *drafts)
{
    const struct profile *profile = drafts->from.profile;
    struct draft **of_function = xcalloc(profile->functions.count, sizeof(struct draft *));
    vec_for_each (struct draft, draft, &drafts->all)
        of_function[draft->listing->function] = draft;

    vec_for_each (const struct frame, frame, &profile->frames) {
        struct draft *draft = frame->function == NO_ID ? NULL : of_function[frame->function];
        if (!draft)
            continue;
        draft->location_bias = frame->location - frame->address;
        if (!frame->is_return)
            vec_push(&draft->sampled, frame->address);
    }

    vec_for_each (struct draft, draft, &drafts->all) {
        uint64_t size = draft->function->size, start = draft->function->address;
        draft->has_size = size && size <= LARGEST_FUNCTION;
        if (!draft->has_size) {
            size = 0;
            vec_for_each (uint64_t, address, &draft->sampled)
                size = MAX(size, MIN(*address - start, LARGEST_FUNCTION));
            size += LONGEST_INSTRUCTION;
        }
        draft->end = start + size;
    }
    free((void *)of_function);
}

static void trim_unsized(struct drafts *drafts)
{
    vec_for_each (struct draft, draft, &drafts->all) {
        struct listing *listing = draft->listing;
        while (!draft->has_size && listing->instructions.count > 1 &&
               vec_last(&listing->instructions)->address > draft->end - LONGEST_INSTRUCTION)
            listing->instructions.count--;
    }
}

static struct weight *weights_of_instruction(struct drafts *drafts, struct listing *listing,
                                             const struct frame *frame)
{
    uint32_t index = listing_find(listing, frame->address - frame->is_return);
    struct instruction *instruction = &listing->instructions.items[index == NO_ID ? 0 : index];
    if (!instruction->weights)
        instruction->weights = new_weights(drafts);
    return instruction->weights;
}

/* `of_frame` remembers the places that were added. */
static struct weight *weights_of_place(struct drafts *drafts, struct listing *listing,
                                       const struct frame *frame, struct weight **of_frame)
{
    struct weight **weights = &of_frame[frame - drafts->from.profile->frames.items];
    if (!*weights) {
        *weights = new_weights(drafts);
        vec_push(&listing->places,
                 (struct sampled_place){frame->address, frame->location, *weights});
    }
    return *weights;
}

static int compare_places(const void *left, const void *right)
{
    const struct sampled_place *a = left, *b = right;
    return ORDER(a->location, b->location);
}

static void weigh(struct drafts *drafts)
{
    struct profile *profile = drafts->from.profile;
    struct listing **of_function = xcalloc(profile->functions.count, sizeof(struct listing *));
    struct weight **of_frame = xcalloc(profile->frames.count, sizeof(struct weight *));
    vec_for_each (struct listing, listing, &drafts->listings->of_function)
        of_function[listing->function] = listing;

    vec_for_each (const struct bucket, bucket, &profile->buckets) {
        const struct frame *frame = listing_sampled_frame(profile, bucket);
        struct listing *listing = of_function[frame->function];
        if (!listing)
            continue;
        struct weight *part = listing->problem ? weights_of_place(drafts, listing, frame, of_frame)
                                               : weights_of_instruction(drafts, listing, frame);
        weight_add(&part[bucket->event], bucket->weight);
        weight_add(&listing->weights[bucket->event], bucket->weight);
    }
    vec_for_each (struct listing, listing, &drafts->listings->of_function)
        vec_sort(&listing->places, compare_places);
    free((void *)of_function);
    free((void *)of_frame);
}

void listings_init(struct listings *listings, struct listing_inputs from, const uint32_t *functions,
                   size_t count)
{
    *listings = (struct listings){0};
    struct drafts drafts = {listings, from, toolbox_create(from.settings), {0}};
    for (size_t i = 0; i < count; i++)
        vec_push(&listings->of_function,
                 (struct listing){.function = functions[i], .weights = new_weights(&drafts)});
    vec_for_each (struct listing, listing, &listings->of_function)
        begin_draft(&drafts, listing);
    vec_sort(&drafts.all, compare_drafts);

    survey(&drafts);
    drafts_disassemble(&drafts);
    trim_unsized(&drafts);
    drafts_label(&drafts);
    if (from.source_rules)
        drafts_find_source(&drafts);
    weigh(&drafts);

    vec_for_each (struct draft, draft, &drafts.all)
        vec_deinit(&draft->sampled);
    vec_deinit(&drafts.all);
    toolbox_destroy(drafts.toolbox);
}
