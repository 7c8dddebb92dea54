#include "report/unwind/cfi_table.h"

#include "common/containers/sorted.h"

enum {
    POINTER_NATIVE = 0x00,
    POINTER_LEB = 0x01,
    POINTER_16 = 0x02,
    POINTER_32 = 0x03,
    POINTER_64 = 0x04,
    POINTER_SIGNED = 0x08,
    POINTER_FORMAT = 0x0f,
    POINTER_PC_RELATIVE = 0x10,
    POINTER_DATA_RELATIVE = 0x30,
    POINTER_ORIGIN = 0x70,
};

enum { HEADER_VERSION = 1, HEADER_ROW_SIZE = 8 };

/* Each FDE reads its CIE again, so a CIE may not be long. Real ones have some 20 bytes. */
enum { CIE_SIZE_MAX = 512 };

/* A CIE or an FDE, opened. */
struct cfi_record {
    struct cursor body;
    bool is_cie;
    uint64_t cie_offset;
    size_t next;
};

uint64_t cfi_table_pointer(const struct cfi_table *table, struct cursor *c, uint8_t encoding)
{
    uint64_t value = 0;

    if ((encoding & POINTER_ORIGIN) == POINTER_PC_RELATIVE)
        value = table->address + (uint64_t)(c->at - table->bytes.data);
    else if (encoding & POINTER_ORIGIN)
        c->overrun = true;

    unsigned format = encoding & POINTER_FORMAT, width = format & ~(unsigned)POINTER_SIGNED;
    bool is_signed = format & POINTER_SIGNED;
    if (format == POINTER_NATIVE)
        value += cursor_uint(c, table->address_size);
    else if (width == POINTER_LEB)
        value += is_signed ? (uint64_t)cursor_sleb(c) : cursor_uleb(c);
    else if (width >= POINTER_16 && width <= POINTER_64)
        value += cursor_integer(c, (size_t)2 << (width - POINTER_16), is_signed);
    else
        c->overrun = true;
    return table->address_size == 4 ? (uint32_t)value : value;
}

static bool open_record(const struct cfi_table *table, uint64_t offset, struct cfi_record *record)
{
    if (offset >= table->bytes.size)
        return false;
    struct cursor c = cursor_over(table->bytes, table->swap);
    cursor_skip(&c, offset);

    uint64_t length = cursor_u32(&c);
    bool is_long = length == UINT32_MAX;
    if (is_long)
        length = cursor_u64(&c);
    uint64_t id_offset = (uint64_t)(c.at - table->bytes.data);
    record->body = cursor_over(cursor_take(&c, length), table->swap);
    record->next = (size_t)(c.at - table->bytes.data);

    bool has_long_id = is_long && table->is_debug_frame;
    uint64_t id = has_long_id ? cursor_u64(&record->body) : cursor_u32(&record->body);
    if (table->is_debug_frame) {
        record->is_cie = id == (has_long_id ? UINT64_MAX : UINT32_MAX);
        record->cie_offset = id;
    } else {
        record->is_cie = id == 0;
        record->cie_offset = id_offset - id;
    }
    return !c.overrun;
}

/* The data that a "z" augmentation brings. Letters that we do not know bring none that we need. */
static void read_augmentation(const struct cfi_table *table, const char *letters, struct span data,
                              struct cfi_entry *entry)
{
    struct cursor c = cursor_over(data, table->swap);

    for (; *letters; letters++) {
        if (*letters == 'R')
            entry->pointer_encoding = cursor_u8(&c);
        else if (*letters == 'L')
            cursor_u8(&c);
        else if (*letters == 'P')
            cfi_table_pointer(table, &c, cursor_u8(&c) & POINTER_FORMAT);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
    }
}

static bool read_cie(const struct cfi_table *table, uint64_t offset, struct cfi_entry *entry,
                     bool *has_augmentation_data)
{
    struct cfi_record record;
    struct cursor *c = &record.body;

    if (!open_record(table, offset, &record) || !record.is_cie || cursor_left(c) > CIE_SIZE_MAX)
        return false;
    uint8_t version = cursor_u8(c);
    const char *augmentation = cursor_string(c);
    if (version >= 4)
        cursor_skip(c, 2); /* The sizes of an address and of a segment selector. */
    entry->code_alignment = cursor_uleb(c);
    entry->data_alignment = cursor_sleb(c);
    entry->return_column = version == 1 ? cursor_u8(c) : cursor_uleb(c);

    *has_augmentation_data = augmentation[0] == 'z';
    read_augmentation(table, augmentation,
                      *has_augmentation_data ? cursor_take(c, cursor_uleb(c)) : (struct span){0},
                      entry);
    entry->initial_instructions = cursor_take(c, cursor_left(c));
    return !c->overrun;
}

static bool read_fde(const struct cfi_table *table, uint64_t offset, struct cfi_entry *entry)
{
    struct cfi_record record;
    struct cursor *c = &record.body;
    bool has_augmentation_data;

    *entry = (struct cfi_entry){.pointer_encoding = POINTER_NATIVE};
    if (!open_record(table, offset, &record) || record.is_cie ||
        !read_cie(table, record.cie_offset, entry, &has_augmentation_data))
        return false;

    entry->start = cfi_table_pointer(table, c, entry->pointer_encoding);
    if (table->address_size == 4)
        entry->start &= ~UINT64_C(1); /* The Thumb bit. */
    entry->end =
        entry->start + cfi_table_pointer(table, c, entry->pointer_encoding & POINTER_FORMAT);
    if (has_augmentation_data)
        cursor_skip(c, cursor_uleb(c));
    entry->instructions = cursor_take(c, cursor_left(c));

    /* The linker leaves the entries of discarded functions in .debug_frame, at address 0. */
    return !c->overrun && entry->start != 0 && entry->start < entry->end;
}

static void init(struct cfi_table *table, const struct elf *elf)
{
    *table = (struct cfi_table){.swap = elf->swap, .address_size = elf->is_64 ? 8 : 4};
}

/* Every linker writes the rows as pairs of 32-bit offsets from the header. */
static void read_header(struct cfi_table *table, const struct elf *elf,
                        const struct elf_segment *segment)
{
    struct cfi_table header = *table;
    header.bytes = span_part(elf->image, segment->offset, segment->file_size);
    header.address = segment->address;

    struct cursor c = cursor_over(header.bytes, elf->swap);
    if (cursor_u8(&c) != HEADER_VERSION)
        return;
    uint8_t frame_encoding = cursor_u8(&c), count_encoding = cursor_u8(&c);
    uint8_t row_encoding = cursor_u8(&c);
    table->address = cfi_table_pointer(&header, &c, frame_encoding);
    table->bytes = elf_bytes_at(elf, table->address);

    uint64_t count = cfi_table_pointer(&header, &c, count_encoding);
    struct span rows = cursor_take_array(&c, count, HEADER_ROW_SIZE);
    if (!c.overrun && count &&
        row_encoding == (POINTER_DATA_RELATIVE | POINTER_SIGNED | POINTER_32)) {
        table->header_rows = rows;
        table->header_address = segment->address;
        table->indexed = true;
    }
}

void cfi_table_init_eh_frame(struct cfi_table *table, const struct elf *elf)
{
    struct elf_segment segment;
    struct elf_section section;

    init(table, elf);
    if (elf_find_segment(elf, SEGMENT_EH_FRAME, &segment))
        read_header(table, elf, &segment);
    if (!table->indexed && elf_find_section(elf, ".eh_frame", &section)) {
        table->bytes = section.bytes;
        table->address = section.address;
    }
}

void cfi_table_init_debug_frame(struct cfi_table *table, const struct elf *elf, struct span bytes)
{
    init(table, elf);
    table->bytes = bytes;
    table->is_debug_frame = true;
}

void cfi_table_deinit(struct cfi_table *table)
{
    vec_deinit(&table->index);
}

static int compare_rows(const void *left, const void *right)
{
    const struct cfi_index_row *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->offset, b->offset);
}

size_t cfi_table_count(struct cfi_table *table)
{
    if (!table->indexed) {
        struct cfi_record record;
        struct cfi_entry entry;

        for (size_t offset = 0; open_record(table, offset, &record); offset = record.next)
            if (read_fde(table, offset, &entry))
                vec_push(&table->index, (struct cfi_index_row){entry.start, offset});
        vec_sort(&table->index, compare_rows);
        table->indexed = true;
    }
    return table->header_rows.size / HEADER_ROW_SIZE + table->index.count;
}

static uint64_t header_address_at(const struct cfi_table *table, size_t offset)
{
    uint32_t word = load_u32(table->header_rows.data + offset);
    return table->header_address + (uint64_t)(int32_t)(table->swap ? swap_u32(word) : word);
}

static uint64_t start_at(const void *context, size_t index)
{
    const struct cfi_table *table = context;
    if (!table->header_rows.size)
        return table->index.items[index].start;
    return header_address_at(table, index * HEADER_ROW_SIZE);
}

bool cfi_table_entry_at(const struct cfi_table *table, size_t index, struct cfi_entry *entry)
{
    if (!table->header_rows.size)
        return read_fde(table, table->index.items[index].offset, entry);
    return read_fde(table, header_address_at(table, index * HEADER_ROW_SIZE + 4) - table->address,
                    entry);
}

bool cfi_table_find(struct cfi_table *table, uint64_t address, struct cfi_entry *entry)
{
    size_t count = sorted_search(table, cfi_table_count(table), start_at, address);
    return count && cfi_table_entry_at(table, count - 1, entry) && address >= entry->start &&
           address < entry->end;
}
