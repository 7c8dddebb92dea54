#include "record/symbols/hits.h"

#include <pthread.h>

#include "common/containers/key_set.h"
#include "common/jit_map.h"
#include "common/memory.h"
#include "record/symbols/elf_functions.h"
#include "record/symbols/jit_map.h"
#include "record/symbols/listing.h"
#include "record/system/clock.h"

#define URGENT_AGE SECOND
/* Each time wakes the writer, so it grows with the binary's age. */
#define URGENT_INTERVAL (50 * MILLISECOND)

enum { PENDING_MAX = 32768, RECENT_BITS = 12, JIT_ROOM = 4 << 20 };

/* The new hits in one binary, in one module, or else in the kernel itself. */
struct hit_group {
    struct binary *binary;
    struct kernel_module *module;
    VEC(uint64_t) locations;
};

typedef KEY_MAP(struct hit_group) hit_groups; /* By the binary's id plus one, and the module. */

struct hits {
    const struct binaries *binaries;
    struct kernel_image *kernel;
    uintptr_t recent[1 << RECENT_BITS];
    /* When the newest binary or module came that has new hits: in this round, and since `urged_at`.
     */
    uint64_t newest_in_round, newest_urgent;
    uint64_t urged_at;

    pthread_mutex_t lock;
    hit_groups pending;
    size_t pending_count; /* Of their locations. */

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
    vec_for_each (struct hit_group, group, &hits->pending)
        vec_deinit(&group->locations);
    key_map_deinit(&hits->pending);
    pthread_mutex_destroy(&hits->lock);
    pthread_mutex_destroy(&hits->lookup_lock);
    free(hits);
}

static void catch_up(struct hits *hits);

static void add_pending(struct hits *hits, struct binary *binary, struct kernel_module *module,
                        uint64_t location)
{
    enum { LOCATIONS_AT_FIRST = 64 };
    hit_groups *pending = &hits->pending;

    pthread_mutex_lock(&hits->lock);
    struct hit_group *group = pending->count ? &pending->items[pending->latest] : NULL;
    if (!group || group->binary != binary || group->module != module || !group->locations.count)
        group = key_map_at(pending, binary ? binary->id + 1 : 0, (uintptr_t)module,
                           (struct hit_group){binary, module, {0}});
    vec_reserve(&group->locations, LOCATIONS_AT_FIRST);
    vec_push(&group->locations, location);
    bool is_long = ++hits->pending_count >= PENDING_MAX;
    pthread_mutex_unlock(&hits->lock);
    if (is_long)
        catch_up(hits);
}

static void add_new(struct hits *hits, const struct address_space *space, uint64_t address)
{
    if (!space) {
        struct kernel_module *module =
            kernel_image_has_own(hits->kernel, address)
                ? NULL
                : module_list_find(&hits->kernel->modules.loaded, address);
        hits->newest_in_round = MAX(hits->newest_in_round, module ? module->came_at : 0);
        add_pending(hits, NULL, module, address);
        return;
    }

    const struct mapping *mapping = address_space_find(space, address);
    struct binary *binary = mapping ? binaries_find(hits->binaries, mapping->object) : NULL;
    if (!binary || !(binary->is_readable || binary->pid))
        return;
    if (!binary->is_readable && !binary->jit_map)
        binary->jit_map = jit_map_create(binary->pid);
    hits->newest_in_round = MAX(hits->newest_in_round, binary->opened_at);
    add_pending(hits, binary, NULL,
                binary->is_readable ? mapping_file_offset(mapping, address) : address);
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

    for (size_t i = 0; i < walk->familiar; i++)
        if (UNLIKELY(is_new(hits, salt, walk->pcs[i] - !walk->exact[i])))
            add_new(hits, space, walk->pcs[i] - !walk->exact[i]);
}

static void store_kernel_symbols(struct hits *hits, const struct hit_group *group,
                                 struct buffer *out)
{
    const struct kernel_image *kernel = hits->kernel;
    struct kernel_module *module = group->module;
    size_t owner = module ? module->number + 1 : 0;
    char name[TABLE_NAME_SIZE];

    while (hits->looked_up_in_kernel.count <= owner)
        vec_push(&hits->looked_up_in_kernel, (address_ranges){0});
    struct listing listing = {
        {KERNEL_PATH, kernel->build_id}, &hits->looked_up_in_kernel.items[owner], .out = out};
    if (module)
        listing.binary = (struct extension_binary){module->path, module->build_id};
    vec_for_each (const uint64_t, address, &group->locations)
        if (kernel->anchor && !listing_knows(&listing, *address))
            listing_add_function(&listing, kernel_image_find(kernel, module, *address, name),
                                 module ? module->start : 0);
    listing_close(&listing);
}

static void add_jit_symbol(void *listing, const struct extension_symbol *symbol)
{
    listing_add(listing, symbol);
}

static int compare_locations(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* With no hits, it still finds the lines that have come for earlier ones. */
static void store_jit_symbols(struct hits *hits, struct hit_group group, struct buffer *out)
{
    char *path = xformat(JIT_MAP_PATH, group.binary->pid);
    struct listing listing = {.binary.path = path, .out = out};
    uint64_t *addresses = group.locations.items;
    size_t count = 0;

    vec_sort(&group.locations, compare_locations);
    vec_for_each (const uint64_t, address, &group.locations)
        if (!count || *address != addresses[count - 1])
            addresses[count++] = *address;
    jit_map_update(group.binary->jit_map, addresses, count, &hits->jit_room, add_jit_symbol,
                   &listing);
    listing_close(&listing);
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

static void store_elf_symbols(const struct hit_group *group, struct listing *listing)
{
    struct binary *binary = group->binary;

    listing->binary = (struct extension_binary){binary->path, binary->identity};
    vec_for_each (const uint64_t, offset, &group->locations) {
        uint64_t address;
        if (!elf_address_of_offset(&binary->elf, *offset, &address) ||
            listing_knows(listing, address))
            continue;
        if (!binary->functions)
            binary->functions = elf_functions_create(&binary->elf);
        listing_add_function(listing, elf_functions_find(binary->functions, address),
                             address - *offset);
    }
}

static void store_binary(const struct hits *hits, const struct hit_group *group, struct buffer *out)
{
    struct binary *binary = group->binary;
    struct listing listing = {.known = &binary->looked_up, .out = out};
    size_t before = out->size;

    if (binary->edition != hits->edition)
        binary->looked_up.count = 0;
    binary->edition = hits->edition;
    size_t known_before = binary->looked_up.count;
    store_elf_symbols(group, &listing);
    listing_close(&listing);

    /* What was read of a file that has been overwritten is void. It may yet be put back. */
    if (binary->looked_up.count > known_before && !binary_is_intact(binary)) {
        out->size = before;
        binary->looked_up.count = 0;
        forget_functions(binary);
    }
}

/* Empties the group. One that is empty already may be of a binary that is gone. */
static void store_group(struct hits *hits, struct hit_group *group, struct buffer *out)
{
    if (!group->locations.count)
        return;
    if (!group->binary) {
        store_kernel_symbols(hits, group, out);
    } else if (group->binary->is_readable) {
        store_binary(hits, group, out);
    } else {
        if (place_in_jit_code(hits, group->binary) == hits->jit_code.count)
            vec_push(&hits->jit_code, group->binary);
        store_jit_symbols(hits, *group, out);
    }
    vec_deinit(&group->locations);
}

static void store_pending(struct hits *hits, struct buffer *out)
{
    pthread_mutex_lock(&hits->lock);
    hit_groups batch = hits->pending;
    hits->pending = (hit_groups){0};
    hits->pending_count = 0;
    pthread_mutex_unlock(&hits->lock);

    vec_for_each (struct hit_group, group, &batch)
        store_group(hits, group, out);
    key_map_deinit(&batch);
}

/* The writer is stalled, so this thread must look them up, or they would pile up. */
static void catch_up(struct hits *hits)
{
    if (pthread_mutex_trylock(&hits->lookup_lock) != 0)
        return;
    store_pending(hits, &hits->ready);
    pthread_mutex_unlock(&hits->lookup_lock);
}

bool hits_end_round(struct hits *hits, uint64_t now)
{
    hits->kernel->modules.uevents_are_fresh = false;
    if (now - hits->newest_in_round < URGENT_AGE)
        hits->newest_urgent = MAX(hits->newest_urgent, hits->newest_in_round);
    hits->newest_in_round = 0;
    if (!hits->newest_urgent ||
        now - hits->urged_at < MAX(URGENT_INTERVAL, (now - hits->newest_urgent) / 4))
        return false;
    hits->newest_urgent = 0;
    hits->urged_at = now;
    return true;
}

bool hits_release(struct hits *hits, struct binary *binary)
{
    if (pthread_mutex_trylock(&hits->lookup_lock) != 0)
        return false;

    /* Only this thread adds to them, and the other takes them only under this lock. */
    struct hit_group *group = key_map_find(&hits->pending, binary->id + 1, 0);
    if (group) {
        hits->pending_count -= group->locations.count;
        store_group(hits, group, &hits->ready);
    }
    forget_functions(binary);

    size_t place = place_in_jit_code(hits, binary);
    if (place < hits->jit_code.count) {
        store_jit_symbols(hits, (struct hit_group){.binary = binary}, &hits->ready);
        hits->jit_code.items[place] = hits->jit_code.items[--hits->jit_code.count];
        jit_map_destroy(binary->jit_map, &hits->jit_room);
    }
    pthread_mutex_unlock(&hits->lookup_lock);
    return true;
}

void hits_store(struct hits *hits, struct buffer *out)
{
    pthread_mutex_lock(&hits->lookup_lock);
    buffer_put(out, hits->ready.data, hits->ready.size);
    buffer_deinit(&hits->ready);
    vec_for_each (struct binary *, binary, &hits->jit_code)
        store_jit_symbols(hits, (struct hit_group){.binary = *binary}, out);
    store_pending(hits, out);
    pthread_mutex_unlock(&hits->lookup_lock);
}

void hits_forget(struct hits *hits)
{
    pthread_mutex_lock(&hits->lookup_lock);
    hits->edition++;
    pthread_mutex_unlock(&hits->lookup_lock);
}
