#include "report/disassembly/source_file.h"

#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/host/host.h"

/* Frees `path`. */
static bool try_path(struct source_file *file, char *path)
{
    bool found = host_status(path, true).kind == HOST_REGULAR && host_map(path, &file->contents);
    detail("source %s %s", path, found ? "found" : "is not there");
    free(path);
    return found;
}

static bool is_folder(const char *path)
{
    return host_status(path, true).kind == HOST_DIRECTORY;
}

static bool try_folder(struct source_file *file, const char *path, const char *folder)
{
    for (const char *tail = path; *tail; tail += strcspn(tail, "/\\")) {
        tail += strspn(tail, "/\\");
        if (try_path(file, xformat("%s/%s", folder, tail)))
            return true;
    }
    return false;
}

static bool try_rule(struct source_file *file, const char *path, const char *rule)
{
    const char *equals = strchr(rule, '=');
    if (!equals || is_folder(rule))
        return try_folder(file, path, rule);

    size_t size = (size_t)(equals - rule);
    while (size && rule[size - 1] == '/')
        size--;
    bool fits = strncmp(path, rule, size) == 0 && (!size || strchr("/\\", path[size]));
    return fits && try_path(file, xformat("%s%s%s", equals + 1, size ? "" : "/", path + size));
}

bool source_file_init(struct source_file *file, const char *path, const cli_list *rules)
{
    *file = (struct source_file){0};
    for (size_t i = 0; i < rules->count && !file->by_rule; i++)
        file->by_rule = try_rule(file, path, rules->items[i]);
    bool found = file->by_rule || try_path(file, xstrdup(path));

    struct span text = file->contents;
    for (struct span line; text_take_line(&text, &line);)
        vec_push(&file->lines, line);
    return found;
}

void source_file_deinit(struct source_file *file)
{
    host_unmap(file->contents);
    vec_deinit(&file->lines);
}

bool source_rule_check(const char *rule)
{
    const char *equals = strchr(rule, '=');
    if (is_folder(rule) || (equals && host_status(equals + 1, true).kind != HOST_MISSING))
        return true;
    return fail("--source %s: %s is not a folder; give DIR, or OLD=NEW to change how paths start",
                rule, equals ? equals + 1 : "that");
}
