#include "record/symbols/kernel_image.h"

#include <stdio.h>
#include <unistd.h>

#include "common/containers/arena.h"
#include "common/memory.h"
#include "common/perf/task_records.h"
#include "common/text.h"
#include "record/system/files.h"

/* With no _etext, the last function is taken to be this long. */
enum { LAST_FUNCTION_SIZE = 4096 };

struct listed_symbol {
    uint64_t address;
    const char *name;
    bool is_global, in_module;
};

/* The kernel lists its own symbols by address, but not those of modules. */
struct unsorted_symbols {
    VEC(struct listed_symbol) all;
    struct arena names;
};

/* c0101000 T name[\t[module]]. False for data, and for labels that only mark code. */
static bool parse_function(char *line, struct listed_symbol *symbol)
{
    struct span rest = text_of(line);

    if (!text_take_hex(&rest, &symbol->address) || rest.size < 4 || !strchr("tTwW", rest.data[1]))
        return false;
    symbol->is_global = text_take(&rest, 3).data[1] == 'T';

    char *name = line + (rest.data - (const uint8_t *)line);
    size_t length = text_find(rest, '\t');
    symbol->name = name;
    symbol->in_module = length < rest.size;
    name[MIN(length, rest.size - 1)] = '\0';
    return name[0] != '$' && name[0] != '.' && strncmp(name, "__pfx_", 6) != 0;
}

static void add_own_function(struct kernel_image *kernel, const struct listed_symbol *symbol)
{
    bool is_text = strcmp(symbol->name, "_text") == 0;

    if (is_text || (!kernel->anchor && strcmp(symbol->name, "_stext") == 0)) {
        kernel->anchor = is_text ? "_text" : "_stext";
        kernel->start = symbol->address;
    }
    kernel->end = symbol->address + LAST_FUNCTION_SIZE;
    name_table_add(&kernel->functions, symbol->address, symbol->name, symbol->is_global);
}

static int compare_symbols(const void *a, const void *b)
{
    return ORDER(((const struct listed_symbol *)a)->address,
                 ((const struct listed_symbol *)b)->address);
}

static void read_functions(struct kernel_image *kernel, FILE *list)
{
    struct unsorted_symbols others = {0};
    char line[2 * TABLE_NAME_SIZE];

    for (struct listed_symbol symbol; fgets(line, sizeof line, list);) {
        if (!parse_function(line, &symbol))
            continue;
        if (symbol.address == 0)
            break; /* They are hidden, so all the rest are zero too. */
        if (symbol.in_module) {
            symbol.name = arena_copy(&others.names, symbol.name, strlen(symbol.name));
            vec_push(&others.all, symbol);
        } else if (symbol.address >= kernel->functions.last_address) {
            add_own_function(kernel, &symbol);
        }
    }
    vec_sort(&others.all, compare_symbols);
    vec_for_each (struct listed_symbol, symbol, &others.all)
        name_table_add(&kernel->module_functions, symbol->address, symbol->name, symbol->is_global);
    vec_deinit(&others.all);
    arena_deinit(&others.names);
}

static int compare_modules(const void *a, const void *b)
{
    return ORDER(((const struct kernel_module *)a)->start,
                 ((const struct kernel_module *)b)->start);
}

/* name 16384 1 users, Live 0xbf000000 */
static void read_modules(struct kernel_image *kernel)
{
    char *text = file_text("/proc/modules");

    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;
        uint64_t start = address ? strtoull(address, NULL, 16) : 0;
        if (start)
            vec_push(&kernel->modules, (struct kernel_module){xstrdup(name), start,
                                                              start + strtoull(line, NULL, 10)});
    }
    free(text);

    /* The size includes data, which newer kernels put elsewhere. */
    struct kernel_module *modules = kernel->modules.items;
    vec_sort(&kernel->modules, compare_modules);
    for (size_t i = 1; i < kernel->modules.count; i++)
        modules[i - 1].end = MIN(modules[i - 1].end, modules[i].start);
}

/* Takes the path over. */
static struct build_id read_build_id(char *path)
{
    struct buffer notes = {0};

    file_read(&notes, "%s", path);
    struct build_id id = build_id_in_notes(buffer_span(&notes), false);
    buffer_deinit(&notes);
    free(path);
    return id;
}

void kernel_image_load(struct kernel_image *kernel)
{
    kernel->build_id = read_build_id(xstrdup("/sys/kernel/notes"));
    read_modules(kernel);

    FILE *list = fopen("/proc/kallsyms", "re");
    if (list) {
        read_functions(kernel, list);
        fclose(list);
    }
}

void kernel_image_deinit(struct kernel_image *kernel)
{
    vec_for_each (struct kernel_module, module, &kernel->modules)
        free(module->name);
    vec_deinit(&kernel->modules);
    name_table_deinit(&kernel->functions);
    name_table_deinit(&kernel->module_functions);
}

static void describe_part(const char *path, struct build_id id, struct map_record map,
                          const struct attr *attr, struct buffer *out)
{
    if (id.size)
        build_id_record_encode(&(struct build_id_record){id, .in_kernel = true, .path = path}, out);
    map.pid = -1;
    map.executable = map.in_kernel = true;
    map_record_encode(&map, attr, &(struct sample){0}, out);
}

void kernel_image_describe(const struct kernel_image *kernel, const struct attr *attr,
                           struct buffer *out)
{
    /* By perf's convention the path ends in a symbol, and the offset is that symbol's address. */
    char *path = xformat(KERNEL_PATH "%s", kernel->anchor ? kernel->anchor : "_text");
    uint64_t size = kernel->anchor ? kernel->end - kernel->start : UINT64_MAX;

    describe_part(KERNEL_PATH, kernel->build_id,
                  (struct map_record){
                      .start = kernel->start, .size = size, .offset = kernel->start, .path = path},
                  attr, out);
    free(path);

    vec_for_each (const struct kernel_module, module, &kernel->modules) {
        path = xformat("[%s]", module->name);
        describe_part(
            path, read_build_id(xformat("/sys/module/%s/notes/.note.gnu.build-id", module->name)),
            (struct map_record){
                .start = module->start, .size = module->end - module->start, .path = path},
            attr, out);
        free(path);
    }
}

struct function kernel_image_find(const struct kernel_image *kernel, uint64_t address,
                                  char name[TABLE_NAME_SIZE])
{
    const struct name_table *table = &kernel->functions;
    uint64_t start = kernel->start, end = kernel->end;

    vec_for_each (const struct kernel_module, module, &kernel->modules) {
        if (address >= module->start && address < module->end) {
            table = &kernel->module_functions;
            start = module->start;
            end = module->end;
        }
    }
    /* Code that came later, such as a new module, must not take the name of its neighbour. */
    struct function function = name_table_find(table, address, name);
    if (function.start < start || address >= end)
        return (struct function){address, address + 1, NULL};
    function.end = MIN(function.end, end);
    return function;
}

char *kernel_image_explain_hidden(void)
{
    if (access("/proc/kallsyms", F_OK) != 0)
        return xstrdup("there is no /proc/kallsyms; build the kernel with CONFIG_KALLSYMS=y, or "
                       "give report --vmlinux");
    int restriction = (int)file_number(0, "/proc/sys/kernel/kptr_restrict");
    return xformat("/proc/kallsyms hides its addresses (kernel.kptr_restrict is %d); run as root%s",
                   restriction, restriction > 1 ? ", with sysctl kernel.kptr_restrict=1" : "");
}
