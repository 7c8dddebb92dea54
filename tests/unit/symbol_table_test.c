#include "common/text.h"
#include "report/symbols/tables/objdump_symbols.h"
#include "report/symbols/tables/symbol_table.h"
#include "report/symbols/tools/addr2line.h"
#include "tests/unit/unit.h"

static const char *name_at(const struct symbol_table *table, uint64_t address)
{
    const struct symbol *symbol = symbol_table_find(table, address);
    return symbol ? symbol_name(table, symbol) : "(none)";
}

UNIT_TEST(lookup_agrees_with_a_plain_search)
{
    enum { SPACE = 200 };
    for (int round = 0; round < 200; round++) {
        uint64_t size_at[SPACE] = {0};
        struct symbol_table table = {0};
        for (uint32_t left = random_below(30); left; left--) {
            uint32_t address = random_below(SPACE);
            size_at[address] = 1 + random_below(40);
            symbol_table_add(&table, address, size_at[address], text_of("f"), 0);
        }
        symbol_table_finish(&table, KEEP_LAST_ALIAS);

        for (uint64_t address = 0; address < SPACE; address++) {
            uint64_t expected = UINT64_MAX;
            for (uint64_t start = 0; start <= address; start++)
                if (address - start < size_at[start])
                    expected = start;
            const struct symbol *found = symbol_table_find(&table, address);
            assert_int_equal(found ? found->address : UINT64_MAX, expected);
        }
        symbol_table_deinit(&table);
    }
}

UNIT_TEST(every_shape_of_symbol_line)
{
    static const char text[] =
        "lib.so:     file format elf32-littlearm\r\n\r\nSYMBOL TABLE:\r\n"
        "00000100 l    d  .text\t00000000              .text\r\n"
        "00000101 g     F .text\t00000010              .hidden padded\r\n"
        "00000104 l       .text\t00000000 $d\n"
        "00000108 l       .text\t00000000 inner_label\n"
        "00000110 l     F .text\t00000010 (anonymous namespace)::f(int, char)\n"
        "00000120 g    DF .text\t00000010 (GLIBC_2.4)  old\n"
        "00000130 g   iD  .text\t00000010  GLIBC_PRIVATE 0x80 chooser\n"
        "00000140 g     F .text\t00000010 default@@V2\n"
        "00000150 g     O .text\t00000010 table\n"
        "00000160      DF *UND*\t00000010  GLIBC_2.4   imported\n"
        "00000170 l     F .text\t00000010 g() (.constprop.0.isra.12)\n"
        "00000180 g     F .text\t";
    static const char *const expected[] = {"padded",  "(anonymous namespace)::f(int, char)",
                                           "old",     "chooser",
                                           "default", "(none)",
                                           "(none)",  "g() [clone .constprop.0] [clone .isra.12]",
                                           "(none)"};

    struct symbol_table table = {0};
    objdump_parse_symbols(text_of(text), &(struct elf){.machine = ELF_ARM}, &table);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_string_equal(name_at(&table, 0x100 + 16 * i), expected[i]);
        assert_string_equal(name_at(&table, 0x10e + 16 * i), expected[i]);
    }
    symbol_table_deinit(&table);
}

UNIT_TEST(answers_of_addr2line)
{
    struct span text = text_of("0x00000010\ninner\nC:\\src\\a.h:12 (discriminator 3)\n"
                               "outer\n/src/a.c:7\n0x20\n??\n??:0\n0x30\nf\ncrt.c:?\n");
    source_positions positions = {0};
    uint64_t address;

    assert_true(addr2line_take_answer(&text, &address, &positions));
    assert_true(address == 0x10 && positions.count == 2 && positions.items[0].line == 12);
    assert_true(text_equals(positions.items[0].file, "C:\\src\\a.h"));
    assert_true(text_equals(positions.items[1].function, "outer"));
    for (int i = 0; i < 2; i++) {
        assert_true(addr2line_take_answer(&text, &address, &positions));
        assert_true(positions.count == 1 && !positions.items[0].file.size);
    }
    assert_false(addr2line_take_answer(&text, &address, &positions));
    vec_deinit(&positions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lookup_agrees_with_a_plain_search),
        cmocka_unit_test(every_shape_of_symbol_line),
        cmocka_unit_test(answers_of_addr2line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
