#include "report/device/replies.h"

#include "common/text.h"
#include "tests/unit/unit.h"

static const char mark[] = "abab:1:";

static void put_in_mode(struct buffer *wire, struct span bytes, bool as_text)
{
    for (size_t i = 0; i < bytes.size; i++) {
        if (as_text && bytes.data[i] == '\n')
            buffer_put_u8(wire, '\r');
        buffer_put_u8(wire, bytes.data[i]);
    }
}

/* Feeds the wire in pieces of any size, until a reply ends. */
static void take_reply(struct replies *replies, struct span *wire, struct buffer *output)
{
    struct span bytes;

    output->size = 0;
    for (enum replies_step step; (step = replies_take(replies, &bytes)) != REPLIES_END;) {
        assert_int_not_equal(step, REPLIES_GARBLED);
        buffer_put(output, bytes.data, bytes.size);
        if (step == REPLIES_NEED_MORE) {
            assert_true(wire->size);
            replies_add(replies, text_take(wire, 1 + random_below(12)));
        }
    }
}

/* The output is made of what could be mistaken: parts of the mark, and line ends. */
UNIT_TEST(output_arrives_whole_however_it_is_split)
{
    static const char *const pieces[] = {"a", "ab", "abab", "abab:", "abab:1 ", "\r", "\n", "0\n"};

    for (int round = 0; round < 2000; round++) {
        struct replies replies = {0};
        struct buffer wire = {0}, sent = {0}, received = {0};
        bool as_text = round % 2;

        replies_expect(&replies, mark);
        put_in_mode(&wire, text_of("abab:1:0\n"), as_text);
        take_reply(&replies, &(struct span){wire.data, wire.size}, &received);

        for (uint32_t count = 1 + random_below(20); count; count--)
            buffer_format(&sent, "%s", pieces[random_below(COUNT_OF(pieces))]);
        wire.size = 0;
        put_in_mode(&wire, buffer_span(&sent), as_text);
        put_in_mode(&wire, text_of("abab:1:130\n"), as_text);
        take_reply(&replies, &(struct span){wire.data, wire.size}, &received);

        assert_string_equal(buffer_text(&received), buffer_text(&sent));
        assert_int_equal(replies.status, 130);
        replies_deinit(&replies);
        buffer_deinit(&wire);
        buffer_deinit(&sent);
        buffer_deinit(&received);
    }
}

UNIT_TEST(a_status_that_is_no_number_or_has_no_end_is_garbled)
{
    static const char *const wires[] = {"abab:1:\n", "abab:1:x\n", "abab:1:123456789"};

    for (size_t i = 0; i < COUNT_OF(wires); i++) {
        struct replies replies = {0};
        replies_expect(&replies, mark);
        replies_add(&replies, text_of(wires[i]));
        assert_int_equal(replies_take(&replies, &(struct span){0}), REPLIES_GARBLED);
        replies_deinit(&replies);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_arrives_whole_however_it_is_split),
        cmocka_unit_test(a_status_that_is_no_number_or_has_no_end_is_garbled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
