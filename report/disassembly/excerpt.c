#include "report/disassembly/excerpt.h"

#include "common/text.h"

enum { SECTION_STRTAB = 3, SECTION_ARM_ATTRIBUTES = 0x70000003 };
enum { NAMES_SECTION = 1, FIRST_PIECE_SECTION = 2 };

static const char piece_prefix[] = ".text.";

struct writer {
    struct buffer *out;
    size_t word; /* The size of an address. */
    bool big_endian;
    struct buffer headers, symbols, names; /* One string table serves sections and symbols. */
};

static void put(const struct writer *writer, struct buffer *to, uint64_t value, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buffer_put_u8(to, (uint8_t)(value >> 8 * (writer->big_endian ? size - 1 - i : i)));
}

static size_t add_name(struct writer *writer, const char *name)
{
    size_t offset = writer->names.size;
    buffer_put_string(&writer->names, name);
    return offset;
}

static size_t symbol_size(const struct writer *writer)
{
    return writer->word == 8 ? 24 : 16;
}

static size_t header_size(const struct writer *writer)
{
    return writer->word == 8 ? 64 : 40;
}

/* A local symbol with no type and no size. */
static void add_symbol(struct writer *writer, const char *name, uint64_t address, size_t section)
{
    struct buffer *to = &writer->symbols;
    put(writer, to, add_name(writer, name), 4);
    if (writer->word == 4) {
        put(writer, to, address, 4);
        put(writer, to, 0, 4);
    }
    put(writer, to, 0, 2);
    put(writer, to, section, 2);
    if (writer->word == 8) {
        put(writer, to, address, 8);
        put(writer, to, 0, 8);
    }
}

/* Writes the section's bytes, and its header to `headers`. */
static void add_section(struct writer *writer, struct buffer *headers, size_t name,
                        struct elf_section section)
{
    buffer_put_zeros(writer->out, ALIGN_UP(writer->out->size, 8) - writer->out->size);
    put(writer, headers, name, 4);
    put(writer, headers, section.type, 4);
    put(writer, headers, section.flags, writer->word);
    put(writer, headers, section.address, writer->word);
    put(writer, headers, writer->out->size, writer->word);
    put(writer, headers, section.bytes.size, writer->word);
    put(writer, headers, section.link, 4);
    put(writer, headers, section.info, 4);
    put(writer, headers, 1, writer->word);
    put(writer, headers, section.type == SECTION_SYMTAB ? symbol_size(writer) : 0, writer->word);
    buffer_put(writer->out, section.bytes.data, section.bytes.size);
}

static void add_piece(struct writer *writer, const struct code_piece *piece, size_t index)
{
    size_t name = writer->names.size;
    buffer_format(&writer->names, "%s%zx", piece_prefix, index);
    buffer_put_u8(&writer->names, 0);
    add_section(writer, &writer->headers, name,
                (struct elf_section){.type = SECTION_PROGBITS,
                                     .flags = SECTION_ALLOC | SECTION_EXECUTE,
                                     .address = piece->address,
                                     .bytes = piece->bytes});

    add_symbol(writer, "f", piece->address, FIRST_PIECE_SECTION + index);
    vec_for_each (const struct region, region, &piece->regions)
        add_symbol(writer, (char[]){'$', (char)region->content, 0}, region->address,
                   FIRST_PIECE_SECTION + index);
    /* GNU's objdump reads data by words up to the next symbol, even past a section's end. */
    if (piece->regions.count)
        add_symbol(writer, "$d", piece->address + piece->bytes.size, FIRST_PIECE_SECTION + index);
}

static void write_file_header(struct writer *writer, const struct elf *original, size_t table_at)
{
    struct buffer header = {0};
    buffer_put(&header, original->image.data, 16);
    put(writer, &header, ELF_EXECUTABLE, 2);
    put(writer, &header, original->machine, 2);
    put(writer, &header, 1, 4);            /* Version. */
    put(writer, &header, 0, writer->word); /* Entry. */
    put(writer, &header, 0, writer->word); /* No segments. */
    put(writer, &header, table_at, writer->word);
    put(writer, &header, original->flags, 4);
    put(writer, &header, header.size + 12, 2);
    put(writer, &header, 0, 4);
    put(writer, &header, header_size(writer), 2);
    put(writer, &header, (writer->out->size - table_at) / header_size(writer), 2);
    put(writer, &header, NAMES_SECTION, 2);
    memcpy(writer->out->data, header.data, header.size);
    buffer_deinit(&header);
}

void excerpt_write(struct buffer *out, const struct elf *original, const struct code_piece *pieces,
                   size_t count)
{
    struct writer writer = {.out = out,
                            .word = original->is_64 ? 8 : 4,
                            .big_endian = original->swap != machine_is_big_endian()};
    buffer_put_zeros(out, 64);
    add_symbol(&writer, "", 0, 0);
    for (size_t i = 0; i < count; i++)
        add_piece(&writer, &pieces[i], i);

    /* LLVM's objdump knows only the instructions that these allow. */
    struct elf_section section;
    if (elf_find_section(original, ".ARM.attributes", &section) && section.bytes.size)
        add_section(&writer, &writer.headers, add_name(&writer, section.name),
                    (struct elf_section){.type = SECTION_ARM_ATTRIBUTES, .bytes = section.bytes});
    add_section(&writer, &writer.headers, add_name(&writer, ".symtab"),
                (struct elf_section){.type = SECTION_SYMTAB,
                                     .link = NAMES_SECTION,
                                     .info = (uint32_t)(writer.symbols.size / symbol_size(&writer)),
                                     .bytes = buffer_span(&writer.symbols)});

    struct buffer table = {0};
    size_t name = add_name(&writer, ".strtab");
    buffer_put_zeros(&table, header_size(&writer));
    add_section(&writer, &table, name,
                (struct elf_section){.type = SECTION_STRTAB, .bytes = buffer_span(&writer.names)});

    buffer_put_zeros(out, ALIGN_UP(out->size, 8) - out->size);
    size_t table_at = out->size;
    buffer_put(out, table.data, table.size);
    buffer_put(out, writer.headers.data, writer.headers.size);
    write_file_header(&writer, original, table_at);

    buffer_deinit(&table);
    buffer_deinit(&writer.headers);
    buffer_deinit(&writer.symbols);
    buffer_deinit(&writer.names);
}

size_t excerpt_piece_of_section(struct span name)
{
    uint64_t index;
    bool valid = text_take_prefix(&name, piece_prefix) && text_take_hex(&name, &index);
    return valid && index < EXCERPT_MOST_PIECES ? (size_t)index : SIZE_MAX;
}
