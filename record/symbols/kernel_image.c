#include "record/symbols/kernel_image.h"

#include <stdio.h>
#include <unistd.h>

#include "common/containers/arena.h"
#include "common/memory.h"
#include "common/perf/task_records.h"
#include "common/text.h"
#include "record/system/files.h"

/* The last function of a list is taken to be this long. */
enum { LAST_FUNCTION_SIZE = 4096 };
/* Some ARM kernels have their vectors at 0. A list that hides its addresses has only zeros. */
enum { ZEROS_MAX = 64 };
/* The kernel gives a page at a time, of which stdio would ask for a quarter. */
enum { READ_SIZE = 4096 };

struct listed_symbol {
    uint64_t address;
    const char *name;
    bool is_global;
    struct span module; /* Its path; empty for the kernel itself. */
};

/* The kernel lists its own symbols by address, but not those of modules. */
struct unsorted_symbols {
    VEC(struct listed_symbol) all;
    struct arena names;
};

static bool is_code(uint8_t type)
{
    return type == 't' || type == 'T' || type == 'w' || type == 'W';
}

/* c0101000 T name[\t[module]]. False for data, and for labels that only mark code. */
static bool parse_function(char *line, struct listed_symbol *symbol)
{
    struct span rest = text_of(line);

    if (!text_take_hex(&rest, &symbol->address) || rest.size < 4 || !is_code(rest.data[1]))
        return false;
    symbol->is_global = text_take(&rest, 3).data[1] == 'T';

    char *name = line + (rest.data - (const uint8_t *)line);
    size_t length = text_find(rest, '\t');
    symbol->name = name;
    symbol->module = span_part(rest, length + 1, rest.size - length - 2);
    name[MIN(length, rest.size - 1)] = '\0';
    return name[0] != '$' && name[0] != '.' && !text_starts_with(rest, "__pfx_");
}

static void note_landmark(struct kernel_image *kernel, const struct listed_symbol *symbol)
{
    bool is_text = strcmp(symbol->name, "_text") == 0;

    if (is_text || (!kernel->anchor && strcmp(symbol->name, "_stext") == 0)) {
        kernel->anchor = is_text ? "_text" : "_stext";
        kernel->start = symbol->address;
    }
    if (strcmp(symbol->name, "_etext") == 0)
        kernel->text_end = symbol->address;
}

static void add_own_function(struct kernel_image *kernel, const struct listed_symbol *symbol)
{
    if (symbol->name[0] == '_' && symbol->name[1] != '_')
        note_landmark(kernel, symbol);
    kernel->end = symbol->address + LAST_FUNCTION_SIZE;
    name_table_add(&kernel->functions, symbol->address, symbol->name, symbol->is_global);
}

static int compare_symbols(const void *a, const void *b)
{
    return ORDER(((const struct listed_symbol *)a)->address,
                 ((const struct listed_symbol *)b)->address);
}

/* Lists the functions of these modules, and of the kernel itself unless that is NULL. */
static void read_functions(struct kernel_image *kernel, const module_list *modules)
{
    FILE *list = fopen("/proc/kallsyms", "re");
    struct unsorted_symbols others = {0};
    char line[2 * TABLE_NAME_SIZE], block[READ_SIZE];
    unsigned zeros = 0;

    if (list)
        setvbuf(list, block, _IOFBF, sizeof block);
    for (struct listed_symbol symbol;
         list && zeros < ZEROS_MAX && fgets(line, sizeof line, list);) {
        if (!parse_function(line, &symbol))
            continue;
        const struct kernel_module *module =
            symbol.module.size ? module_list_find(modules, symbol.address) : NULL;
        if (symbol.address == 0) {
            zeros++;
        } else if (module && text_equals(symbol.module, module->path)) {
            symbol.name = arena_copy(&others.names, symbol.name, strlen(symbol.name));
            vec_push(&others.all, symbol);
        } else if (kernel && !symbol.module.size &&
                   symbol.address >= kernel->functions.last_address) {
            add_own_function(kernel, &symbol);
        }
    }
    vec_sort(&others.all, compare_symbols);
    vec_for_each (struct listed_symbol, symbol, &others.all)
        name_table_add(&module_list_find(modules, symbol->address)->functions, symbol->address,
                       symbol->name, symbol->is_global);
    vec_for_each (struct kernel_module *, module, modules)
        (*module)->is_listed = true;
    vec_deinit(&others.all);
    arena_deinit(&others.names);
    if (list)
        fclose(list);
}

void kernel_image_load(struct kernel_image *kernel)
{
    struct buffer notes = {0};
    module_list modules = {0};

    file_read(&notes, "/sys/kernel/notes");
    kernel->build_id = build_id_in_notes(buffer_span(&notes), false);
    kernel_modules_read(&kernel->modules, &modules);
    read_functions(kernel, &modules);
    if (!kernel->text_end)
        kernel->text_end = kernel->end;
    buffer_deinit(&notes);
    vec_deinit(&modules);
}

void kernel_image_deinit(struct kernel_image *kernel)
{
    kernel_modules_deinit(&kernel->modules);
    name_table_deinit(&kernel->functions);
}

static void describe_part(const char *path, struct build_id id, struct map_record map,
                          uint64_t time, const struct attr *attr, struct buffer *out)
{
    if (id.size)
        build_id_record_encode(&(struct build_id_record){id, .in_kernel = true, .path = path}, out);
    map.pid = -1;
    map.executable = map.in_kernel = true;
    map_record_encode(&map, attr, &(struct sample){.time = time}, out);
}

static void describe_modules(const module_list *modules, uint64_t time, const struct attr *attr,
                             struct buffer *out)
{
    vec_for_each (struct kernel_module *, item, modules) {
        const struct kernel_module *module = *item;
        struct map_record map = {
            .start = module->start, .size = module->end - module->start, .path = module->path};
        describe_part(module->path, module->build_id, map, time, attr, out);
    }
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
                  0, attr, out);
    describe_modules(&kernel->modules.loaded, 0, attr, out);
    free(path);
}

bool kernel_image_follow(struct kernel_image *kernel, uint64_t address, uint64_t time,
                         const struct attr *attr, struct buffer *out)
{
    module_list news = {0};
    if (!kernel->anchor || !kernel_modules_may_be_stale(&kernel->modules, address))
        return false;

    kernel_modules_read(&kernel->modules, &news);
    describe_modules(&news, time, attr, out);
    bool any = news.count;
    vec_deinit(&news);
    return any;
}

struct function kernel_image_find(const struct kernel_image *kernel, struct kernel_module *module,
                                  uint64_t address, char name[TABLE_NAME_SIZE])
{
    uint64_t start = module ? module->start : kernel->start,
             end = module ? module->end : kernel->end;

    if (module && !module->is_listed)
        read_functions(NULL, &(module_list){&module, .count = 1});
    /* Code in neither, such as BPF's, must not take the name of its neighbour. */
    struct function function =
        name_table_find(module ? &module->functions : &kernel->functions, address, name);
    /* While a module starts, its size takes in code that lies elsewhere and is soon freed. */
    if (function.end == UINT64_MAX)
        end = MIN(end, function.start + LAST_FUNCTION_SIZE);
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
    return xformat("/proc/kallsyms hides its addresses (kernel.kptr_restrict is %d); %s%s",
                   restriction,
                   geteuid() == 0 && restriction <= 1 ? "grant CAP_SYSLOG" : "run as root",
                   restriction > 1 ? ", with sysctl kernel.kptr_restrict=1" : "");
}
