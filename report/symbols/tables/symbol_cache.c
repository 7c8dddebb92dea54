#include "report/symbols/tables/symbol_cache.h"

#include <errno.h>
#include <inttypes.h>

#include "common/containers/hash_index.h"
#include "common/diag.h"
#include "common/memory.h"
#include "common/text.h"
#include "report/host/cache.h"
#include "report/host/host.h"

/* Raise it when the layout changes, or the way in which a table is made. */
enum { CACHE_VERSION = 2 };

/* Each build of a program adds an entry, so the oldest go once there is more than this. */
enum { LARGEST_CACHE = 256 << 20 };

static const char entry_suffix[] = ".symbols";

/* The symbols and the names follow, in this machine's byte order. */
struct entry_header {
    uint64_t checksum, symbol_count, names_size;
};

static uint64_t digest(uint64_t state, struct span bytes)
{
    struct cursor c = cursor_over(bytes, false);
    while (cursor_left(&c) >= sizeof(uint64_t))
        state = hash_step(state, cursor_u64(&c));
    while (cursor_left(&c))
        state = hash_step(state, cursor_u8(&c));
    return hash_step(state, bytes.size);
}

char *symbol_cache_entry(const char *directory, const struct elf *elf, const struct tool *tool)
{
    struct elf_symbols full = elf_symbols(elf, SECTION_SYMTAB);
    struct elf_symbols dynamic = elf_symbols(elf, SECTION_DYNSYM);
    const struct span sources[] = {elf->segment_table, elf->section_table, full.table,
                                   full.names,         dynamic.table,      dynamic.names};
    uint64_t key = CACHE_VERSION;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        key = digest(key, sources[i]);
    vec_for_each (char *, word, &tool->words) {
        struct host_file_status status = host_status(*word, true);
        key = digest(key, text_of(*word));
        if (status.kind == HOST_REGULAR)
            key = hash_step(hash_step(key, status.size), status.modified);
    }

    struct build_id id = elf_build_id(elf);
    char text[BUILD_ID_TEXT_SIZE];
    return xformat("%s/%s-%016" PRIx64 "%s", directory, id.size ? build_id_text(&id, text) : "none",
                   key, entry_suffix);
}

/* It covers the entry's name too, so that one entry cannot pass for another. */
static uint64_t checksum(const char *entry, struct span symbols, struct span names)
{
    return digest(digest(digest(CACHE_VERSION, text_of(strrchr(entry, '/'))), symbols), names);
}

static bool is_sound(const struct symbol_table *table)
{
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *symbol = &table->symbols.items[i];
        if (symbol->name >= table->names.size || (symbol->outer != NO_ID && symbol->outer >= i))
            return false;
    }
    return table->names.size && table->names.data[table->names.size - 1] == 0;
}

static bool read_entry(const char *entry, struct span bytes, struct symbol_table *table)
{
    struct cursor c = cursor_over(bytes, false);
    struct entry_header header;
    header.checksum = cursor_u64(&c);
    header.symbol_count = cursor_u64(&c);
    header.names_size = cursor_u64(&c);
    struct span symbols = cursor_take_array(&c, header.symbol_count, sizeof(struct symbol));
    struct span names = cursor_take(&c, header.names_size);
    if (c.overrun || header.checksum != checksum(entry, symbols, names))
        return false;

    if (!symbols.size)
        return true;
    table->symbols.items = memcpy(xmalloc(symbols.size), symbols.data, symbols.size);
    table->symbols.count = table->symbols.capacity = (size_t)header.symbol_count;
    buffer_put(&table->names, names.data, names.size);
    return is_sound(table);
}

bool symbol_cache_load(const char *entry, struct symbol_table *table)
{
    struct span bytes;
    if (!host_map(entry, &bytes))
        return false;

    bool loaded = read_entry(entry, bytes, table);
    host_unmap(bytes);
    if (!loaded) {
        detail("%s is damaged; making it again", entry);
        symbol_table_deinit(table);
    }
    return loaded;
}

static bool write_entry(const char *entry, const struct symbol_table *table)
{
    struct host_replacement replacement;
    if (!host_replacement_begin(&replacement, entry))
        return false;

    struct span symbols = {(const uint8_t *)table->symbols.items,
                           table->symbols.count * sizeof(struct symbol)};
    struct span names = buffer_span(&table->names);
    struct entry_header header = {checksum(entry, symbols, names), table->symbols.count,
                                  names.size};
    const struct span parts[] = {{(const uint8_t *)&header, sizeof header}, symbols, names};
    bool written = true;
    for (size_t i = 0; i < COUNT_OF(parts) && written; i++)
        written = !parts[i].size || fwrite(parts[i].data, parts[i].size, 1, replacement.file) == 1;
    return host_replacement_end(&replacement, written) && written;
}

void symbol_cache_store(const char *directory, const char *entry, const struct symbol_table *table)
{
    if (!host_make_directories(directory) || !write_entry(entry, table))
        detail("cannot write %s: %s", entry, strerror(errno));
}

void symbol_cache_trim(const char *directory)
{
    cache_trim(directory, entry_suffix, LARGEST_CACHE);
}
