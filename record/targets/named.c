#include "record/targets/named.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "common/diag.h"
#include "record/system/files.h"
#include "record/targets/processes.h"

enum { COMM_LENGTH = 15, MOST_LISTED = 8 };

/* A name with a slash is a whole path. */
static bool path_has_name(const char *path, const char *name)
{
    const char *slash = strchr(name, '/') ? NULL : strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, name) == 0;
}

static bool program_has_name(int32_t pid, const char *name)
{
    char link[32], path[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    return readlink(link, path, sizeof path - 1) > 0 && path_has_name(path, name);
}

/* The kernel cuts the name that it keeps, so a long one must also be the command's, or that of the
 * script that the command runs. */
static bool has_name(int32_t pid, const char *name)
{
    struct buffer line = {0};
    char *comm = file_text("/proc/%d/comm", pid);
    bool found = comm && strcmp(comm, name) == 0;
    bool may_be_cut = comm && strlen(comm) == COMM_LENGTH && strncmp(comm, name, COMM_LENGTH) == 0;

    if (!found && file_read(&line, "/proc/%d/cmdline", pid)) {
        const char *words = buffer_text(&line);
        for (size_t at = 0; at < line.size && (at == 0 || may_be_cut); at += strlen(words + at) + 1)
            found |= path_has_name(words + at, name);
    }
    buffer_deinit(&line);
    free(comm);
    return found || program_has_name(pid, name);
}

static void list_process(struct buffer *list, size_t index, int32_t pid)
{
    char *comm = file_text("/proc/%d/comm", pid);

    if (index < MOST_LISTED)
        buffer_format(list, "%s%d (%s)", index ? ", " : "", pid, comm ? comm : "gone");
    else if (index == MOST_LISTED)
        buffer_format(list, " and more");
    free(comm);
}

static bool add_named(id_list *pids, const id_list *all, const char *name)
{
    struct buffer list = {0};
    size_t count = 0;

    vec_for_each (const int32_t, pid, all) {
        if (*pid != getpid() && has_name(*pid, name) && process_is_alive(*pid)) {
            vec_push(pids, *pid);
            list_process(&list, count++, *pid);
        }
    }
    if (count)
        note("-p %s is %s", name, buffer_text(&list));
    buffer_deinit(&list);
    return count || fail("there is no process named '%s'; ps lists those that run", name);
}

static bool contains(const id_list *ids, int32_t id)
{
    vec_for_each (const int32_t, other, ids)
        if (*other == id)
            return true;
    return false;
}

bool named_resolve(struct options *options)
{
    if (!options->pids.count && !options->process_names.count)
        return true;

    id_list all = processes_all();
    bool ok = true;
    vec_for_each (char *const, name, &options->process_names)
        ok = ok && add_named(&options->pids, &all, *name);

    /* Now, since they may be gone by the time that it matters. */
    size_t count = 0;
    vec_for_each (const int32_t, pid, &all)
        if (*pid != getpid() && contains(&options->pids, process_parent(*pid)) &&
            !contains(&options->pids, *pid))
            list_process(&options->unwatched_children, count++, *pid);
    vec_deinit(&all);
    return ok;
}
