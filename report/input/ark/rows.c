#include "report/input/ark/rows.h"

#include "common/containers/key_set.h"

#define MODULE_MARKER UINT32_MAX /* Also in a word of 64 bits. */

/* A frame is a method and a module key. B adds a bytecode offset, and C a pointer and a size. */
static const struct ark_layout layouts[] = {
    {"32A", 4, 8}, {"32B", 4, 12}, {"32C", 4, 20}, {"64A", 8, 16}, {"64B", 8, 24}, {"64C", 8, 40},
};

const struct ark_layout *ark_layout_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (strcmp(layouts[i].name, name) == 0)
            return &layouts[i];
    return NULL;
}

static bool sample_is_sound(uint32_t status, uint64_t depth)
{
    return status <= ARK_STATUS_SUSPENDED && depth >= 1 && depth <= ARK_FRAMES_MAX;
}

bool ark_recognize(struct span head)
{
    struct cursor words = little_endian_cursor(head);
    uint32_t first = cursor_u32(&words), second = cursor_u32(&words);
    uint32_t third = cursor_u32(&words), fourth = cursor_u32(&words);

    /* The upper half of a 64-bit marker, or else the length of a 32-bit row's path. */
    if (first == MODULE_MARKER)
        return second == 0 || fourth <= ARK_PATH_MAX;
    return second != ARK_STATUS_UNSET && sample_is_sound(second, third);
}

static enum ark_row_kind read_module(const struct ark_layout *layout, struct cursor *bytes,
                                     struct ark_row *row)
{
    row->key = cursor_uint(bytes, layout->word_size);
    row->checksum = cursor_u32(bytes);
    uint64_t length = cursor_uint(bytes, layout->word_size);
    if (length > ARK_PATH_MAX)
        return ARK_ROW_MALFORMED;

    row->path = cursor_take(bytes, length);
    if (bytes->overrun || !row->path.data)
        return ARK_ROW_CUT;
    return memchr(row->path.data, 0, row->path.size) ? ARK_ROW_MALFORMED : ARK_ROW_MODULE;
}

static enum ark_row_kind read_sample(const struct ark_layout *layout, struct cursor *bytes,
                                     struct ark_row *row)
{
    row->thread = cursor_u32(bytes);
    uint32_t status = cursor_u32(bytes);
    uint64_t depth = cursor_uint(bytes, layout->word_size);
    if (bytes->overrun)
        return ARK_ROW_CUT;
    if (!sample_is_sound(status, depth))
        return ARK_ROW_MALFORMED;

    row->status = (enum ark_status)status;
    row->depth = (size_t)depth;
    row->frames = cursor_take_array(bytes, depth, layout->frame_size);
    return bytes->overrun ? ARK_ROW_CUT : ARK_ROW_SAMPLE;
}

enum ark_row_kind ark_row_read(const struct ark_layout *layout, struct cursor *rows,
                               struct ark_row *row)
{
    if (!cursor_left(rows))
        return ARK_ROW_END;

    struct cursor rest = *rows;
    bool is_module = cursor_uint(&rest, layout->word_size) == MODULE_MARKER;
    if (!is_module)
        rest = *rows;
    enum ark_row_kind kind = (is_module ? read_module : read_sample)(layout, &rest, row);
    if (kind <= ARK_ROW_SAMPLE)
        *rows = rest;
    return kind;
}

struct ark_frame ark_row_frame(const struct ark_layout *layout, const struct ark_row *row,
                               size_t index)
{
    struct cursor frame = little_endian_cursor(row->frames);

    cursor_skip(&frame, index * layout->frame_size);
    uint32_t method = (uint32_t)cursor_uint(&frame, layout->word_size);
    return (struct ark_frame){cursor_uint(&frame, layout->word_size), method};
}

bool ark_row_dump(const struct ark_layout *layout, struct cursor *rows, size_t offset,
                  const struct field_writer *out)
{
    struct ark_row row;
    enum ark_row_kind kind = ark_row_read(layout, rows, &row);
    if (kind != ARK_ROW_MODULE && kind != ARK_ROW_SAMPLE)
        return false;

    field_unsigned(out, "offset", offset);
    field_text(out, "type", kind == ARK_ROW_MODULE ? "MODULE" : "SAMPLE");
    if (kind == ARK_ROW_MODULE) {
        field_hex(out, "module", row.key);
        field_unsigned(out, "checksum", row.checksum);
        field_padded_text(out, "path", row.path);
        return true;
    }
    field_unsigned(out, "thread", row.thread);
    field_unsigned(out, "status", row.status);
    field_begin_array(out, "frames");
    for (size_t i = 0; i < row.depth; i++) {
        struct ark_frame frame = ark_row_frame(layout, &row, i);
        field_begin_struct(out, NULL);
        field_hex(out, "module", frame.key);
        field_unsigned(out, "method", frame.method);
        field_end(out);
    }
    field_end(out);
    return true;
}

/* Larger is better, and earlier fields count first. */
struct fit {
    size_t known_frames; /* In samples that have no other kind. */
    size_t modules;
    int ending; /* At the end of a row, cut, or malformed. */
};

static bool all_frames_known(const struct ark_layout *layout, const struct ark_row *row,
                             const struct key_set *keys)
{
    for (size_t i = 0; i < row->depth; i++)
        if (key_set_find(keys, ark_row_frame(layout, row, i).key, 0) == NO_ID)
            return false;
    return true;
}

static struct fit measure_fit(const struct ark_layout *layout, struct span file)
{
    struct key_set keys = {0};
    struct cursor rows = little_endian_cursor(file);
    struct ark_row row;
    struct fit fit = {0};
    enum ark_row_kind kind;

    key_set_intern(&keys, ARK_KEY_BRIDGE, 0);
    key_set_intern(&keys, ARK_KEY_DYNAMIC, 0);
    while ((kind = ark_row_read(layout, &rows, &row)) <= ARK_ROW_SAMPLE)
        if (kind == ARK_ROW_MODULE && row.path.size)
            key_set_intern(&keys, row.key, 0);
    fit.modules = keys.keys.count;
    fit.ending = ARK_ROW_MALFORMED - (int)kind;

    /* A module's row may come after its first samples. */
    rows = little_endian_cursor(file);
    while ((kind = ark_row_read(layout, &rows, &row)) <= ARK_ROW_SAMPLE)
        if (kind == ARK_ROW_SAMPLE && all_frames_known(layout, &row, &keys))
            fit.known_frames += row.depth;
    key_set_deinit(&keys);
    return fit;
}

static bool fits_better(struct fit a, struct fit b)
{
    if (a.known_frames != b.known_frames)
        return a.known_frames > b.known_frames;
    return a.modules != b.modules ? a.modules > b.modules : a.ending > b.ending;
}

const struct ark_layout *ark_layout_by_fit(struct span file)
{
    const struct ark_layout *best = NULL;
    struct fit best_fit = {0};

    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct fit fit = measure_fit(&layouts[i], file);
        if (!best || fits_better(fit, best_fit)) {
            best = &layouts[i];
            best_fit = fit;
        }
    }
    return best;
}
