#include "record/symbols/hits.h"

#include <pthread.h>

#include "common/jit_map.h"
#include "common/memory.h"
#include "record/symbols/elf_functions.h"
#include "record/symbols/jit_map.h"
#include "record/symbols/listing.h"
#include "record/system/clock.h"

#define URGENT_AGE SECOND
#define URGENT_INTERVAL (50 * MILLISECOND) /* Each time wakes the writer. */

enum { PENDING_MAX = 32768, RECENT_BITS = 12, JIT_ROOM = 4 << 20 };

struct hit {
    struct binary *binary; /* NULL for the kernel and its modules. */
    struct kernel_module *module;
    uint64_t location;
};

typedef VEC(struct hit) hit_list;

struct hits {
    const struct binaries *binaries;
    struct kernel_image *kernel;
    uintptr_t recent[1 << RECENT_BITS];
    bool is_urgent;
    uint64_t next_urgent;

    pthread_mutex_t lock;
    hit_list pending;

    /* Over the rest, and each binary's `looked_up`. It is never held while the output waits. */
    pthread_mutex_t lookup_lock;
    VEC(address_ranges) looked_up_in_kernel; /* In itself, then in each module. */
    VEC(struct binary *) jit_code;           /* Those that have been hit. */
    size_t jit_room;
    uint32_t edition;
    struct buffer ready; /* Symbols that the sampler's thread has had to look up. */
};

static void forget_functions(struct binary *binary)
{
    elf_functions_destroy(binary->functions);
    binary->functions = NULL;
}

struct hits *hits_create(const struct binaries *binaries, struct kernel_image *kernel)
{
    struct hits *hits = xcalloc(1, sizeof *hits);

    hits->binaries = binaries;
    hits->kernel = kernel;
    hits->jit_room = JIT_ROOM;
    pthread_mutex_init(&hits->lock, NULL);
    pthread_mutex_init(&hits->lookup_lock, NULL);
    return hits;
}

void hits_destroy(struct hits *hits)
{
    if (!hits)
        return;
    vec_for_each (struct binary *, binary, &hits->binaries->all) {
        jit_map_destroy((*binary)->jit_map, &hits->jit_room);
        forget_functions(*binary);
    }
    vec_for_each (address_ranges, known, &hits->looked_up_in_kernel)
        vec_deinit(known);
    vec_deinit(&hits->looked_up_in_kernel);
    vec_deinit(&hits->jit_code);
    buffer_deinit(&hits->ready);
    vec_deinit(&hits->pending);
    pthread_mutex_destroy(&hits->lock);
    pthread_mutex_destroy(&hits->lookup_lock);
    free(hits);
}

static void catch_up(struct hits *hits);

static void add_new(struct hits *hits, const struct address_space *space, uint64_t address)
{
    struct hit hit = {.location = address};

    if (space) {
        const struct mapping *mapping = address_space_find(space, address);
        if (!mapping)
            return;
        hit.binary = binaries_find(hits->binaries, mapping->object);
        if (!hit.binary || !(hit.binary->is_readable || hit.binary->pid))
            return;
        if (hit.binary->is_readable)
            hit.location = mapping_file_offset(mapping, address);
        else if (!hit.binary->jit_map)
            hit.binary->jit_map = jit_map_create(hit.binary->pid);
        hits->is_urgent |= hit.binary->used_at - hit.binary->opened_at < URGENT_AGE;
    } else if (!kernel_image_has_own(hits->kernel, address)) {
        hit.module = module_list_find(&hits->kernel->modules.loaded, address);
        hits->is_urgent |= hit.module && clock_now() - hit.module->came_at < URGENT_AGE;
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

void hits_add_in_kernel(struct hits *hits, uint64_t address, uint64_t time, const struct attr *attr,
                        struct buffer *out)
{
    if (UNLIKELY(!kernel_image_has_own(hits->kernel, address)) &&
        kernel_image_follow(hits->kernel, address, time, attr, out))
        memset(hits->recent, 0, sizeof hits->recent);
    hits_add(hits, NULL, address);
}

void hits_add_walk(struct hits *hits, const struct address_space *space, const struct walk *walk)
{
    uintptr_t salt = salt_of(space);

    for (size_t i = 0, depth = walk->depth; i < depth; i++)
        if (UNLIKELY(is_new(hits, salt, walk->pcs[i] - !walk->exact[i])))
            add_new(hits, space, walk->pcs[i] - !walk->exact[i]);
}

static void store_kernel_symbols(struct hits *hits, const struct hit *first, size_t count,
                                 struct buffer *out)
{
    const struct kernel_image *kernel = hits->kernel;
    struct kernel_module *module = first->module;
    size_t owner = module ? module->number + 1 : 0;
    char name[TABLE_NAME_SIZE];

    while (hits->looked_up_in_kernel.count <= owner)
        vec_push(&hits->looked_up_in_kernel, (address_ranges){0});
    struct listing listing = {
        {KERNEL_PATH, kernel->build_id}, &hits->looked_up_in_kernel.items[owner], .out = out};
    if (module)
        listing.binary = (struct extension_binary){module->path, module->build_id};
    for (const struct hit *hit = first; hit < first + count && kernel->anchor; hit++)
        if (!listing_knows(&listing, hit->location))
            listing_add_function(&listing, kernel_image_find(kernel, module, hit->location, name),
                                 module ? module->start : 0);
    listing_close(&listing);
}

static void add_jit_symbol(void *listing, const struct extension_symbol *symbol)
{
    listing_add(listing, symbol);
}

/* With no hits, it still finds the lines that have come for earlier ones. */
static void store_jit_symbols(struct hits *hits, const struct binary *binary,
                              const struct hit *first, size_t count, struct buffer *out)
{
    char *path = xformat(JIT_MAP_PATH, binary->pid);
    struct listing listing = {.binary.path = path, .out = out};
    VEC(uint64_t) addresses = {0};

    for (size_t i = 0; i < count; i++)
        if (!i || first[i].location != first[i - 1].location)
            vec_push(&addresses, first[i].location);
    jit_map_update(binary->jit_map, addresses.items, addresses.count, &hits->jit_room,
                   add_jit_symbol, &listing);
    listing_close(&listing);
    vec_deinit(&addresses);
    free(path);
}

/* The count if it is not there. */
static size_t place_in_jit_code(const struct hits *hits, const struct binary *binary)
{
    size_t place = 0;

    while (place < hits->jit_code.count && hits->jit_code.items[place] != binary)
        place++;
    return place;
}

static void store_elf_symbols(struct binary *binary, const struct hit *hits, size_t count,
                              struct listing *listing)
{
    listing->binary = (struct extension_binary){binary->path, binary->identity};
    for (const struct hit *hit = hits; hit < hits + count; hit++) {
        uint64_t address;
        if (!elf_address_of_offset(&binary->elf, hit->location, &address) ||
            listing_knows(listing, address))
            continue;
        if (!binary->functions)
            binary->functions = elf_functions_create(&binary->elf);
        listing_add_function(listing, elf_functions_find(binary->functions, address),
                             address - hit->location);
    }
}

static int compare_hits(const void *left, const void *right)
{
    const struct hit *a = left, *b = right;

    if (a->module != b->module)
        return ORDER(a->module ? a->module->number + 1 : 0, b->module ? b->module->number + 1 : 0);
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
    size_t known_before = binary->looked_up.count;
    store_elf_symbols(binary, first, count, &listing);
    listing_close(&listing);

    /* What was read of a file that has been overwritten is void. It may yet be put back. */
    if (binary->looked_up.count > known_before && !binary_is_intact(binary)) {
        out->size = before;
        binary->looked_up.count = 0;
        forget_functions(binary);
    }
}

/* Frees the batch. */
static void store_batch(struct hits *hits, hit_list *batch, struct buffer *out)
{
    vec_sort(batch, compare_hits);
    for (size_t start = 0, end = 0; start < batch->count; start = end) {
        const struct hit *first = &batch->items[start];
        while (end < batch->count && batch->items[end].binary == first->binary &&
               batch->items[end].module == first->module)
            end++;

        if (!first->binary) {
            store_kernel_symbols(hits, first, end - start, out);
        } else if (first->binary->is_readable) {
            store_binary(hits, first, end - start, out);
        } else {
            if (place_in_jit_code(hits, first->binary) == hits->jit_code.count)
                vec_push(&hits->jit_code, first->binary);
            store_jit_symbols(hits, first->binary, first, end - start, out);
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

bool hits_end_round(struct hits *hits)
{
    hits->kernel->modules.uevents_are_fresh = false;
    if (!hits->is_urgent || clock_now() < hits->next_urgent)
        return false;
    hits->is_urgent = false;
    hits->next_urgent = clock_now() + URGENT_INTERVAL;
    return true;
}

bool hits_release(struct hits *hits, struct binary *binary)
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
    forget_functions(binary);

    size_t place = place_in_jit_code(hits, binary);
    if (place < hits->jit_code.count) {
        store_jit_symbols(hits, binary, NULL, 0, &hits->ready);
        hits->jit_code.items[place] = hits->jit_code.items[--hits->jit_code.count];
        jit_map_destroy(binary->jit_map, &hits->jit_room);
    }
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
    vec_for_each (struct binary *, binary, &hits->jit_code)
        store_jit_symbols(hits, *binary, NULL, 0, out);
    store_batch(hits, &batch, out);
    pthread_mutex_unlock(&hits->lookup_lock);
}

void hits_forget(struct hits *hits)
{
    pthread_mutex_lock(&hits->lookup_lock);
    hits->edition++;
    pthread_mutex_unlock(&hits->lookup_lock);
}
