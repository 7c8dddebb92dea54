#include "tests/unit/unit.h"

#include "common/containers/key_set.h"
#include "report/export/stack_table.h"

UNIT_TEST(rows_are_numbered_as_a_plain_set_would)
{
    struct stack_table table = {0};
    struct key_set plain = {0};
    size_t run = 0;

    for (int stack = 0; stack < 20000; stack++) {
        uint32_t row = NO_ID, width = 1 + random_below(6);
        for (uint32_t depth = random_below(12); depth > 0; depth--) {
            uint32_t frame = random_below(width), expected = key_set_intern(&plain, row, frame);
            row = stack_table_intern(&table, row, frame);
            assert_int_equal(row, expected);
        }
    }
    assert_int_equal(table.rows.count, plain.keys.count);
    for (uint32_t row = 0; row < plain.keys.count; row++) {
        assert_int_equal(stack_table_next_prefix(&table, row, &run), plain.keys.items[row].a);
        assert_int_equal(stack_table_frame(&table, row), plain.keys.items[row].b);
    }
    stack_table_deinit(&table);
    key_set_deinit(&plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(rows_are_numbered_as_a_plain_set_would)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
