#include "tests/unit/unit.h"

#include "common/perf/task_records.h"

static uint64_t filler[256];

static struct words some_words(size_t count)
{
    return (struct words){(const uint8_t *)&filler[random_below(64)], count};
}

static struct attr some_attr(void)
{
    return (struct attr){
        .sample_type = random_word() & (2 * SAMPLE_WEIGHT_STRUCT - 1),
        .read_format = random_word() & (READ_TIME_ENABLED | READ_ID | READ_LOST),
        .flags = random_word() & ATTR_SAMPLE_ID_ALL,
        .branch_sample_type = random_word() & BRANCH_HW_INDEX,
        .user_registers = random_word(),
        .interrupt_registers = random_word(),
    };
}

static struct registers some_registers(uint64_t mask)
{
    if (random_below(4) == 0)
        return (struct registers){0};
    return (struct registers){REGISTERS_32, mask, some_words(count_bits(mask))};
}

static struct sample some_sample(const struct attr *attr)
{
    for (size_t i = 0; i < COUNT_OF(filler); i++)
        filler[i] = random_word();
    return (struct sample){
        .ip = random_word(),
        .time = random_word(),
        .id = random_word(),
        .period = random_word(),
        .pid = 7,
        .tid = 8,
        .cpu = 3,
        .chain = some_words(random_below(20)),
        .user_registers = some_registers(attr->user_registers),
        .user_stack = {some_words(0).data, random_below(3) * random_below(100)},
        .read = some_words(1 + count_bits(attr->read_format)),
        .raw = {some_words(0).data, random_below(50)},
        .branches = some_words(3 * random_below(5)),
        .weight = random_word(),
        .code_page_size = random_word(),
        .interrupt_registers = some_registers(attr->interrupt_registers),
        .aux = {some_words(0).data, 8 * random_below(4)},
    };
}

static struct cursor body_of(const struct buffer *record, size_t size)
{
    return cursor_over(span_part(buffer_span(record), sizeof(struct record_header), size), false);
}

static struct record_header header_of(const struct buffer *record)
{
    struct record_header header;
    memcpy(&header, record->data, sizeof header);
    assert_int_equal(header.size, record->size);
    assert_int_equal(header.size % 8, 0);
    return header;
}

UNIT_TEST(samples_of_every_layout_survive_a_round_trip)
{
    for (int round = 0; round < 3000; round++) {
        struct attr attr = some_attr();
        struct sample sample = some_sample(&attr), decoded;
        struct buffer first = {0}, second = {0};

        sample_encode(&attr, &sample, MODE_USER, &first);
        size_t size = header_of(&first).size - sizeof(struct record_header);
        struct cursor body = body_of(&first, size);
        if (sample_time_offset(&attr) >= 0)
            assert_int_equal(load_u64(body.at + sample_time_offset(&attr)), sample.time);
        if (sample_id_offset(&attr) >= 0)
            assert_int_equal(load_u64(body.at + sample_id_offset(&attr)), sample.id);

        assert_true(sample_decode(&attr, &body, &decoded));
        assert_int_equal(cursor_left(&body), 0);
        assert_int_equal(decoded.tid, attr.sample_type & SAMPLE_TID ? 8 : -1);
        assert_int_equal(decoded.user_stack.size,
                         attr.sample_type & SAMPLE_STACK_USER ? sample.user_stack.size : 0);
        sample_encode(&attr, &decoded, MODE_USER, &second);
        assert_int_equal(second.size, first.size);
        assert_memory_equal(second.data, first.data, first.size);

        body = body_of(&first, size ? random_below((uint32_t)size) : 0);
        assert_int_equal(sample_decode(&attr, &body, &decoded), size == 0);
        buffer_deinit(&first);
        buffer_deinit(&second);
    }
}

UNIT_TEST(maps_survive_a_round_trip_with_any_trailer)
{
    static const char path[] = "/usr/lib/libsomething.so";

    for (int round = 0; round < 1000; round++) {
        struct attr attr = some_attr();
        struct sample trailer = some_sample(&attr), decoded_trailer;
        struct map_record decoded, map = {
                                       .pid = 4,
                                       .start = random_word(),
                                       .offset = random_word(),
                                       .inode = random_below(2),
                                       .executable = random_below(2),
                                       .path = path + random_below(sizeof path),
                                   };
        struct buffer record = {0};

        map_record_encode(&map, &attr, &trailer, &record);
        struct cursor body = body_of(&record, record.size - sizeof(struct record_header));
        assert_true(trailer_decode(&attr, &body, &decoded_trailer));
        assert_true(map_record_decode(header_of(&record), &body, &decoded));
        assert_in_range(cursor_left(&body), 0, 7);
        assert_string_equal(decoded.path, map.path);
        assert_true(decoded.start == map.start && decoded.offset == map.offset &&
                    decoded.inode == map.inode && decoded.executable == map.executable);
        if (trailer_size(&attr) && (attr.sample_type & SAMPLE_TIME))
            assert_int_equal(decoded_trailer.time, trailer.time);
        buffer_deinit(&record);
    }
}

UNIT_TEST(a_register_is_found_among_any_others)
{
    for (size_t i = 0; i < COUNT_OF(filler); i++)
        filler[i] = random_word();
    for (int round = 0; round < 200; round++) {
        uint64_t mask = random_word() >> random_below(64), value = 0;
        struct registers registers = {REGISTERS_64, mask, some_words(count_bits(mask))};
        size_t index = 0;

        for (unsigned number = 0; number < 64; number++) {
            assert_int_equal(registers_get(&registers, number, &value), mask >> number & 1);
            if (mask >> number & 1)
                assert_int_equal(value, words_at(registers.values, index++));
        }
        assert_false(registers_get(&registers, UINT8_MAX, &value));
        registers.values.count = 0;
        assert_false(registers_get(&registers, random_below(64), &value));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_of_every_layout_survive_a_round_trip),
        cmocka_unit_test(a_register_is_found_among_any_others),
        cmocka_unit_test(maps_survive_a_round_trip_with_any_trailer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
