/* The layout is that of trace-cmd.dat(5), version 6, up to the saved command lines. */
#include "report/input/tracing/formats.h"

#include "common/memory.h"
#include "report/input/tracing/expression.h"
#include "report/input/tracing/layout.h"

static const char magic[] = "\x17\x08"
                            "Dtracing";

struct data_reader {
    struct tracing_formats *formats;
    struct traced_kernel *kernel;
    struct cursor bytes;
};

/* A file behind its size, which takes `width` bytes. */
static struct span take_file(struct data_reader *reader, size_t width)
{
    return cursor_take(&reader->bytes, cursor_uint(&reader->bytes, width));
}

static bool read_preamble(struct data_reader *reader)
{
    struct cursor *bytes = &reader->bytes;
    struct span found = cursor_take(bytes, strlen(magic));
    if (!found.data || memcmp(found.data, magic, found.size) != 0)
        return false;

    cursor_string(bytes); /* The version. */
    reader->kernel->swap = bytes->swap = (cursor_u8(bytes) != 0) != machine_is_big_endian();
    reader->kernel->long_size = cursor_u8(bytes);
    cursor_u32(bytes); /* The page size. */
    if (reader->kernel->long_size != 4 && reader->kernel->long_size != 8)
        return false;

    /* That long is the recorder's. The kernel's is the size of `commit` in its page header. */
    cursor_string(bytes);
    struct span page_header = take_file(reader, 8);
    if (page_header.data) {
        char *text = xstrndup((const char *)page_header.data, page_header.size);
        const char *commit = strstr(text, " commit;");
        const char *size = commit ? strstr(commit, "size:") : NULL;
        if (size && (size[strlen("size:")] == '4' || size[strlen("size:")] == '8'))
            reader->kernel->long_size = (uint8_t)(size[strlen("size:")] - '0');
        free(text);
    }
    cursor_string(bytes);
    take_file(reader, 8); /* The ring buffer's event header. */
    return !bytes->overrun;
}

static bool read_system(struct data_reader *reader, const char *system)
{
    struct tracing_formats *formats = reader->formats;

    for (uint32_t count = cursor_u32(&reader->bytes); count > 0; count--) {
        struct span text = take_file(reader, 8);
        char *copy = xstrndup(text.data ? (const char *)text.data : "", text.size);
        const char *print_format = NULL;
        struct tracepoint *tracepoint =
            layout_parse(copy, system, reader->kernel, &formats->storage, &print_format);
        if (tracepoint && print_format)
            tracepoint->print_format =
                expression_parse_list(print_format, tracepoint, &formats->storage);
        free(copy);
        if (!tracepoint)
            return false;
        key_map_add(&formats->tracepoints, tracepoint->id, 0, tracepoint);
    }
    return !reader->bytes.overrun;
}

static int compare_strings(const void *a, const void *b)
{
    const struct kernel_string *x = a, *y = b;
    return ORDER(x->address, y->address);
}

/* printk_formats has lines such as: 0xc0a1b2c3 : "Rescheduling interrupts" */
static void read_kernel_strings(struct data_reader *reader, struct span file)
{
    struct arena *storage = &reader->formats->storage;
    VEC(struct kernel_string) strings = {0};
    char *copy = xstrndup((const char *)file.data, file.size);

    for (char *line = copy, *next; line; line = next) {
        next = strchr(line, '\n');
        if (next)
            *next++ = 0;
        const char *literal = strchr(line, '"');
        const char *text = literal ? string_literal_parse(&literal, storage) : NULL;
        if (text)
            vec_push(&strings, (struct kernel_string){strtoull(line, NULL, 16), text});
    }
    vec_sort(&strings, compare_strings);
    reader->kernel->strings.items =
        arena_copy(storage, strings.items, strings.count * sizeof *strings.items);
    reader->kernel->strings.count = strings.count;
    vec_deinit(&strings);
    free(copy);
}

static bool read_all(struct data_reader *reader)
{
    if (!read_preamble(reader) || !read_system(reader, "ftrace"))
        return false;
    for (uint32_t count = cursor_u32(&reader->bytes); count > 0; count--)
        if (!read_system(reader, cursor_string(&reader->bytes)))
            return false;

    take_file(reader, 4); /* kallsyms, which perf leaves empty. */
    struct span strings = take_file(reader, 4);
    if (strings.size)
        read_kernel_strings(reader, strings);
    return !reader->bytes.overrun;
}

void tracing_formats_read(struct tracing_formats *formats, struct cursor *data)
{
    struct data_reader reader = {
        .formats = formats,
        .kernel = arena_copy(&formats->storage, &(struct traced_kernel){0}, sizeof *reader.kernel),
        .bytes = *data,
    };

    data->overrun = !read_all(&reader);
}

const struct tracepoint *tracing_formats_find(const struct tracing_formats *formats, uint64_t id)
{
    struct tracepoint *const *found = key_map_find(&formats->tracepoints, id, 0);
    return found ? *found : NULL;
}

void tracing_formats_deinit(struct tracing_formats *formats)
{
    key_map_deinit(&formats->tracepoints);
    arena_deinit(&formats->storage);
}
