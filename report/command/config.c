#include "report/command/config.h"

#include <errno.h>

#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/host/device_paths.h"
#include "report/host/host.h"

#define FILE_NAME "thumbprof.conf"

enum { LARGEST_FILE = 1 << 20 };

static const struct key {
    const char *option;
    enum { A_NAME, A_PATH, A_PATH_OR_MAPPING, A_PROGRAM } kind;
} keys[] = {
    {"--device", A_NAME},      {"--sysroot", A_PATH},
    {"--binaries", A_PATH},    {"--source", A_PATH_OR_MAPPING},
    {"--kallsyms", A_PATH},    {"--vmlinux", A_PATH},
    {"--objdump", A_PROGRAM},  {"--addr2line", A_PROGRAM},
    {"--recorder", A_PROGRAM},
};

static const char *name_of(const struct key *key)
{
    return key->option + strlen("--");
}

static bool is_blank(uint8_t c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static struct span trimmed(struct span text)
{
    text_take_blanks(&text);
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

/* Within a word or within quotes, a # is part of the value. */
static struct span without_comment(struct span line)
{
    bool quoted = false;

    for (size_t i = 0; i < line.size; i++) {
        quoted ^= line.data[i] == '"';
        if (line.data[i] == '#' && !quoted && (i == 0 || is_blank(line.data[i - 1])))
            return text_take(&line, i);
    }
    return line;
}

static struct span without_quotes(struct span value)
{
    bool quoted = value.size >= 2 && (value.data[0] == '"' || value.data[0] == '\'') &&
                  value.data[value.size - 1] == value.data[0];
    return quoted ? (struct span){value.data + 1, value.size - 2} : value;
}

/* A checkout serves Windows and Linux alike, so `\` separates on both. */
static char *resolve(const struct config *config, struct span value)
{
    const char *home = host_environment("HOME");
    char *path = xstrndup((const char *)value.data, value.size);

    for (char *at = path; (at = strchr(at, '\\'));)
        *at = '/';
    if (host_is_absolute(path))
        return path;
    char *folder = path_folder(config->path);
    char *whole = home && text_starts_with(value, "~/") ? xformat("%s%s", home, path + 1)
                                                        : xformat("%s/%s", folder, path);
    free(folder);
    free(path);
    return whole;
}

static void add_entry(struct config *config, const struct key *key, struct span value,
                      unsigned line)
{
    struct config_entry entry = {.option = key->option, .line = line};

    if (key->kind == A_NAME) {
        entry.value = xstrndup((const char *)value.data, value.size);
    } else {
        size_t equals = text_find(value, '=');
        bool maps = key->kind == A_PATH_OR_MAPPING && equals < value.size;
        struct span old = text_take(&value, maps ? equals + 1 : 0);
        char *path = resolve(config, value);
        entry.value = xformat("%.*s%s", (int)old.size, (const char *)old.data, path);
        entry.is_missing = host_status(path, true).kind == HOST_MISSING;
        free(path);
    }
    vec_push(&config->entries, entry);
}

static bool refuse_key(const struct config *config, unsigned line, struct span name)
{
    struct buffer known = {0};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].kind != A_PROGRAM)
            buffer_put_listed(&known, name_of(&keys[i]));
    (void)fail("%s:%u: unknown key '%.*s' on line %u; the keys are %s", config->path, line,
               (int)name.size, (const char *)name.data, line, buffer_text(&known));
    buffer_deinit(&known);
    return false;
}

static bool parse_line(struct config *config, struct span text, unsigned line)
{
    if (text_find(text, '\0') < text.size)
        return fail("%s:%u: this is not text; save the file as UTF-8", config->path, line);
    if (text_find(text, '=') == text.size)
        return fail("%s:%u: expected `option = value`, not '%.*s'", config->path, line,
                    (int)text.size, (const char *)text.data);

    struct span name = trimmed(text_take_until(&text, '=')), value = without_quotes(trimmed(text));
    const struct key *key = keys;
    while (key < keys + COUNT_OF(keys) && !text_equals(name, name_of(key)))
        key++;
    if (key == keys + COUNT_OF(keys))
        return refuse_key(config, line, name);
    if (key->kind == A_PROGRAM)
        return fail("%s:%u: %s names a program, which a file that may come with a checkout cannot "
                    "choose; give %s on the command line",
                    config->path, line, name_of(key), key->option);
    if (!value.size)
        return fail("%s:%u: %s needs a value", config->path, line, name_of(key));
    add_entry(config, key, value, line);
    return true;
}

bool config_parse(struct config *config, struct span text)
{
    struct span line;

    text_take_prefix(&text, "\xef\xbb\xbf"); /* Notepad's byte order mark. */
    for (unsigned number = 1; text_take_line(&text, &line); number++) {
        line = trimmed(line);
        if (text_find(line, '\r') < line.size)
            return fail("%s:%u: a line ends in CR alone; save the file with LF or CR LF",
                        config->path, number);
        line = trimmed(without_comment(line));
        if (line.size && !parse_line(config, line, number))
            return false;
    }
    return true;
}

static char *find_file(void)
{
    char *folder = host_current_directory(), *path = NULL;

    for (char *end = folder ? strchr(folder, '\0') : NULL; end; end = strrchr(folder, '/')) {
        *end = '\0';
        path = xformat("%s/" FILE_NAME, folder);
        if (host_status(path, true).kind == HOST_REGULAR)
            break;
        free(path);
        path = NULL;
    }
    free(folder);
    return path;
}

bool config_load(struct config *config)
{
    struct span text;

    config->path = find_file();
    if (!config->path)
        return true;
    if (!host_map(config->path, &text))
        return fail("cannot read %s: %s; --no-config does without it", config->path,
                    strerror(errno));
    bool ok = text.size <= LARGEST_FILE
                  ? config_parse(config, text)
                  : fail("%s is larger than 1 MB; --no-config does without it", config->path);
    host_unmap(text);
    return ok;
}

void config_deinit(struct config *config)
{
    vec_for_each (struct config_entry, entry, &config->entries)
        free(entry->value);
    vec_deinit(&config->entries);
    free(config->path);
}
