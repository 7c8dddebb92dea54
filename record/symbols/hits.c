#include "record/symbols/hits.h"

#include <pthread.h>

#include "common/containers/sorted.h"
#include "common/memory.h"
#include "common/perf/extension.h"
#include "record/symbols/elf_functions.h"
#include "record/system/clock.h"

#define URGENT_AGE SECOND

enum { PENDING_MAX = 32768 };
enum { RECENT_BITS = 12, LIST_SIZE_GOAL = 16384, STORED_NAME_MAX = 32768 };

struct hit {
    struct binary *binary; /* NULL for the kernel. */
    uint64_t location;
};

typedef VEC(struct hit) hit_list;

struct hits {
    const struct binaries *binaries;
    const struct kernel_image *kernel;
    uintptr_t recent[1 << RECENT_BITS];
    bool is_urgent;

    pthread_mutex_t lock;
    hit_list pending;

    /* Over the rest, and each binary's `looked_up`. It is never held while the output waits. */
    pthread_mutex_t lookup_lock;
    address_ranges looked_up_in_kernel;
    uint32_t edition;
    struct buffer ready; /* Symbols that the sampler's thread has had to look up. */
};

/* One binary's SYMBOLS records, being written. */
struct listing {
    struct extension_binary binary;
    address_ranges *known; /* In order. They never overlap. */
    struct buffer *out;
    bool is_open;
    size_t start;
};

struct hits *hits_create(const struct binaries *binaries, const struct kernel_image *kernel)
{
    struct hits *hits = xcalloc(1, sizeof *hits);

    hits->binaries = binaries;
    hits->kernel = kernel;
    pthread_mutex_init(&hits->lock, NULL);
    pthread_mutex_init(&hits->lookup_lock, NULL);
    return hits;
}

void hits_destroy(struct hits *hits)
{
    if (!hits)
        return;
    vec_deinit(&hits->looked_up_in_kernel);
    buffer_deinit(&hits->ready);
    vec_deinit(&hits->pending);
    pthread_mutex_destroy(&hits->lock);
    pthread_mutex_destroy(&hits->lookup_lock);
    free(hits);
}

static void catch_up(struct hits *hits);

static void add_new(struct hits *hits, const struct address_space *space, uint64_t address)
{
    struct hit hit = {NULL, address};

    if (space) {
        const struct mapping *mapping = address_space_find(space, address);
        if (!mapping)
            return;
        hit.binary = binaries_find(hits->binaries, mapping->object);
        hit.location = mapping_file_offset(mapping, address);
        if (!hit.binary || !hit.binary->is_readable)
            return;
        hits->is_urgent |= hit.binary->used_at - hit.binary->opened_at < URGENT_AGE;
    }
    pthread_mutex_lock(&hits->lock);
    vec_push(&hits->pending, hit);
    bool is_long = hits->pending.count >= PENDING_MAX;
    pthread_mutex_unlock(&hits->lock);
    if (is_long)
        catch_up(hits);
}

/* An address means the same in all spaces of one version. */
static uintptr_t salt_of(const struct address_space *space)
{
    return space ? (uintptr_t)(space->version * UINT64_C(0x9e3779b97f4a7c15)) : 0;
}

static inline bool is_new(struct hits *hits, uintptr_t salt, uint64_t address)
{
    uintptr_t key = (uintptr_t)address ^ salt;
    uintptr_t *slot = &hits->recent[(uint32_t)key * 0x9e3779b1U >> (32 - RECENT_BITS)];

    if (LIKELY(*slot == key))
        return false;
    *slot = key;
    return true;
}

void hits_add(struct hits *hits, const struct address_space *space, uint64_t address)
{
    if (is_new(hits, salt_of(space), address))
        add_new(hits, space, address);
}

void hits_add_walk(struct hits *hits, const struct address_space *space, const struct walk *walk)
{
    uintptr_t salt = salt_of(space);

    for (size_t i = 0, depth = walk->depth; i < depth; i++)
        if (UNLIKELY(is_new(hits, salt, walk->pcs[i] - !walk->exact[i])))
            add_new(hits, space, walk->pcs[i] - !walk->exact[i]);
}

static bool is_known(const address_ranges *known, uint64_t location)
{
    size_t place = sorted_count_up_to(known, end, location);
    return place < known->count && known->items[place].start <= location;
}

static void close_list(struct listing *listing)
{
    if (listing->is_open)
        extension_end_list(listing->out, listing->start);
    listing->is_open = false;
}

/* `bias` is what a location lacks to be an address. */
static void store_function(struct listing *listing, struct function function, uint64_t bias)
{
    address_ranges *known = listing->known;
    size_t place = sorted_count_up_to(known, end, function.start);
    if (place < known->count && known->items[place].start < function.end)
        return;
    vec_reserve(known, known->count + 1);
    memmove(known->items + place + 1, known->items + place,
            (known->count++ - place) * sizeof *known->items);
    known->items[place] = (struct address_range){function.start, function.end};

    if (!function.name || strnlen(function.name, STORED_NAME_MAX) == STORED_NAME_MAX)
        return;
    if (!listing->is_open) {
        listing->start = extension_begin(listing->out, EXTENSION_SYMBOLS);
        extension_put_binary(listing->out, &listing->binary);
        listing->is_open = true;
    }
    extension_put_symbol(listing->out,
                         &(struct extension_symbol){function.name, function.start - bias,
                                                    function.end - function.start, function.start});
    if (listing->out->size - listing->start > LIST_SIZE_GOAL)
        close_list(listing);
}

static void store_kernel_symbols(const struct kernel_image *kernel, const struct hit *hits,
                                 size_t count, struct listing *listing)
{
    char name[TABLE_NAME_SIZE];

    listing->binary = (struct extension_binary){KERNEL_PATH, kernel->build_id};
    for (size_t i = 0; i < count && kernel->anchor; i++)
        if (!is_known(listing->known, hits[i].location))
            store_function(listing, kernel_image_find(kernel, hits[i].location, name), 0);
}

static void store_elf_symbols(struct binary *binary, const struct hit *hits, size_t count,
                              struct listing *listing)
{
    VEC(uint64_t) addresses = {0}, biases = {0};

    for (size_t i = 0; i < count; i++) {
        uint64_t address;
        if (elf_address_of_offset(&binary->elf, hits[i].location, &address) &&
            !is_known(listing->known, address) &&
            (!addresses.count || address > *vec_last(&addresses))) {
            vec_push(&addresses, address);
            vec_push(&biases, address - hits[i].location);
        }
    }
    if (addresses.count && binary_is_intact(binary)) {
        struct function *functions = xcalloc(addresses.count, sizeof *functions);
        elf_functions_find(&binary->elf, addresses.items, addresses.count, functions);
        listing->binary = (struct extension_binary){binary->path, binary->identity};
        for (size_t i = 0; i < addresses.count; i++)
            store_function(listing, functions[i], biases.items[i]);
        free(functions);
    }
    vec_deinit(&addresses);
    vec_deinit(&biases);
}

static int compare_hits(const void *left, const void *right)
{
    const struct hit *a = left, *b = right;

    if (a->binary == b->binary)
        return ORDER(a->location, b->location);
    return ORDER(a->binary ? a->binary->id + 1 : 0, b->binary ? b->binary->id + 1 : 0);
}

static void store_binary(const struct hits *hits, const struct hit *first, size_t count,
                         struct buffer *out)
{
    struct binary *binary = first->binary;
    struct listing listing = {.known = &binary->looked_up, .out = out};
    size_t before = out->size;

    if (binary->edition != hits->edition)
        binary->looked_up.count = 0;
    binary->edition = hits->edition;
    store_elf_symbols(binary, first, count, &listing);
    close_list(&listing);
    if (out->size > before && !binary_is_intact(binary)) /* It was overwritten meanwhile. */
        out->size = before;
}

/* Frees the batch. */
static void store_batch(struct hits *hits, hit_list *batch, struct buffer *out)
{
    vec_sort(batch, compare_hits);
    for (size_t start = 0, end = 0; start < batch->count; start = end) {
        const struct hit *first = &batch->items[start];
        while (end < batch->count && batch->items[end].binary == first->binary)
            end++;

        if (first->binary) {
            store_binary(hits, first, end - start, out);
        } else {
            struct listing listing = {.known = &hits->looked_up_in_kernel, .out = out};
            store_kernel_symbols(hits->kernel, first, end - start, &listing);
            close_list(&listing);
        }
    }
    vec_deinit(batch);
}

/* The writer is stalled, so this thread must look them up, or they would pile up. */
static void catch_up(struct hits *hits)
{
    if (pthread_mutex_trylock(&hits->lookup_lock) != 0)
        return;
    store_batch(hits, &hits->pending, &hits->ready);
    pthread_mutex_unlock(&hits->lookup_lock);
}

bool hits_are_urgent(struct hits *hits)
{
    bool is_urgent = hits->is_urgent;

    hits->is_urgent = false;
    return is_urgent;
}

bool hits_release(struct hits *hits, const struct binary *binary)
{
    if (pthread_mutex_trylock(&hits->lookup_lock) != 0)
        return false;

    /* Only this thread adds to them, and the other takes them only under this lock. */
    hit_list batch = {0};
    size_t kept = 0;
    vec_for_each (const struct hit, hit, &hits->pending) {
        if (hit->binary == binary)
            vec_push(&batch, *hit);
        else
            hits->pending.items[kept++] = *hit;
    }
    hits->pending.count = kept;
    store_batch(hits, &batch, &hits->ready);
    pthread_mutex_unlock(&hits->lookup_lock);
    return true;
}

void hits_store(struct hits *hits, struct buffer *out)
{
    pthread_mutex_lock(&hits->lookup_lock);
    pthread_mutex_lock(&hits->lock);
    hit_list batch = hits->pending;
    hits->pending = (hit_list){0};
    pthread_mutex_unlock(&hits->lock);

    buffer_put(out, hits->ready.data, hits->ready.size);
    buffer_deinit(&hits->ready);
    store_batch(hits, &batch, out);
    pthread_mutex_unlock(&hits->lookup_lock);
}

void hits_forget(struct hits *hits)
{
    pthread_mutex_lock(&hits->lookup_lock);
    hits->edition++;
    pthread_mutex_unlock(&hits->lookup_lock);
}
