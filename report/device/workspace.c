#include "report/device/workspace.h"

#include <errno.h>
#include <zlib.h>

#include "common/containers/blob_set.h"
#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/device/transfer.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

/* Links to folders are followed, so they could go round for ever. */
enum { DEEPEST_FOLDER = 32 };

struct move {
    struct link *link;
    const struct cargo *cargo;
    struct span program;
    char *program_place;    /* Within a home. */
    const char *home;       /* The one being tried. */
    struct buffer refusals; /* Why the homes so far would not do. */
    bool is_hopeless;       /* The fault is this machine's, and has been told. */
};

/* A folder on its way to the device. */
struct folder {
    struct move *move;
    const char *path, *place;
    unsigned depth;
    bool ok;
};

static bool refuse(struct move *move, const char *action, const char *object)
{
    buffer_format(&move->refusals, "%scannot %s %s in %s: %s", move->refusals.size ? "; " : "",
                  action, object, move->home, link_cause(move->link));
    link_call(move->link, WORD_LIST("discard"));
    return false;
}

static bool send(struct move *move, struct span bytes, const char *place, const char *name)
{
    detail("sending %s to %s", name, move->home);
    return transfer_to_device(move->link, bytes, place) || refuse(move, "write", name);
}

static bool push(struct move *move, const char *path, const char *place, unsigned depth);

static bool is_left_out(const struct cargo *cargo, struct host_file_status file)
{
    for (const char *const *path = cargo->left_out; *path; path++)
        if (host_is_same_file(file, host_status(*path, true)))
            return true;
    return false;
}

static void push_entry(void *context, const char *name)
{
    struct folder *folder = context;
    char *path = xformat("%s/%s", folder->path, name);
    char *place = xformat("%s/%s", folder->place, name);
    struct host_file_status status = host_status(path, true);

    if (is_left_out(folder->move->cargo, status))
        detail("not pushing %s, which this run writes", path);
    else if (status.kind == HOST_REGULAR || status.kind == HOST_DIRECTORY)
        folder->ok = folder->ok && push(folder->move, path, place, folder->depth + 1);
    else
        warn("not pushing %s, which leads to no file or folder", path);
    free(path);
    free(place);
}

static bool push(struct move *move, const char *path, const char *place, unsigned depth)
{
    struct span bytes;

    if (depth < DEEPEST_FOLDER && host_status(path, true).kind == HOST_DIRECTORY) {
        struct folder folder = {move, path, place, depth, true};
        if (!link_call(move->link, WORD_LIST("make_folder", place)))
            return refuse(move, "make", path);
        if (host_list_directory(path, push_entry, &folder))
            return folder.ok;
    } else if (host_map(path, &bytes)) {
        bool sent = send(move, bytes, place, path);
        host_unmap(bytes);
        return sent;
    }
    move->is_hopeless = true;
    return fail("cannot push %s: %s", path, strerror(errno));
}

/* As with rsync, the contents of DIR/ or DIR/. go without their folder. */
static bool push_operand(struct move *move, const char *path)
{
    const char *name = path_last_part(path);
    char *place = xformat("./%s", strcmp(name, "..") == 0 ? "." : name);
    bool ok = push(move, path, place, 0);

    free(place);
    return ok;
}

static bool install_program(struct move *move, const char *place)
{
    if (link_call(move->link, WORD_LIST(place, "--version")))
        return true;
    link_call(move->link, WORD_LIST("forget_programs"));
    if (!send(move, move->program, place, move->cargo->program_name))
        return false;
    if (link_call(move->link, WORD_LIST(place, "--version")))
        return true;
    refuse(move, "run", move->cargo->program_name);
    link_call(move->link, WORD_LIST("forget_programs"));
    return false;
}

/* After a push they are out of date, and no later run may return to them. */
static void leave_other_files(struct move *move, const char *other)
{
    const char *reason = move->refusals.size ? buffer_text(&move->refusals) : "both hold files";

    warn("working in %s, without the files in %s (%s)", move->home, other, reason);
    if (move->cargo->files->count && link_call(move->link, WORD_LIST("homes_that", "set_aside")) &&
        link_output(move->link)[0])
        note("those are now in work.old there; push again any that you need");
}

static char *try_home(struct move *move)
{
    const struct cargo *cargo = move->cargo;

    if (!link_call(move->link, WORD_LIST("enter_home", move->home))) {
        refuse(move, "make", "a folder");
        return NULL;
    }
    const char *others = link_output(move->link);
    char *other = xstrndup(others, strcspn(others, "\n"));
    char *place = xformat("%s/%s", move->home, move->program_place);
    bool ok = install_program(move, place) &&
              (!cargo->input.size || send(move, cargo->input, WORKSPACE_INPUT, "standard input"));
    vec_for_each (const char *const, file, cargo->files)
        ok = ok && push_operand(move, *file);
    if (ok && other[0])
        leave_other_files(move, other);
    else if (ok && move->refusals.size)
        warn("working in %s (%s)", move->home, buffer_text(&move->refusals));
    free(other);
    if (ok)
        return place;
    free(place);
    return NULL;
}

static char *try_homes(struct move *move)
{
    struct blob_set homes = {0};
    char *place = NULL;

    link_call(move->link, WORD_LIST("list_homes", move->program_place));
    for (struct span list = text_of(link_output(move->link)), line; text_take_line(&list, &line);)
        blob_set_intern(&homes, line.data, line.size);
    vec_for_each (const struct span, home, &homes.blobs) {
        if (place || move->is_hopeless || !link_is_up(move->link))
            break;
        char *path = xstrndup((const char *)home->data, home->size);
        move->home = path;
        place = try_home(move);
        free(path);
    }
    blob_set_deinit(&homes);
    return place;
}

char *workspace_prepare(struct link *link, const struct cargo *cargo)
{
    struct move move = {.link = link, .cargo = cargo};

    if (!host_map(cargo->program, &move.program)) {
        (void)fail("cannot read %s: %s", cargo->program, strerror(errno));
        return NULL;
    }
    move.program_place = xformat(
        "program-%08lx/%s", crc32_z(0, move.program.data, move.program.size), cargo->program_name);
    char *place = try_homes(&move);
    if (!place && !move.is_hopeless && link_is_up(link))
        (void)fail("%s has no folder to work in (%s); make room, or mount a tmpfs on /tmp",
                   link_name(link), buffer_text(&move.refusals));
    buffer_deinit(&move.refusals);
    free(move.program_place);
    host_unmap(move.program);
    return place;
}
