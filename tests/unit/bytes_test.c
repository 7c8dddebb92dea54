#include "tests/unit/unit.h"

#include "common/buffer.h"
#include "common/utf8.h"

UNIT_TEST(cursor_reads_what_a_buffer_wrote)
{
    for (int round = 0; round < 1000; round++) {
        uint64_t value = random_word() >> random_below(64);
        struct buffer buffer = {0};
        buffer_put_u8(&buffer, (uint8_t)value);
        buffer_put_u64(&buffer, value);
        buffer_put_uleb(&buffer, value);
        buffer_put_string(&buffer, "text");
        buffer_put_u32(&buffer, (uint32_t)value);

        bool swap = round & 1;
        struct cursor c = cursor_over(buffer_span(&buffer), swap);
        assert_int_equal(cursor_u8(&c), (uint8_t)value);
        assert_int_equal(cursor_u64(&c), swap ? swap_u64(value) : value);
        assert_int_equal(cursor_uleb(&c), value);
        assert_string_equal(cursor_string(&c), "text");
        assert_int_equal(cursor_uint(&c, 4), swap ? swap_u32((uint32_t)value) : (uint32_t)value);
        assert_false(c.overrun);
        assert_int_equal(cursor_u8(&c), 0);
        assert_true(c.overrun);
        buffer_deinit(&buffer);
    }
}

static struct cursor over(const char *bytes)
{
    return cursor_over((struct span){(const uint8_t *)bytes, strlen(bytes)}, false);
}

UNIT_TEST(cursor_refuses_what_does_not_end_inside)
{
    struct cursor c = over("no end");
    assert_string_equal(cursor_string(&c), "");
    assert_true(c.overrun);

    c = over("\x80\x81");
    assert_int_equal(cursor_uleb(&c), 0);
    assert_true(c.overrun);

    c = over("sixteen bytes...");
    assert_null(cursor_take_array(&c, UINT64_MAX / 8 + 2, 8).data);
    assert_true(c.overrun);

    c = over("\xff\x7e");
    assert_int_equal(cursor_sleb(&c), -129);
}

static void assert_escaped(const char *text, const char *expected)
{
    char escaped[64] = "";
    utf8_escape(text, strlen(text), escaped);
    assert_string_equal(escaped, expected);
}

UNIT_TEST(escaping_keeps_text_and_nothing_else)
{
    assert_escaped("na\xc3\xafve \xf0\x9f\x94\xa5", "na\xc3\xafve \xf0\x9f\x94\xa5");
    assert_escaped("\033[2J\n", "\\x1b[2J\\x0a");
    assert_escaped("\xc2\x9b", "\\xc2\\x9b");          /* CSI in one character. */
    assert_escaped("\xc0\xaf", "\\xc0\\xaf");          /* Overlong. */
    assert_escaped("\xed\xa0\x80", "\\xed\\xa0\\x80"); /* A surrogate. */
    assert_escaped("\xe2\x82", "\\xe2\\x82");          /* Cut short. */
}

UNIT_TEST(escaped_bytes_need_no_more_escaping)
{
    for (int round = 0; round < 20000; round++) {
        char text[8], once[32], twice[128];
        memcpy(text, &(uint64_t){random_word()}, sizeof text);
        size_t size = utf8_escape(text, sizeof text, once);
        assert_int_equal(utf8_escape(once, size, twice), size);
        assert_memory_equal(once, twice, size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cursor_reads_what_a_buffer_wrote),
        cmocka_unit_test(cursor_refuses_what_does_not_end_inside),
        cmocka_unit_test(escaping_keeps_text_and_nothing_else),
        cmocka_unit_test(escaped_bytes_need_no_more_escaping),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
