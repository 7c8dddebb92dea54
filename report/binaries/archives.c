#include "report/binaries/archives.h"

#include "common/memory.h"
#include "common/process/mapping_path.h"
#include "common/zip.h"
#include "report/host/host.h"

static char *resolve_in(struct span archive, struct map_record *map)
{
    struct zip_member member;
    struct elf elf;
    if (!zip_find_mapped(archive, map->offset, &member) ||
        !elf_init(&elf, zip_packed_bytes(archive, &member)))
        return NULL;

    char *path = xformat("%s" ZIP_SEPARATOR "%.*s", map->path, (int)member.name.size,
                         (const char *)member.name.data);
    map->path = path;
    map->offset -= (uint64_t)(elf.image.data - archive.data);
    map->build_id = elf_build_id(&elf);
    return path;
}

char *archive_resolve_map(struct locator *locator, const struct recording_info *recording,
                          struct map_record *map)
{
    if (map->build_id.size || !path_names_archive(map->path))
        return NULL;
    /* Stored symbols count from the start of the archive. */
    const struct recorded_binary *recorded = recording_info_binary(recording, map->path, NULL);
    char *local = recorded && recorded->symbols.count
                      ? NULL
                      : locator_find_archive(locator, recording, map->path);
    char *path = NULL;
    struct span archive;

    if (local && host_map(local, &archive)) {
        path = resolve_in(archive, map);
        host_unmap(archive);
    }
    free(local);
    return path;
}
