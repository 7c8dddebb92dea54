#include "report/command/command.h"

#include "common/memory.h"
#include "common/text.h"
#include "report/command/catalogue.h"
#include "report/host/overwrite.h"

/* What an option means depends on the view, so each is kept as typed until that is known. */
struct typed_option {
    char name[CLI_NAME_SIZE];
    const char *value;
};

struct parsed {
    VEC(struct cli_option) rows; /* The shared options, then those of every view. */
    struct cli all;              /* Of those. */
    VEC(struct typed_option) typed;
    cli_list operands;
};

static bool keep_typed(void *context, const char *value, const char *option)
{
    struct parsed *parsed = context;

    vec_push(&parsed->typed, (struct typed_option){.value = value});
    snprintf(vec_last(&parsed->typed)->name, CLI_NAME_SIZE, "%s", option);
    return true;
}

static bool is_shared(const struct cli_option *row)
{
    return row->offset < sizeof(struct options);
}

static void add_rows(struct parsed *parsed, const struct cli *cli)
{
    cli_for_each (row, cli)
        vec_push(&parsed->rows, *row);
}

/* `owner` is NULL, or a view with a command line of its own. Its letters then come first. */
static bool parse_words(struct parsed *parsed, char **arguments, const struct view *owner)
{
    parsed->rows.count = parsed->operands.count = 0;
    if (owner)
        add_rows(parsed, &owner->own);
    add_rows(parsed, &shared_options);
    catalogue_for_each (view)
        if (!view->own.first_operand_ends_options)
            add_rows(parsed, &view->own);

    parsed->all = (struct cli){parsed->rows.items, parsed->rows.count, owner != NULL, keep_typed};
    return cli_parse(&parsed->all, arguments, parsed, &parsed->operands);
}

/* If the first operand names a view with a command line of its own, takes the options before it and
 * moves past it. */
static const struct view *take_owner(struct parsed *parsed, char ***arguments)
{
    catalogue_for_each (view) {
        if (!view->own.first_operand_ends_options)
            continue;
        enum diag_level level = diag_set_level(DIAG_SILENT);
        bool named = parse_words(parsed, *arguments, view) && parsed->operands.count &&
                     strcmp(parsed->operands.items[0], view->name) == 0;
        diag_set_level(level);
        if (named) {
            while (*(*arguments)++ != parsed->operands.items[0])
                continue;
            return view;
        }
        parsed->typed.count = 0;
    }
    return NULL;
}

/* Sets what lies in struct options, which is enough to choose the view. */
static bool parse(struct parsed *parsed, char **arguments, struct command *command)
{
    struct options *options = command->options;

    command->view = take_owner(parsed, &arguments);
    if (!parse_words(parsed, arguments, command->view))
        return false;
    vec_for_each (const struct typed_option, typed, &parsed->typed) {
        const struct cli_option *row = cli_find(&parsed->all, typed->name);
        if (is_shared(row) && !row->set((char *)options + row->offset, typed->value, typed->name))
            return false;
    }
    return true;
}

static const struct view *find_view(const char *name)
{
    catalogue_for_each (view)
        if (!view->suffix && strcmp(view->name, name) == 0)
            return view;
    return NULL;
}

/* The caller frees them. */
static char *list_views(bool of_export)
{
    struct buffer names = {0};

    catalogue_for_each (view)
        if (of_export == (view->suffix != NULL))
            buffer_put_listed(&names, view->name);
    return buffer_text(&names);
}

/* Ahead of a file, a bare word that names none was meant as a view. */
static bool check_first_operand(const char *word)
{
    char *names = list_views(false);
    bool ok = strpbrk(word, "./\\-") || host_status(word, false).kind != HOST_MISSING ||
              fail("'%s' is neither a file nor a view; the views are %s", word, names);
    free(names);
    return ok;
}

static bool take_operands(struct command *command, const cli_list *operands)
{
    struct options *options = command->options;
    size_t from_standard_input = 0;

    if (command->view) {
        vec_for_each (const char *const, word, operands)
            vec_push(&options->command, *word);
        return true;
    }
    command->view = operands->count ? find_view(operands->items[0]) : NULL;
    if (!command->view && operands->count && operands->count + options->files.count > 1 &&
        !check_first_operand(operands->items[0]))
        return false;
    for (size_t i = command->view ? 1 : 0; i < operands->count; i++)
        vec_push(&options->files, operands->items[i]);
    options->files_were_given = options->files.count;
    if (!options->files_were_given)
        vec_push(&options->files, "perf.data");

    vec_for_each (const char *const, file, &options->files)
        from_standard_input += strcmp(*file, "-") == 0;
    return from_standard_input <= 1 || fail("standard input can be read only once");
}

static const struct view *find_export_format(const struct options *options)
{
    catalogue_for_each (view)
        if (view->suffix &&
            (options->format_name
                 ? strcmp(options->format_name, view->name) == 0
                 : options->output && text_ends_with(text_of(options->output), view->suffix)))
            return view;
    return &export_view;
}

static bool check_export_format(const struct view *view, const struct options *options)
{
    if (view != &export_view) {
        bool to_file = options->output && strcmp(options->output, "-") != 0;
        return !view->is_binary || to_file || !host_terminal_columns(stdout) ||
               fail("%s is a binary format and standard output is a terminal; add -o profile%s",
                    view->name, view->suffix);
    }
    char *names = list_views(true);
    bool ok = options->format_name
                  ? fail("export has no format '%s'; choose from %s", options->format_name, names)
                  : fail("export needs --format; choose from %s", names);
    free(names);
    return ok;
}

static bool choose_format(const struct view *view, struct options *options)
{
    char *offered = options_list_formats(view->formats);

    options->format =
        options->format_name ? options_find_format(options->format_name) : FORMAT_TEXT;
    bool ok = (options->format & view->formats) ||
              fail("%s has no format '%s'; it has %s, and `report export` has others", view->name,
                   options->format_name, offered);
    free(offered);
    return ok;
}

static const struct cli_option *find_own(const struct view *view, const char *option)
{
    const struct cli_option *row = cli_find(&view->own, option);
    return row || !view->extends ? row : find_own(view->extends, option);
}

static bool give_to_view(const struct command *command, const struct typed_option *typed)
{
    const struct view *view = command->view;
    const struct cli_option *own = find_own(view, typed->name);
    const struct cli_option *shared = cli_find(&shared_options, typed->name);

    if (own)
        return is_shared(own) ||
               own->set((char *)command->options + own->offset, typed->value, typed->name);
    /* A gate that was ignored would pass every build. */
    if (text_starts_with(text_of(typed->name), "--fail-"))
        return fail("%s belongs to diff: report diff BEFORE AFTER %s PERCENT", typed->name,
                    typed->name);
    if (!shared || !options_include(view->takes, shared))
        warn("%s%s ignores %s; its --help lists the options that it uses", view_prefix(view),
             view->name, typed->name);
    return true;
}

static bool was_typed(const struct parsed *parsed, const struct cli_option *row)
{
    vec_for_each (const struct typed_option, typed, &parsed->typed)
        if (cli_find(&parsed->all, typed->name)->offset == row->offset)
            return true;
    return false;
}

/* The file serves every view, so an option that this one does not use is no mistake. */
static bool apply_config(struct command *command, const struct parsed *parsed)
{
    const struct config *config = &command->config;

    vec_for_each (const struct config_entry, entry, &config->entries) {
        const struct cli_option *own = find_own(command->view, entry->option);
        const struct cli_option *row = own ? own : cli_find(&shared_options, entry->option);
        if (!row || (!own && !options_include(command->view->takes, row)) || was_typed(parsed, row))
            continue;
        if (entry->is_missing)
            warn("%s:%u: %s is not there; doing without", config->path, entry->line, entry->value);
        else if (!row->set((char *)command->options + row->offset, entry->value, entry->option))
            return false;
    }
    return true;
}

/* An ELF file, or an archive or compressed file that may hold one. No result starts like these. */
static bool holds_code(const char *path)
{
    static const char *const starts[] = {"\177ELF", "PK\3\4", "\3757zXZ", "\50\265\57\375"};
    struct span bytes;
    bool found = false;

    if (host_status(path, true).kind != HOST_REGULAR || !host_map(path, &bytes))
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        found |= text_starts_with(bytes, starts[i]);
    host_unmap(bytes);
    return found;
}

/* Refuses what can be told now. A file that turns up later is caught before it is replaced. */
static bool check_output(const struct options *options, const struct config *config,
                         const struct parsed *parsed)
{
    const char *path = options->output;

    if (!path || strcmp(path, "-") == 0)
        return true;
    if (holds_code(path))
        return fail("-o %s would replace a binary; choose another name", path);
    overwrite_plan(path);

    vec_for_each (const char *const, file, &options->files)
        if (overwrite_hits(*file))
            return fail("-o %s would replace the recording; choose another name", path);
    vec_for_each (const struct typed_option, typed, &parsed->typed) {
        const struct cli_option *row = cli_find(&parsed->all, typed->name);
        bool is_input = typed->value && row->offset != SHARED(output) &&
                        (strstr(row->value_name, "FILE") || strstr(row->value_name, "TOOL"));
        if (is_input && overwrite_hits(typed->value))
            return fail("-o %s would replace the file given to %s; choose another name", path,
                        typed->name);
    }
    if (config->path && overwrite_hits(config->path))
        return fail("-o %s would replace the settings; choose another name", path);
    return true;
}

static bool prepare_view(struct command *command, const struct parsed *parsed)
{
    const struct view *view = command->view = command->view ? command->view : catalogue[0];
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the catalogue is not empty. */
    struct options *options = xcalloc(1, MAX(view->options_size, sizeof *options));

    *options = *command->options;
    free(command->options);
    command->options = options;
    command->is_prepared = true;

    bool ok = (options->no_config || config_load(&command->config)) &&
              apply_config(command, parsed) &&
              (view->formats ? choose_format(view, options) : check_export_format(view, options));
    options->input.sysroot = options->symbols.sysroot;
    vec_for_each (const struct typed_option, typed, &parsed->typed)
        ok = ok && give_to_view(command, typed);
    /* An export has one event in view at a time, and one cluster is not the whole of the work. */
    options->filter.sums_clusters = view->suffix;
    return ok && (view->own.first_operand_ends_options ||
                  check_output(options, &command->config, parsed));
}

bool command_init(struct command *command, char **arguments)
{
    struct parsed parsed = {0};
    struct options *options = xcalloc(1, sizeof *options);

    *command = (struct command){.options = options};
    options->symbols.sysroot = host_environment("LNT_BINARY_CACHE_ROOT");
    options->percent_limit = -1;
    bool ok = parse(&parsed, arguments, command) && take_operands(command, &parsed.operands);
    if (command->view == &export_view)
        command->view = find_export_format(options);
    ok = ok && (options->help || options->version || prepare_view(command, &parsed));

    vec_deinit(&parsed.rows);
    vec_deinit(&parsed.typed);
    vec_deinit(&parsed.operands);
    return ok;
}

void command_deinit(struct command *command)
{
    if (command->is_prepared && command->view->release)
        command->view->release(command->options);
    if (command->is_prepared)
        cli_for_each (row, &command->view->own)
            if (row->set == cli_add_text)
                vec_deinit((cli_list *)((char *)command->options + row->offset));
    config_deinit(&command->config);
    vec_deinit(&command->options->files);
    vec_deinit(&command->options->command);
    vec_deinit(&command->options->symbols.binaries);
    vec_deinit(&command->options->source);
    filter_settings_deinit(&command->options->filter);
    free(command->options);
}
