/* Rules from libunwind, on this very program: they equal our own reader's, and no damage to the
 * tables makes libunwind crash or hang. */
#include "tests/unit/unit.h"

#include "common/machine/table.h"
#include "common/memory.h"
#include "record/unwind/libunwind_rules.h"
#include "report/host/host.h"
#include "report/unwind/unwind_tables.h"

static struct span own_image(void)
{
    struct span image;
    assert_true(host_map("/proc/self/exe", &image));
    return image;
}

UNIT_TEST(agrees_with_our_own_reader)
{
    struct located_file file = {0};
    struct unwind_tables tables;
    struct elf_section text;
    struct libunwind_rules *rules = libunwind_rules_create();
    unsigned compared = 0;

    assert_true(elf_init(&file.elf, own_image()));
    assert_true(elf_find_section(&file.elf, ".text", &text));
    unwind_tables_init(&tables, (struct binary_files){.code = &file});
    for (int round = 0; round < 5000; round++) {
        uint64_t address = text.address + random_below((uint32_t)text.size);
        struct rule ours = unwind_tables_rule(&tables, machine_native(), address);
        struct rule theirs = libunwind_rules_find(rules, &file.elf, address);
        if (theirs.kind == RULE_NONE)
            continue;
        compared++;
        assert_int_equal(theirs.kind, ours.kind);
        assert_int_equal(theirs.base, ours.base);
        assert_int_equal(theirs.offset, ours.offset);
        assert_int_equal(theirs.return_slot, ours.return_slot);
        assert_memory_equal(theirs.slots, ours.slots, sizeof ours.slots);
    }
    assert_true(compared > 2500);
    unwind_tables_deinit(&tables);
    libunwind_rules_destroy(rules);
    host_unmap(file.elf.image);
}

UNIT_TEST(survives_damaged_tables)
{
    struct span image = own_image();
    uint8_t *copy = memcpy(xmalloc(image.size), image.data, image.size);
    struct libunwind_rules *rules = libunwind_rules_create();
    struct elf_section text, table;
    struct elf elf;

    assert_true(elf_init(&elf, (struct span){copy, image.size}));
    assert_true(elf_find_section(&elf, ".text", &text));
    assert_true(elf_find_section(&elf, ".eh_frame", &table));
    for (int round = 0; round < 3000; round++) {
        memcpy(copy + table.offset, image.data + table.offset, table.size);
        /* The CIEs come first. */
        copy[table.offset + random_below(96)] = (uint8_t)random_word();
        for (size_t i = 0; i < table.size / 16; i++)
            copy[table.offset + random_below((uint32_t)table.size)] = (uint8_t)random_word();
        for (int i = 0; i < 20; i++) {
            uint64_t address = text.address + random_below((uint32_t)text.size);
            assert_in_range(libunwind_rules_find(rules, &elf, address).base, 0, REGISTER_COUNT - 1);
        }
    }
    libunwind_rules_destroy(rules);
    free(copy);
    host_unmap(image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_our_own_reader),
        cmocka_unit_test(survives_damaged_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
