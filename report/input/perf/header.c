#include "report/input/perf/header.h"

#include <inttypes.h>

#include "common/text.h"
#include "report/input/perf/features.h"

enum {
    MAGIC_SIZE = 8,
    HEADER_SIZE = sizeof(struct file_header),
    SECTION_SIZE = sizeof(struct file_section),
    ATTR_SIZE_MAX = 4096,
    EVENT_TYPE_SIZE = 8 + EVENT_TYPE_NAME_SIZE,
    EXTENSION_HEAD_SIZE = 24,
    LOST_HEADER_SEARCH = 1 << 20,
};

/* hiperf and simpleperf write the header last. Until then it is zeros, and ids follow. */
static bool is_blank(struct span head)
{
    static const uint8_t zeros[HEADER_SIZE];
    return head.size >= HEADER_SIZE + 8 && memcmp(head.data, zeros, HEADER_SIZE) == 0 &&
           load_u64(head.data + HEADER_SIZE) != 0;
}

bool header_recognize(struct span head)
{
    return text_starts_with(head, "PERFILE2") || text_starts_with(head, "2ELIFREP") ||
           text_starts_with(head, "PERFFILE") || is_blank(head);
}

static bool is_swapped(struct span head)
{
    /* The old magic reads the same in both orders, but the header's size is small in only one. */
    if (text_starts_with(head, "PERFFILE"))
        return head.size >= PIPE_HEADER_SIZE && load_u64(head.data + MAGIC_SIZE) > UINT32_MAX;
    return text_starts_with(head, "2ELIFREP") != machine_is_big_endian();
}

static bool fail_cut_short(struct perf_file *file, const char *part)
{
    if (source_problem(file->source))
        return recording_fail_to_read(file->recording);
    return fail("%s is cut short at offset %" PRIu64 ", before the end of its %s, so it holds no "
                "samples; copy it from the device again",
                file->info->path, source_offset(file->source), part);
}

static bool read_section(struct perf_file *file, struct file_section section, struct buffer *bytes)
{
    bytes->size = 0;
    return source_seek(file->source, section.offset) &&
           source_append(file->source, MIN(section.size, PART_SIZE_MAX), bytes);
}

static struct file_section take_section(struct cursor *c)
{
    struct file_section section;

    section.offset = cursor_u64(c);
    section.size = cursor_u64(c);
    return section;
}

/* The bitmap is an array of the writer's `long`, whose size nothing states. The host name is always
 * there, so its bit tells. */
static void take_feature_bits(struct cursor *c, struct file_header *header)
{
    for (size_t i = 0; i < COUNT_OF(header->features); i++)
        header->features[i] = cursor_u64(c);
    if (c->swap == machine_is_big_endian() || (header->features[0] & BIT(FEATURE_HOSTNAME)) ||
        !(header->features[0] & BIT(FEATURE_HOSTNAME + 32)))
        return;
    for (size_t i = 0; i < COUNT_OF(header->features); i++)
        header->features[i] = header->features[i] << 32 | header->features[i] >> 32;
}

static struct file_header decode_header(struct cursor *c)
{
    struct file_header header = {.magic = cursor_u64(c)};

    header.size = cursor_u64(c);
    header.attr_entry_size = cursor_u64(c);
    header.attrs = take_section(c);
    header.data = take_section(c);
    header.event_types = take_section(c);
    if (header.size >= HEADER_SIZE)
        take_feature_bits(c, &header);
    return header;
}

/* The attr table follows the ids, and each entry ends with the section of its own. Counts the
 * entries at `table` that divide up the ids exactly. */
static size_t count_fitting_attrs(struct span start, size_t table, size_t entry_size, bool swap)
{
    uint64_t ids_end = HEADER_SIZE;
    size_t count = 0;

    while (ids_end < table) {
        size_t entry_end = table + ++count * entry_size;
        struct cursor c =
            cursor_over(span_part(start, entry_end - SECTION_SIZE, SECTION_SIZE), swap);
        struct file_section ids = take_section(&c);
        if (ids.offset != ids_end || ids.size == 0 || ids.size > table)
            return 0;
        ids_end += ids.size;
    }
    return ids_end == table ? count : 0;
}

static bool rebuild_header(struct perf_file *file, struct file_header *header)
{
    struct buffer start = {0};
    size_t count = 0, table = HEADER_SIZE, entry_size = 0;

    read_section(file, (struct file_section){0, LOST_HEADER_SEARCH}, &start);
    while (!count && (table += 8) < start.size) {
        struct cursor c = cursor_over(span_part(buffer_span(&start), table + 4, 4), file->swap);
        uint32_t attr_size = cursor_u32(&c);
        entry_size = (size_t)attr_size + SECTION_SIZE;
        if (attr_size >= ATTR_SIZE_MIN && attr_size <= ATTR_SIZE_MAX)
            count = count_fitting_attrs(buffer_span(&start), table, entry_size, file->swap);
    }
    buffer_deinit(&start);

    *header = (struct file_header){
        .size = HEADER_SIZE,
        .attr_entry_size = entry_size,
        .attrs = {table, count * entry_size},
        .data = {table + count * entry_size, 0},
    };
    return count || perf_file_malformed(file, 0, "the header is blank, and no events follow it");
}

static bool check_header(struct perf_file *file, const struct file_header *header)
{
    if (header->size < offsetof(struct file_header, features) || header->size > ATTR_SIZE_MAX)
        return perf_file_malformed(file, offsetof(struct file_header, size),
                                   "no perf.data has a header of this size");
    if (header->attr_entry_size < ATTR_SIZE_MIN + SECTION_SIZE ||
        header->attr_entry_size > ATTR_SIZE_MAX)
        return perf_file_malformed(file, offsetof(struct file_header, attr_entry_size),
                                   "no perf.data has attrs of this size");
    if (header->attrs.size / header->attr_entry_size > EVENTS_MAX)
        return perf_file_malformed(file, offsetof(struct file_header, attrs),
                                   "more than 16384 events");
    if (header->data.offset < header->size ||
        header->data.size >= UNKNOWN_END - header->data.offset)
        return perf_file_malformed(file, offsetof(struct file_header, data),
                                   "the data section cannot lie there");
    return true;
}

struct id_list {
    struct file_section section;
    size_t event;
};

static int compare_id_lists(const void *a, const void *b)
{
    return ORDER(((const struct id_list *)a)->section.offset,
                 ((const struct id_list *)b)->section.offset);
}

/* In file order and without overlap, so that no byte is read, or inflated, over and over. */
static bool read_ids(struct perf_file *file, struct id_list *lists, size_t count)
{
    struct buffer ids = {0};
    bool good = true;

    for (size_t i = 0; good && i < count; i++) {
        if (i && lists[i].section.offset < source_offset(file->source))
            good = perf_file_malformed(file, lists[i].section.offset, "two events share their ids");
        else if (!read_section(file, lists[i].section, &ids))
            good = fail_cut_short(file, "event ids");
        for (struct cursor c = cursor_over(buffer_span(&ids), file->swap);
             good && cursor_left(&c) >= 8;)
            event_table_add_id(&file->events, lists[i].event, cursor_u64(&c));
    }
    buffer_deinit(&ids);
    return good;
}

static bool read_attrs(struct perf_file *file, const struct file_header *header)
{
    struct buffer table = {0};
    VEC(struct id_list) lists = {0};
    bool good = read_section(file, header->attrs, &table) || fail_cut_short(file, "event table");

    for (struct cursor c = cursor_over(buffer_span(&table), file->swap);
         good && cursor_left(&c) >= header->attr_entry_size;) {
        struct attr attr =
            attr_decode(cursor_take(&c, header->attr_entry_size - SECTION_SIZE), file->swap);
        struct id_list list = {take_section(&c), file->events.all.count};
        good = perf_file_add_event(file, &attr, header->attrs.offset);
        if (list.section.size)
            vec_push(&lists, list);
    }
    vec_sort(&lists, compare_id_lists);
    good = good && read_ids(file, lists.items, lists.count);
    vec_deinit(&lists);
    buffer_deinit(&table);
    return good;
}

static void read_event_types(struct perf_file *file, struct file_section section)
{
    struct buffer types = {0};

    section.size = MIN(section.size, file->events.all.count * EVENT_TYPE_SIZE);
    if (section.size)
        read_section(file, section, &types);
    for (struct cursor c = cursor_over(buffer_span(&types), file->swap);
         cursor_left(&c) >= EVENT_TYPE_SIZE; cursor_skip(&c, EVENT_TYPE_SIZE - 8))
        feature_apply_event_type(file, &c);
    buffer_deinit(&types);
}

/* A data size of 0 is a killed recorder's, unless the table of features does start there. A record
 * header, taken for an offset, points much further. */
static bool is_unfinished(struct perf_file *file, const struct file_header *header)
{
    if (header->data.size)
        return false;

    struct buffer first = {0};
    read_section(file, (struct file_section){header->data.offset, 8}, &first);
    struct cursor c = cursor_over(buffer_span(&first), file->swap);
    uint64_t distance = cursor_u64(&c) - header->data.offset;
    buffer_deinit(&first);
    return distance > (uint64_t)FEATURE_BITS * SECTION_SIZE;
}

/* Our recorder repeats its features among the records, so its gzip need be inflated only once. */
static bool can_read_features_last(struct perf_file *file)
{
    struct buffer first = {0};

    if (source_is_gzipped(file->source))
        read_section(file, (struct file_section){file->data_start, EXTENSION_HEAD_SIZE}, &first);
    struct cursor c = cursor_over(buffer_span(&first), file->swap);
    bool is_ours = cursor_u32(&c) == RECORD_HEADER_EVENT_TYPE && cursor_skip(&c, 4) &&
                   extension_open(&c) == EXTENSION_VERSION;
    buffer_deinit(&first);
    return is_ours;
}

static bool read_sections(struct perf_file *file, const struct file_header *header)
{
    if (!check_header(file, header) || !read_attrs(file, header))
        return false;
    read_event_types(file, header->event_types);

    file->unfinished = is_unfinished(file, header);
    file->data_start = header->data.offset;
    file->data_end = file->unfinished ? UNKNOWN_END : header->data.offset + header->data.size;
    features_announce(file, header->features);
    if (file->has_feature_table && !file->unfinished) {
        file->features_wait = can_read_features_last(file);
        if (!file->features_wait && !features_read(file))
            return false;
    }
    return source_seek(file->source, file->data_start) || fail_cut_short(file, "header sections");
}

bool header_read(struct perf_file *file)
{
    struct buffer bytes = {0};

    source_append(file->source, READER_HEAD_SIZE, &bytes);
    struct span head = buffer_span(&bytes);
    bool blank = is_blank(head);
    file->swap = is_swapped(head);
    file->info->big_endian = file->swap != machine_is_big_endian();
    struct cursor c = cursor_over(head, file->swap);
    struct file_header header = decode_header(&c);
    buffer_deinit(&bytes);

    file->piped = header.size == PIPE_HEADER_SIZE;
    if (file->piped) {
        file->data_start = PIPE_HEADER_SIZE;
        file->data_end = UNKNOWN_END;
        source_seek(file->source, file->data_start);
        source_stream(file->source);
        return true;
    }
    if (c.overrun)
        return fail_cut_short(file, "header");
    if (!source_spool(file->source))
        return recording_fail_to_read(file->recording);
    return (!blank || rebuild_header(file, &header)) && read_sections(file, &header);
}
