#include "record/symbols/binaries.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/identity.h"
#include "common/memory.h"
#include "common/perf/extension.h"
#include "record/system/clock.h"
#include "record/system/machine.h"
#include "record/system/maps.h"

enum { FEW_BINARIES = 8, VDSO_SIZE_MAX = 1 << 20 };

/* Beside the path, what tells one version of a file from another. Zero if it cannot be read. */
struct version {
    uint64_t device, inode, size, modified;
};

/* Copying over a program that has ended truncates the file, and reading our mapping of it then
 * raises SIGBUS. Zeros take the place of the page, as they would in a damaged file. */
static void replace_lost_page(int number, siginfo_t *info, void *context)
{
    size_t page = machine_page_size();
    char *start = (char *)info->si_addr - (uintptr_t)info->si_addr % page;

    (void)context;
    if (info->si_code != BUS_ADRERR ||
        mmap(start, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
            MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void survive_truncation(void)
{
    struct sigaction action = {.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

static bool is_the_mapped_file(const struct stat *file, const struct map_record *map,
                               uint64_t mapped_at)
{
    /* A time in the future tells nothing: many devices boot into 1970. */
    uint64_t now = clock_read(CLOCK_REALTIME);
    uint64_t modified = time_of(file->st_mtim), changed = time_of(file->st_ctim);
    bool rewritten = modified > mapped_at && modified <= now;
    bool touched = changed > mapped_at && changed <= now;

    /* Under overlayfs the mapping can have another inode than the path. */
    return S_ISREG(file->st_mode) && !rewritten && (file->st_ino == map->inode || !touched);
}

/* The first way also reaches a deleted file, but needs root. The second reaches into a container.
 * The third is left when the process has ended. */
static bool find_file(const struct map_record *map, uint64_t mapped_at, char way[PATH_MAX],
                      struct stat *file)
{
    snprintf(way, PATH_MAX, "/proc/%d/map_files/%llx-%llx", map->pid,
             (unsigned long long)map->start, (unsigned long long)map->start + map->size);
    if (stat(way, file) == 0 && file->st_ino == map->inode && S_ISREG(file->st_mode))
        return true;
    snprintf(way, PATH_MAX, "/proc/%d/root%s", map->pid, map->path);
    if (stat(way, file) == 0 && is_the_mapped_file(file, map, mapped_at))
        return true;
    snprintf(way, PATH_MAX, "%s", map->path);
    return stat(way, file) == 0 && is_the_mapped_file(file, map, mapped_at);
}

bool binary_is_intact(const struct binary *binary)
{
    return binary->is_readable && identity_fits(&binary->identity, &binary->elf);
}

static void read_elf(struct binary *binary, struct span image)
{
    binary->is_readable = elf_init(&binary->elf, image);
    binary->build_id = elf_build_id(&binary->elf);
    binary->identity = identity_of(&binary->elf);
}

static void load_file(struct binary *binary, const char *way, const struct stat *file)
{
    int fd = open(way, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    size_t size = (size_t)MIN((uint64_t)file->st_size, SIZE_MAX);
    void *image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (image == MAP_FAILED)
        return;

    binary->mapping = (struct span){image, size};
    read_elf(binary, binary->mapping);
    /* Most of a whole system's binaries never get a sample, and need not stay resident. */
    if (binary->id >= FEW_BINARIES)
        madvise(image, size, MADV_DONTNEED);
}

/* The image is a whole file, which ends with its table of sections. */
static void copy_own_vdso(struct buffer *out)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

    if (header)
        buffer_put(out, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

static void copy_foreign_vdso(const struct map_record *map, struct buffer *out)
{
    char *path = xformat("/proc/%d/mem", map->pid);
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    free(path);
    if (fd < 0)
        return;
    size_t size = (size_t)MIN(map->size, VDSO_SIZE_MAX);
    if (pread(fd, buffer_extend(out, size), size, (off_t)map->start) != (ssize_t)size)
        out->size = 0;
    close(fd);
}

/* NULL if it is already there, and then `known` is set. */
static struct binary *add(struct binaries *binaries, const char *path, struct version version,
                          const struct binary **known)
{
    struct buffer key = {0};

    buffer_put(&key, &version, sizeof version);
    buffer_put_string(&key, path);
    uint32_t id = blob_set_intern(&binaries->identities, key.data, key.size);
    buffer_deinit(&key);

    struct binary *added = NULL;
    if (id == binaries->all.count) {
        added = xcalloc(1, sizeof *added);
        *added = (struct binary){.id = id, .path = xstrdup(path)};
        vec_push(&binaries->all, added);
    }
    *known = binaries->all.items[id];
    return added;
}

/* A kernel has one vDSO for 32-bit processes and one for 64-bit ones. */
static const struct binary *identify_vdso(struct binaries *binaries, const struct map_record *map,
                                          struct buffer *out)
{
    bool is_64 = map->start > UINT32_MAX;
    const struct binary *binary;
    struct binary *added = add(binaries, map->path, (struct version){.inode = is_64}, &binary);
    if (!added)
        return binary;

    if (is_64 == (sizeof(void *) == 8)) {
        copy_own_vdso(&added->copied);
        extension_put_parts(out, EXTENSION_VDSO, buffer_span(&added->copied));
    } else {
        copy_foreign_vdso(map, &added->copied);
    }
    read_elf(added, buffer_span(&added->copied));
    return binary;
}

static const struct binary *identify_file(struct binaries *binaries, const struct map_record *map,
                                          uint64_t mapped_at)
{
    char way[PATH_MAX];
    struct stat file;
    struct version version = {0};

    bool found = is_file_path(map->path) && find_file(map, mapped_at, way, &file);
    if (found)
        version = (struct version){file.st_dev, file.st_ino, (uint64_t)file.st_size,
                                   time_of(file.st_mtim)};
    const struct binary *binary;
    struct binary *added = add(binaries, map->path, version, &binary);
    if (added && found)
        load_file(added, way, &file);
    return binary;
}

static void announce(struct binaries *binaries, const struct binary *binary, struct buffer *out)
{
    uint32_t path = blob_set_intern_text(&binaries->paths, binary->path);

    if (path == binaries->announced.count)
        vec_push(&binaries->announced, NO_ID);
    if (binaries->announced.items[path] != binary->id)
        build_id_record_encode(
            &(struct build_id_record){.id = binary->build_id, .path = binary->path}, out);
    binaries->announced.items[path] = binary->id;
}

const struct binary *binaries_identify(struct binaries *binaries, const struct map_record *map,
                                       uint64_t mapped_at, struct buffer *out)
{
    if (binaries->all.count == 0)
        survive_truncation();

    const struct binary *binary = strcmp(map->path, "[vdso]") == 0
                                      ? identify_vdso(binaries, map, out)
                                      : identify_file(binaries, map, mapped_at);
    if (binary->build_id.size)
        announce(binaries, binary, out);
    return binary;
}

void binaries_deinit(struct binaries *binaries)
{
    vec_for_each (struct binary *, binary, &binaries->all) {
        if ((*binary)->mapping.data)
            munmap((void *)(*binary)->mapping.data, (*binary)->mapping.size);
        buffer_deinit(&(*binary)->copied);
        free((*binary)->path);
        free(*binary);
    }
    vec_deinit(&binaries->all);
    vec_deinit(&binaries->announced);
    blob_set_deinit(&binaries->identities);
    blob_set_deinit(&binaries->paths);
}
