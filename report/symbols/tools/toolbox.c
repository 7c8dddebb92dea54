#include "report/symbols/tools/toolbox.h"

#include "common/containers/key_set.h"
#include "common/diag.h"
#include "common/machine/table.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/host/device_paths.h"

static const struct {
    const char *gnu, *llvm;
} tool_names[] = {
    [TOOL_OBJDUMP] = {"objdump", "llvm-objdump"},
    [TOOL_ADDR2LINE] = {"addr2line", "llvm-addr2line"},
    [TOOL_ADDR2LINE_FOR_CPLUSPLUS] = {"addr2line", "llvm-addr2line"},
    [TOOL_DEMANGLER] = {"c++filt", "llvm-cxxfilt"},
};

struct toolbox {
    const char *told[COUNT_OF(tool_names)]; /* The command that the user gave, or NULL. */
    const char *objdump_origin;
    KEY_MAP(struct tool *) tools; /* By kind and machine; without words where none was found. */
};

struct toolbox *toolbox_create(const struct symbol_settings *settings)
{
    struct toolbox *toolbox = xcalloc(1, sizeof *toolbox);
    toolbox->told[TOOL_OBJDUMP] =
        settings->objdump ? settings->objdump : host_environment("CMAKE_OBJDUMP");
    toolbox->objdump_origin = settings->objdump ? "--objdump" : "CMAKE_OBJDUMP";
    toolbox->told[TOOL_ADDR2LINE] = settings->addr2line;
    toolbox->told[TOOL_ADDR2LINE_FOR_CPLUSPLUS] = settings->addr2line;
    return toolbox;
}

void toolbox_destroy(struct toolbox *toolbox)
{
    if (!toolbox)
        return;
    vec_for_each (struct tool *, tool, &toolbox->tools) {
        vec_free_all(&(*tool)->words);
        free(*tool);
    }
    key_map_deinit(&toolbox->tools);
    free(toolbox);
}

/* Frees `name`. */
static bool try_program(struct tool *tool, char *name)
{
    char *path = host_find_tool(name);
    free(name);
    if (path)
        vec_push(&tool->words, path);
    return path != NULL;
}

/* Blanks separate and quotes join, as in a shell. A backslash is itself, for Windows' sake. */
static char *take_command_word(struct span *command)
{
    struct buffer word = {0};
    while (command->size && !text_take_blanks(command)) {
        char c = (char)text_take(command, 1).data[0];
        if (c == '"' || c == '\'') {
            struct span quoted = text_take_until(command, c);
            buffer_put(&word, quoted.data, quoted.size);
        } else {
            buffer_put_u8(&word, (uint8_t)c);
        }
    }
    return buffer_text(&word);
}

/* `command` is a program whose path may hold spaces, or else a program and its arguments. */
static bool try_command(struct tool *tool, const char *command)
{
    if (try_program(tool, xstrdup(command)))
        return true;

    struct span rest = text_of(command);
    text_take_blanks(&rest);
    if (!try_program(tool, take_command_word(&rest)))
        return false;
    while (rest.size)
        vec_push(&tool->words, take_command_word(&rest));
    return true;
}

/* Whether a tool's name says that it is for other code. AArch64's binutils also know ARM. */
static bool is_for_other_machine(const char *path, uint16_t machine)
{
    const struct machine *target = machine_of_name(path_last_part(path));
    return target->elf_machine && target->elf_machine != machine &&
           target->elf_machine != machine_of_elf(machine)->wide_elf_machine;
}

/* A look through PATH, since each vendor has a triplet of its own, and Debian puts a version behind
 * the names of LLVM's tools. */
struct survey {
    enum tool_kind kind;
    uint16_t machine;
    bool llvm_only;
    unsigned long best_fitness;
    char *best_name;
};

/* A version of LLVM adds its number, so that the newest wins. */
enum { FIT_NOT, FIT_KINDRED, FIT_LLVM_VERSION, FIT_LLVM = 1000, FIT_CROSS };

static unsigned long fitness_of(const struct survey *survey, const char *name)
{
    struct span rest = text_of(name);
    if (text_ends_with(rest, ".exe"))
        rest.size -= strlen(".exe");

    if (text_take_prefix(&rest, tool_names[survey->kind].llvm)) {
        if (!rest.size)
            return FIT_LLVM;
        return text_take_prefix(&rest, "-")
                   ? FIT_LLVM_VERSION + strtoul((const char *)rest.data, NULL, 10)
                   : FIT_NOT;
    }
    if (survey->llvm_only || !text_ends_with(rest, tool_names[survey->kind].gnu))
        return FIT_NOT;
    const struct machine *target = machine_of_name(name);
    if (!target->elf_machine || is_for_other_machine(name, survey->machine))
        return FIT_NOT;
    return target->elf_machine == survey->machine ? FIT_CROSS : FIT_KINDRED;
}

static void consider(void *context, const char *name)
{
    struct survey *survey = context;
    unsigned long fitness = fitness_of(survey, name);
    if (fitness == FIT_NOT || fitness < survey->best_fitness ||
        (fitness == survey->best_fitness && strcmp(name, survey->best_name) >= 0))
        return;

    char *path = host_find_tool(name);
    if (path) {
        free(survey->best_name);
        survey->best_name = xstrdup(name);
        survey->best_fitness = fitness;
    }
    free(path);
}

static bool try_fittest(struct tool *tool, struct survey survey)
{
    host_list_tools(consider, &survey);
    return survey.best_name && try_program(tool, survey.best_name);
}

static bool try_usual_names(struct tool *tool, enum tool_kind kind, uint16_t machine)
{
    const char *gnu = tool_names[kind].gnu;

    const char *prefix = host_environment("CROSS_COMPILE");
    if (prefix && !is_for_other_machine(prefix, machine) &&
        try_program(tool, xformat("%s%s", prefix, gnu)))
        return true;

    /* Any GNU build reads the symbols and lines of any ELF file, if not its instructions. */
    return try_program(tool, xformat("%s%s", machine_of_elf(machine)->tool_prefix, gnu)) ||
           try_fittest(tool, (struct survey){.kind = kind, .machine = machine}) ||
           try_program(tool, xstrdup(gnu));
}

/* The tool of this kind that was installed together with an objdump. */
static bool try_sibling(struct tool *tool, enum tool_kind kind, const struct tool *objdump)
{
    const char *path = objdump->words.items[0], *name = path_last_part(path);
    const char *old = tool_names[TOOL_OBJDUMP].llvm, *new = tool_names[kind].llvm;
    if (!strstr(name, old)) {
        old = tool_names[TOOL_OBJDUMP].gnu;
        new = tool_names[kind].gnu;
    }
    const char *at = strstr(name, old);
    return at &&
           try_program(tool, xformat("%.*s%s%s", (int)(at - path), path, new, at + strlen(old)));
}

static void find_objdump(const struct toolbox *toolbox, struct tool *tool, uint16_t machine)
{
    const char *told = toolbox->told[TOOL_OBJDUMP];
    if (!told) {
        try_usual_names(tool, TOOL_OBJDUMP, machine);
        return;
    }

    /* One recording can mix machines, and the user can name only one tool. */
    struct tool usual = {0};
    if (try_command(tool, told) && is_for_other_machine(tool->words.items[0], machine) &&
        try_usual_names(&usual, TOOL_OBJDUMP, machine)) {
        vec_free_all(&tool->words);
        *tool = usual;
    }
}

/* An objdump that the user named need not be on PATH, and then its companions are not either. */
static bool try_beside_told_objdump(const struct toolbox *toolbox, struct tool *tool,
                                    enum tool_kind kind, uint16_t machine)
{
    if (!toolbox->told[TOOL_OBJDUMP])
        return false;
    struct tool objdump = {0};
    find_objdump(toolbox, &objdump, machine);
    bool found = objdump.words.count && try_sibling(tool, kind, &objdump);
    vec_free_all(&objdump.words);
    return found;
}

static void find_tool(const struct toolbox *toolbox, struct tool *tool, enum tool_kind kind,
                      uint16_t machine)
{
    if (kind == TOOL_OBJDUMP) {
        find_objdump(toolbox, tool, machine);
        return;
    }
    if (toolbox->told[kind]) {
        try_command(tool, toolbox->told[kind]);
        return;
    }
    if (kind == TOOL_ADDR2LINE_FOR_CPLUSPLUS &&
        try_fittest(tool, (struct survey){.kind = kind, .llvm_only = true}))
        return;
    if (!try_beside_told_objdump(toolbox, tool, kind, machine))
        try_usual_names(tool, kind, machine);
}

static struct tool *create_tool(const struct toolbox *toolbox, enum tool_kind kind,
                                uint16_t machine)
{
    struct tool *tool = xcalloc(1, sizeof *tool);
    find_tool(toolbox, tool, kind, machine);
    detail("%s for %s code: %s", tool_names[kind].gnu, machine_of_elf(machine)->name,
           tool->words.count ? tool->words.items[0] : "none found");
    return tool;
}

const struct tool *toolbox_find(struct toolbox *toolbox, enum tool_kind kind, uint16_t machine)
{
    const struct tool *tool =
        *key_map_at(&toolbox->tools, kind, machine, create_tool(toolbox, kind, machine));
    return tool->words.count ? tool : NULL;
}

bool toolbox_was_told(const struct toolbox *toolbox, enum tool_kind kind)
{
    return toolbox->told[kind] != NULL;
}

char *toolbox_remedy(enum tool_kind kind, uint16_t machine)
{
    return xformat("install %s or llvm, or name one with --%s",
                   machine_of_elf(machine)->tool_package, tool_names[kind].gnu);
}

char *toolbox_describe_absence(const struct toolbox *toolbox, enum tool_kind kind, uint16_t machine)
{
    if (toolbox->told[kind])
        return xformat("%s names '%s', which is no program that can be run; correct it or leave "
                       "it out",
                       kind == TOOL_OBJDUMP ? toolbox->objdump_origin : "--addr2line",
                       toolbox->told[kind]);

    char *remedy = toolbox_remedy(kind, machine);
    char *text = xformat("there is no %s for %s code on PATH; %s", tool_names[kind].gnu,
                         machine_of_elf(machine)->name, remedy);
    free(remedy);
    return text;
}
