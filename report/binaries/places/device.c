/* The device itself, while `report run` is still connected to it. */
#include <errno.h>
#include <inttypes.h>

#include "common/containers/blob_set.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/binaries/places/places.h"
#include "report/device/transfer.h"
#include "report/host/host.h"

enum { MOST_NAMESAKES = 8 };

struct fetch {
    struct search *search;
    struct harvest *harvest;
    const char *member; /* "" or, within an archive, "!/lib/libfoo.so". */
    char *objection;    /* To the first file that was tried. */
};

static bool object(struct fetch *fetch, const char *objection)
{
    if (!fetch->objection)
        fetch->objection = xstrdup(objection);
    return false;
}

static bool download(struct fetch *fetch, const char *remote, const char *local)
{
    FILE *file = local ? host_open(local, "w") : NULL;

    if (!file)
        return object(fetch, strerror(errno));
    bool received = transfer_from_device(fetch->harvest->link, remote, STORE_SIZE, file);
    bool written = !ferror(file);
    if (fclose(file) != 0 || !written)
        return object(fetch, "there is no room for a temporary copy");
    return received || object(fetch, link_cause(fetch->harvest->link));
}

static bool try_remote(struct fetch *fetch, const char *remote)
{
    char *local = host_write_temporary(text_of(""));

    if (local)
        vec_push(&fetch->search->shared->temporaries, local);
    if (!download(fetch, remote, local))
        return false;
    char *path = xformat("%s%s", local, fetch->member);
    bool fits = search_try_file(fetch->search, path, BY_ID_ALONE);
    free(path);
    if (!fits)
        return object(fetch, "another file has taken its place");
    fetch->harvest->bytes += host_status(local, true).size;
    return true;
}

/* Only root may open map_files, which also leads to a file that has been deleted. */
static bool try_through_process(struct fetch *fetch, struct span line, const char *path)
{
    struct span pid = text_take_until(&line, ' ');
    uint64_t start, end;

    if (!text_take_hex(&line, &start) || !text_take_prefix(&line, "-") ||
        !text_take_hex(&line, &end))
        return false;
    char *process = xformat("/proc/%.*s", (int)pid.size, (const char *)pid.data);
    char *mapped = xformat("%s/map_files/%" PRIx64 "-%" PRIx64, process, start, end);
    char *in_root = xformat("%s/root%s", process, path);
    bool found = try_remote(fetch, mapped) || try_remote(fetch, in_root);
    free(process);
    free(mapped);
    free(in_root);
    return found;
}

/* A process that is still running may have it in a container, or after an upgrade. */
static bool try_processes(struct fetch *fetch, const char *path)
{
    struct link *link = fetch->harvest->link;
    struct blob_set inodes = {0};
    bool found = false;

    if (!link_call(link, WORD_LIST("find_mapped", path)))
        return false;
    char *list = xstrdup(link_output(link));
    for (struct span rest = text_of(list), line;
         !found && inodes.blobs.count < MOST_NAMESAKES && text_take_line(&rest, &line);) {
        struct span inode = text_take_until(&line, ' ');
        size_t known = inodes.blobs.count;
        if (blob_set_intern(&inodes, inode.data, inode.size) == known)
            found = try_through_process(fetch, line, path);
    }
    blob_set_deinit(&inodes);
    free(list);
    return found;
}

void look_on_device(struct search *search)
{
    struct harvest *harvest = search->shared->settings->harvest;

    if (!harvest || !harvest->link || !link_is_up(harvest->link) || search->files.code ||
        search->path[0] != '/' || !identity_is_known(&search->id))
        return;

    const char *member = strstr(search->path, "!/");
    struct fetch fetch = {search, harvest, .member = member ? member : ""};
    char *path = xstrndup(search->path, strlen(search->path) - strlen(fetch.member));
    if (try_remote(&fetch, path) || try_processes(&fetch, path)) {
        buffer_put_listed(&harvest->fetched, search->binary->name);
    } else if (link_is_up(harvest->link)) {
        buffer_put_listed(&harvest->missed, search->path);
        buffer_format(&harvest->missed, " (%s)", fetch.objection);
    }
    free(fetch.objection);
    free(path);
}
