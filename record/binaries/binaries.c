#include "record/binaries/binaries.h"

#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "common/machine/table.h"
#include "common/memory.h"
#include "common/perf/extension.h"
#include "common/process/mapping_path.h"
#include "common/zip.h"
#include "record/binaries/memory_image.h"
#include "record/system/clock.h"
#include "record/system/machine.h"
#include "record/system/maps.h"

#define LOOK_INTERVAL_MAX (250 * MILLISECOND)

enum { FEW_BINARIES = 8, VDSO_SIZE_MAX = 1 << 20 };
/* Copies take at most this, and this share of a small device. */
enum { COPIES_MAX = 16 << 20, COPIES_SHARE = 32 };

/* One mapping on its way to a binary. */
struct inquiry {
    struct binaries *binaries;
    const struct map_record *map;
    struct binary *found;
};

void binaries_init(struct binaries *binaries)
{
    *binaries = (struct binaries){
        .started_at = clock_read(CLOCK_REALTIME),
        .copies_max = (size_t)MIN(machine_memory() / COPIES_SHARE, COPIES_MAX),
    };
}

static uint32_t hash_of_id(uint32_t id)
{
    return id * 0x9e3779b1U >> 8;
}

static void enter(struct binaries *binaries, size_t place)
{
    const struct binary *binary = binaries->all.items[place];

    hash_index_add(&binaries->by_id, hash_of_id(binary->id), place);
    hash_index_add(&binaries->by_path, hash_bytes(binary->path, binary->file_path_size), place);
}

static void leave(struct binaries *binaries, size_t place)
{
    const struct binary *binary = binaries->all.items[place];

    hash_index_remove(&binaries->by_id, hash_of_id(binary->id), (uint32_t)place);
    hash_index_remove(&binaries->by_path, hash_bytes(binary->path, binary->file_path_size),
                      (uint32_t)place);
}

static size_t memory_of(const struct image *image)
{
    return image->fd < 0 ? image->pages.size : 0;
}

struct binary *binaries_find(const struct binaries *binaries, uint32_t id)
{
    struct hash_probe probe = hash_index_probe(&binaries->by_id, hash_of_id(id));

    while (hash_index_next(&binaries->by_id, &probe))
        if (binaries->all.items[probe.id]->id == id)
            return binaries->all.items[probe.id];
    return NULL;
}

void binaries_drop(struct binaries *binaries, size_t place)
{
    struct binary *binary = binaries->all.items[place];
    size_t last = binaries->all.count - 1;

    leave(binaries, place);
    if (place != last) {
        leave(binaries, last);
        binaries->all.items[place] = binaries->all.items[last];
        enter(binaries, place);
    }
    binaries->all.count = last;
    binaries->copied -= memory_of(&binary->image);
    image_deinit(&binary->image);
    vec_deinit(&binary->looked_up);
    free(binary->path);
    free(binary);
}

void binaries_deinit(struct binaries *binaries)
{
    while (binaries->all.count)
        binaries_drop(binaries, binaries->all.count - 1);
    vec_deinit(&binaries->all);
    hash_index_deinit(&binaries->by_id);
    hash_index_deinit(&binaries->by_path);
}

bool binary_is_intact(struct binary *binary)
{
    if (!binary->is_readable || image_is_unchanged(&binary->image))
        return binary->is_readable;

    /* Deleting, renaming or touching it changes its times too. */
    struct stat now;
    if (fstat(binary->image.fd, &now) != 0 || now.st_size != binary->image.file.st_size)
        return false;
    uint32_t change = hash_pair(time_of(now.st_ctim), 0);
    if (binary->intact_at == change)
        return true;
    bool is_settled = stamp_is_settled(now.st_ctim);
    struct build_id identity = identity_of(&binary->elf);
    if (!build_id_equal(&identity, &binary->identity))
        return false;
    if (is_settled)
        binary->intact_at = change;
    return true;
}

/* A short-lived program is the kind that is overwritten, so the older a binary, the less often. */
static bool was_lately_intact(struct binary *binary)
{
    uint64_t now = clock_now();

    if (now < binary->next_look)
        return true;
    if (!binary_is_intact(binary))
        return false;
    binary->next_look = now + MIN((now - binary->opened_at) / 8, LOOK_INTERVAL_MAX);
    return true;
}

const struct elf *binaries_intact_elf(const struct binaries *binaries, uint32_t id)
{
    struct binary *binary = binaries_find(binaries, id);

    if (!binary || (binary->intact_before_round <= binaries->round && !was_lately_intact(binary)))
        return NULL;
    binary->intact_before_round = binaries->round + 1;
    return &binary->elf;
}

bool binary_holds_file_of(const struct binary *binary, const struct map_record *map)
{
    return binary->image.fd >= 0 && mapped_file_has_inode(map, &binary->image.file) &&
           map->offset - binary->offset_in_archive < binary->image.bytes.size;
}

/* Those of the mapping's path, one at each call. */
static struct binary *next_namesake(const struct inquiry *inquiry, struct hash_probe *probe)
{
    const struct binaries *binaries = inquiry->binaries;
    const char *path = inquiry->map->path;

    while (hash_index_next(&binaries->by_path, probe)) {
        struct binary *binary = binaries->all.items[probe->id];
        if (binary->file_path_size == strlen(path) && !memcmp(binary->path, path, strlen(path)))
            return binary;
    }
    return NULL;
}

static struct hash_probe namesakes(const struct inquiry *inquiry)
{
    const char *path = inquiry->map->path;
    return hash_index_probe(&inquiry->binaries->by_path, hash_bytes(path, strlen(path)));
}

static struct binary *add(struct binaries *binaries, struct binary draft)
{
    struct binary *binary = xmalloc(sizeof *binary);

    *binary = draft;
    binary->id = binaries->next_id++;
    binary->opened_at = binary->used_at = clock_now();
    binary->is_readable = elf_init(&binary->elf, binary->image.bytes);
    binaries->saw_thumb |=
        (binary->elf.entry & machine_of_elf(binary->elf.machine)->thumb_bit) != 0;
    binaries->copied += memory_of(&binary->image);
    vec_push(&binaries->all, binary);
    enter(binaries, binaries->all.count - 1);
    return binary;
}

static struct binary draft_of(const struct map_record *map, struct image image)
{
    return (struct binary){
        .path = xstrdup(map->path), .file_path_size = strlen(map->path), .image = image};
}

static struct binary *without_bytes(struct inquiry *inquiry, struct build_id identity)
{
    struct hash_probe probe = namesakes(inquiry);
    int32_t pid = path_is_anonymous(inquiry->map->path) ? inquiry->map->pid : 0;

    for (struct binary *known; (known = next_namesake(inquiry, &probe));)
        if (!known->is_readable && known->pid == pid && build_id_equal(&known->identity, &identity))
            return known;
    struct binary draft = draft_of(inquiry->map, (struct image){.fd = -1});
    draft.identity = identity;
    draft.pid = pid;
    return add(inquiry->binaries, draft);
}

/* Android's loader maps a library straight from its package. */
static void narrow_to_member(struct binary *draft, uint64_t offset)
{
    struct span archive = draft->image.bytes;
    struct zip_member member;
    if (!zip_recognize(archive) || !zip_find_mapped(archive, offset, &member))
        return;

    char *path = xformat("%s" ZIP_SEPARATOR "%.*s", draft->path,
                         (int)MIN(member.name.size, PATH_MAX), (const char *)member.name.data);
    struct span bytes = zip_packed_bytes(archive, &member);
    free(draft->path);
    draft->path = path;
    if (bytes.data) {
        draft->offset_in_archive = (uint64_t)(bytes.data - archive.data);
        image_narrow(&draft->image, bytes);
    }
}

static size_t room_for_copy(const struct binaries *binaries)
{
    return binaries->copies_max - MIN(binaries->copied, binaries->copies_max);
}

/* A file that was written while we record is likely to be deleted or overwritten soon, and is still
 * in memory. A copy of it keeps no disk space, and outlasts both. */
static void keep_bytes(const struct binaries *binaries, struct image *image)
{
    if (image->fd < 0)
        return;
    if (stamp_may_follow(image->file.st_ctim, binaries->started_at) &&
        image->bytes.size <= room_for_copy(binaries))
        image_detach(image);
    /* Most of a whole system's binaries never get a sample, and need not stay resident. */
    if (image->fd >= 0 && binaries->all.count >= FEW_BINARIES)
        madvise((void *)image->pages.data, image->pages.size, MADV_DONTNEED);
}

/* One that the draft would only repeat. It must not keep an older file open for the new one's sake.
 */
static struct binary *find_twin(const struct inquiry *inquiry, const struct binary *draft)
{
    struct hash_probe probe = namesakes(inquiry);

    for (struct binary *known; (known = next_namesake(inquiry, &probe));)
        if (build_id_equal(&known->identity, &draft->identity) && known->is_readable &&
            known->offset_in_archive == draft->offset_in_archive &&
            known->image.bytes.size == draft->image.bytes.size &&
            (known->image.fd < 0 || known->image.file.st_ino == draft->image.file.st_ino) &&
            binary_is_intact(known))
            return known;
    return NULL;
}

/* Takes over the draft. Returns whether it is the mapping's binary. */
static bool adopt(struct inquiry *inquiry, struct binary draft, bool is_whole)
{
    const struct build_id *wanted = &inquiry->map->build_id;
    struct elf elf;

    if (elf_init(&elf, draft.image.bytes))
        draft.identity = is_whole ? identity_of(&elf) : elf_build_id(&elf);
    if (draft.identity.size && (!wanted->size || build_id_equal(wanted, &draft.identity))) {
        inquiry->found =
            is_whole ? find_twin(inquiry, &draft) : without_bytes(inquiry, draft.identity);
        if (!inquiry->found) {
            keep_bytes(inquiry->binaries, &draft.image);
            inquiry->found = add(inquiry->binaries, draft);
            return true;
        }
    }
    image_deinit(&draft.image);
    free(draft.path);
    return inquiry->found;
}

static bool take_file(void *context, const char *way, const struct stat *file)
{
    struct inquiry *inquiry = context;
    const struct map_record *map = inquiry->map;
    struct hash_probe probe = namesakes(inquiry);
    struct image image;

    for (struct binary *known; !map->build_id.size && (known = next_namesake(inquiry, &probe));)
        if (image_is_of(&known->image, file) &&
            map->offset - known->offset_in_archive < known->image.bytes.size) {
            inquiry->found = known;
            return true;
        }
    if (!image_open(&image, way, file))
        return false;

    struct binary draft = draft_of(map, image);
    narrow_to_member(&draft, map->offset);
    /* No other way would make an ELF file of it. */
    if (!adopt(inquiry, draft, true) && !map->build_id.size)
        inquiry->found = without_bytes(inquiry, identity_lacking(IDENTITY_UNCHECKED));
    return inquiry->found;
}

static bool take_memory(void *context, const struct map_record *first)
{
    struct inquiry *inquiry = context;
    struct image image;
    bool is_whole;

    return memory_image_read(&image, first, room_for_copy(inquiry->binaries), &is_whole) &&
           adopt(inquiry, draft_of(inquiry->map, image), is_whole);
}

/* This needs no way to the file, so it also serves a process that has ended. */
static struct binary *recognize(const struct inquiry *inquiry)
{
    const struct map_record *map = inquiry->map;
    struct hash_probe probe = namesakes(inquiry);

    for (struct binary *known; (known = next_namesake(inquiry, &probe));)
        if ((map->build_id.size ? build_id_equal(&map->build_id, &known->identity)
                                : binary_holds_file_of(known, map)) &&
            known->is_readable && image_is_unchanged(&known->image))
            return known;
    return NULL;
}

static struct binary *identify_file(struct inquiry *inquiry, const struct sighting *sighting)
{
    struct binary *known = recognize(inquiry);
    if (known)
        return known;

    enum file_search outcome =
        mapped_file_find(sighting, &(struct file_taker){take_file, take_memory, inquiry});
    if (outcome == FILE_TAKEN)
        return inquiry->found;
    if (inquiry->map->build_id.size)
        return without_bytes(inquiry, inquiry->map->build_id);
    return without_bytes(
        inquiry, identity_lacking(outcome == FILE_GONE ? IDENTITY_UNKNOWN : IDENTITY_UNCHECKED));
}

/* The image is a whole file, which ends with its table of sections. */
static struct span own_vdso(void)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

    return (struct span){(const uint8_t *)header,
                         header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize
                                : 0};
}

/* A kernel has one vDSO for 32-bit processes and one for 64-bit ones. */
static struct binary *identify_vdso(struct inquiry *inquiry, struct buffer *out)
{
    const struct map_record *map = inquiry->map;
    bool is_64 = map->start > UINT32_MAX;
    struct binary **vdso = &inquiry->binaries->vdsos[is_64];
    if (*vdso)
        return *vdso;

    struct image image = {.fd = -1};
    if (is_64 == (sizeof(void *) == 8)) {
        image.bytes = own_vdso();
        extension_put_parts(out, EXTENSION_VDSO, image.bytes);
    } else {
        size_t size = (size_t)MIN(map->size, VDSO_SIZE_MAX);
        uint8_t *bytes = image_allocate(&image, size);
        if (!bytes || !maps_copy_memory(map->tid, map->start, bytes, size)) {
            image_deinit(&image);
            return without_bytes(inquiry, (struct build_id){0});
        }
    }
    *vdso = add(inquiry->binaries, draft_of(map, image));
    (*vdso)->identity = elf_build_id(&(*vdso)->elf);
    return *vdso;
}

struct binary *binaries_identify(struct binaries *binaries, const struct sighting *sighting,
                                 struct buffer *out)
{
    struct inquiry inquiry = {binaries, sighting->map, NULL};

    if (strcmp(sighting->map->path, "[vdso]") == 0)
        return identify_vdso(&inquiry, out);
    return is_file_path(sighting->map->path) ? identify_file(&inquiry, sighting)
                                             : without_bytes(&inquiry, (struct build_id){0});
}
