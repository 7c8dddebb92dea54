/* The parts of record that are pure logic: ABI layouts, merging rings, names and size limits. */
#include <linux/perf_event.h>
#include <stdio.h>

#include "tests/unit/unit.h"

#include "common/perf/task_records.h"
#include "record/sampler/off_cpu.h"
#include "record/sampler/ring.h"
#include "record/symbols/name_table.h"
#include "record/system/machine.h"
#include "record/writer/output.h"

#define ASSERT_SAME_PLACE(ours, field, theirs, their_field)                                        \
    assert_int_equal(offsetof(struct ours, field), offsetof(struct theirs, their_field))
#define ASSERT_ATTR_FIELD(field, theirs) ASSERT_SAME_PLACE(attr, field, perf_event_attr, theirs)
#define ASSERT_PAGE_FIELD(field, theirs)                                                           \
    ASSERT_SAME_PLACE(control_page, field, perf_event_mmap_page, theirs)
#define ASSERT_FLAG(ours, theirs)                                                                  \
    assert_memory_equal(&(struct attr){.flags = (ours)}, &(struct perf_event_attr){.theirs = 1},   \
                        PERF_ATTR_SIZE_VER0)

UNIT_TEST(our_attr_is_the_kernels)
{
    ASSERT_ATTR_FIELD(config, config);
    ASSERT_ATTR_FIELD(period, sample_period);
    ASSERT_ATTR_FIELD(sample_type, sample_type);
    ASSERT_ATTR_FIELD(read_format, read_format);
    ASSERT_ATTR_FIELD(wakeup, wakeup_watermark);
    ASSERT_ATTR_FIELD(config1, config1);
    ASSERT_ATTR_FIELD(config2, config2);
    ASSERT_ATTR_FIELD(branch_sample_type, branch_sample_type);
    ASSERT_ATTR_FIELD(user_registers, sample_regs_user);
    ASSERT_ATTR_FIELD(user_stack_size, sample_stack_user);
    ASSERT_ATTR_FIELD(clock_id, clockid);
    ASSERT_ATTR_FIELD(interrupt_registers, sample_regs_intr);
    ASSERT_ATTR_FIELD(aux_watermark, aux_watermark);
    ASSERT_ATTR_FIELD(max_stack, sample_max_stack);
    ASSERT_ATTR_FIELD(aux_sample_size, aux_sample_size);
}

UNIT_TEST(our_flags_are_the_kernels)
{
    ASSERT_FLAG(ATTR_DISABLED, disabled);
    ASSERT_FLAG(ATTR_INHERIT, inherit);
    ASSERT_FLAG(ATTR_PINNED, pinned);
    ASSERT_FLAG(ATTR_EXCLUDE_USER, exclude_user);
    ASSERT_FLAG(ATTR_EXCLUDE_KERNEL, exclude_kernel);
    ASSERT_FLAG(ATTR_EXCLUDE_HYPERVISOR, exclude_hv);
    ASSERT_FLAG(ATTR_MMAP, mmap);
    ASSERT_FLAG(ATTR_COMM, comm);
    ASSERT_FLAG(ATTR_FREQ, freq);
    ASSERT_FLAG(ATTR_ENABLE_ON_EXEC, enable_on_exec);
    ASSERT_FLAG(ATTR_TASK, task);
    ASSERT_FLAG(ATTR_WATERMARK, watermark);
    ASSERT_FLAG(BIT(ATTR_PRECISE_SHIFT), precise_ip);
    ASSERT_FLAG(ATTR_MMAP_DATA, mmap_data);
    ASSERT_FLAG(ATTR_SAMPLE_ID_ALL, sample_id_all);
    ASSERT_FLAG(ATTR_EXCLUDE_USER_CHAIN, exclude_callchain_user);
    ASSERT_FLAG(ATTR_MMAP2, mmap2);
    ASSERT_FLAG(ATTR_COMM_EXEC, comm_exec);
    ASSERT_FLAG(ATTR_USE_CLOCK_ID, use_clockid);
    ASSERT_FLAG(ATTR_CONTEXT_SWITCH, context_switch);
}

UNIT_TEST(our_control_page_is_the_kernels)
{
    ASSERT_PAGE_FIELD(sequence, lock);
    ASSERT_PAGE_FIELD(capabilities, capabilities);
    ASSERT_PAGE_FIELD(time_shift, time_shift);
    ASSERT_PAGE_FIELD(time_multiplier, time_mult);
    ASSERT_PAGE_FIELD(time_zero, time_zero);
    ASSERT_PAGE_FIELD(time_cycles, time_cycles);
    ASSERT_PAGE_FIELD(time_mask, time_mask);
    ASSERT_PAGE_FIELD(data.head, data_head);
    ASSERT_PAGE_FIELD(data.tail, data_tail);
    ASSERT_PAGE_FIELD(aux.head, aux_head);
    ASSERT_PAGE_FIELD(aux.tail, aux_tail);
    ASSERT_PAGE_FIELD(aux_offset, aux_offset);
    ASSERT_PAGE_FIELD(aux_size, aux_size);
}

enum { RING_COUNT = 3, RING_SIZE = 1024, WORDS_MAX = 32 };

/* It plays the kernel. Each record has the next time, and is filled with that number. */
struct fake_kernel {
    struct positions positions[RING_COUNT];
    uint64_t words[RING_COUNT][RING_SIZE / 8];
    uint64_t written, seen;
};

static void write_record(struct fake_kernel *kernel)
{
    uint32_t cpu = random_below(RING_COUNT);
    struct positions *positions = &kernel->positions[cpu];
    uint64_t head = load_u64(positions->head), tail = load_u64(positions->tail);
    uint16_t size = (uint16_t)(8 * (6 + random_below(WORDS_MAX)));
    if (head + size - tail > RING_SIZE)
        return;

    struct record_header header = {random_below(2) ? RECORD_SAMPLE : RECORD_MMAP, 0, size};
    kernel->written++;
    for (uint64_t at = 0; at < size; at += 8)
        kernel->words[cpu][(head + at) % RING_SIZE / 8] = at ? kernel->written : load_u64(&header);
    store_u64((uint8_t *)positions->head, head + size);
}

static void check_record(void *context, struct span record)
{
    struct fake_kernel *kernel = context;

    write_record(kernel); /* It must not land on the record in hand. */
    kernel->seen++;
    assert_int_equal(header_at(record.data).size, record.size);
    for (size_t at = 8; at < record.size; at += 8)
        assert_int_equal(load_u64(record.data + at), kernel->seen);
}

UNIT_TEST(rings_merge_in_order_across_wraps_and_past_4_gb)
{
    static struct fake_kernel kernel;
    struct ring rings[RING_COUNT];
    struct buffer scratch = {0};

    for (size_t i = 0; i < RING_COUNT; i++) {
        uint64_t start = BIT(32) - 5000 * (i + 1);
        store_u64((uint8_t *)kernel.positions[i].head, start);
        store_u64((uint8_t *)kernel.positions[i].tail, start);
        rings[i] = (struct ring){.positions = &kernel.positions[i],
                                 .bytes = (const uint8_t *)kernel.words[i],
                                 .size = RING_SIZE,
                                 .tail = start};
    }
    for (int round = 0; round < 2000; round++) {
        for (uint32_t count = random_below(10); count > 0; count--)
            write_record(&kernel);
        uint64_t due = kernel.written;
        rings_merge(rings, RING_COUNT, &scratch,
                    &(struct ring_reader){check_record, NULL, &kernel, 0});
        assert_int_equal(kernel.seen, due);
    }
    assert_true(rings[0].tail > BIT(32) && scratch.data);
    buffer_deinit(&scratch);
}

enum { STACK_ROOM = 4096, STACK_AT = 64, STACK_SAMPLE_SIZE = STACK_AT + STACK_ROOM + 8 };

static void check_stack(void *written, struct span record)
{
    size_t used = (size_t)load_u64((const uint8_t *)written + STACK_AT + STACK_ROOM);

    assert_memory_equal(record.data, written, STACK_AT + used);
    assert_int_equal(load_u64(record.data + STACK_AT + STACK_ROOM), used);
}

UNIT_TEST(a_sample_that_wraps_keeps_all_the_stack_that_it_used)
{
    static uint8_t bytes[2 * STACK_ROOM], sample[STACK_SAMPLE_SIZE];
    struct positions positions = {0};
    struct ring ring = {&positions, bytes, .size = sizeof bytes};
    struct buffer scratch = {0};

    for (int round = 0; round < 300; round++) {
        for (size_t at = 0; at < sizeof sample; at++)
            sample[at] = (uint8_t)random_below(256);
        memcpy(sample, &(struct record_header){RECORD_SAMPLE, 0, sizeof sample}, 8);
        store_u64(sample + STACK_AT - 8, STACK_ROOM);
        store_u64(sample + STACK_AT + STACK_ROOM,
                  round % 4 ? random_below(STACK_ROOM) : STACK_ROOM);
        for (size_t at = 0; at < sizeof sample; at++)
            bytes[(ring.tail + at) % sizeof bytes] = sample[at];
        store_u64((uint8_t *)positions.head, ring.tail + sizeof sample);
        rings_merge(&ring, 1, &scratch,
                    &(struct ring_reader){check_stack, NULL, sample, STACK_ROOM});
    }
    assert_int_equal(ring.tail, 300 * sizeof sample);
    buffer_deinit(&scratch);
}

struct gap_log {
    uint64_t taken, first_gap, gaps;
};

static void count_record(void *context, struct span record)
{
    (void)record;
    ((struct gap_log *)context)->taken++;
}

static void log_gap(void *context)
{
    struct gap_log *log = context;

    if (log->gaps++ == 0)
        log->first_gap = log->taken;
}

UNIT_TEST(a_gap_is_told_behind_the_last_record_of_a_full_ring)
{
    enum { SIZE = 64, FULL = 64 };
    static uint64_t words[FULL * SIZE / 8];
    struct buffer scratch = {0};

    for (size_t i = 0; i < FULL; i++)
        words[i * SIZE / 8] = load_u64(&(struct record_header){RECORD_SAMPLE, 0, SIZE});
    for (uint64_t count = FULL / 2; count <= FULL; count += FULL / 2) {
        struct positions positions = {0};
        struct ring ring = {&positions, (const uint8_t *)words, .size = sizeof words};
        struct gap_log log = {0};
        store_u64((uint8_t *)positions.head, count * SIZE);
        rings_merge(&ring, 1, &scratch, &(struct ring_reader){count_record, log_gap, &log, 0});
        assert_int_equal(log.taken, count);
        assert_int_equal(log.gaps, count == FULL);
        assert_int_equal(log.first_gap, count == FULL ? FULL : 0);
    }
}

UNIT_TEST(the_name_table_gives_back_every_function)
{
    enum { COUNT = 1000 };
    static char names[COUNT][32];
    uint64_t starts[COUNT + 1] = {BIT(63)};
    struct name_table table = {0};
    char name[TABLE_NAME_SIZE];

    for (size_t i = 0; i < COUNT; i++) {
        snprintf(names[i], sizeof names[i], "%s_%u", i / 7 % 2 ? "ext4" : "ext", random_below(200));
        if (random_below(4) == 0)
            name_table_add(&table, starts[i], "__internal_alias", true);
        name_table_add(&table, starts[i], names[i], true);
        if (random_below(4) == 0)
            name_table_add(&table, starts[i], "a_local_alias_with_a_long_name", false);
        starts[i + 1] = starts[i] + 1 + random_below(5000);
    }
    starts[COUNT] = UINT64_MAX;

    assert_null(name_table_find(&table, starts[0] - 1, name).name);
    for (size_t i = 0; i < COUNT; i++) {
        uint64_t address = random_below(2) ? starts[i] : starts[i + 1] - 1;
        struct function function = name_table_find(&table, address, name);
        assert_string_equal(function.name, names[i]);
        assert_int_equal(function.start, starts[i]);
        assert_int_equal(function.end, starts[i + 1]);
    }
    name_table_deinit(&table);
}

UNIT_TEST(blocked_time_is_stored_once)
{
    enum { THREADS = 50, SIZE = SAMPLE_PERIOD_AT + 8 };
    bool is_blocked[THREADS] = {0};
    struct off_cpu off_cpu = {0};
    struct buffer out = {0};
    uint64_t now = 1, expected = 0, stored = 0;

    for (; now < 5000; now++) {
        int32_t tid = (int32_t)random_below(THREADS);
        if (is_blocked[tid])
            off_cpu_release(&off_cpu, tid, now, &out);
        else
            buffer_put_zeros(off_cpu_hold(&off_cpu, tid, now), SIZE);
        is_blocked[tid] = !is_blocked[tid];
        if (now % 100 == 0)
            off_cpu_settle(&off_cpu, now, 30, &out);
        for (size_t i = 0; i < THREADS; i++)
            expected += is_blocked[i];
    }
    off_cpu_settle(&off_cpu, now, 0, &out);
    for (size_t at = 0; at < out.size; at += SIZE)
        stored += load_u64(out.data + at + SAMPLE_PERIOD_AT);
    assert_int_equal(stored, expected);
    off_cpu_deinit(&off_cpu);
    buffer_deinit(&out);
}

static void put_sample_of_size(struct buffer *out, size_t size)
{
    size_t start = record_begin(out, RECORD_SAMPLE, 0);

    buffer_put_zeros(out, size - sizeof(struct record_header));
    record_end(out, start);
}

UNIT_TEST(an_output_is_filled_to_its_limit_past_a_large_record)
{
    enum { SMALL = 56, LARGE = 8000, COUNT = 500 };
    struct metadata metadata = {0};
    struct buffer records = {0};

    for (size_t i = 0; i < COUNT; i++)
        put_sample_of_size(&records, i == 10 ? LARGE : SMALL);
    for (uint64_t limit = 10000; limit < records.size; limit += 997) {
        struct output_settings settings = {"/dev/null", .max_size = limit, .metadata = &metadata};
        struct output *output = output_open(&settings);
        struct output_totals totals;
        assert_non_null(output);
        output_publish(output, ".old");
        output_append(output, buffer_span(&records));
        assert_int_equal(output_close(output, &totals), OUTPUT_AT_LIMIT);
        assert_in_range(totals.size, limit - SMALL, limit);
    }
    buffer_deinit(&records);
}

UNIT_TEST(cpu_lists_are_parsed_strictly)
{
    static const char *const bad[] = {"", "1,", ",1", "2-1", "1-", "-1", "1024", "1 2", "0x1"};
    static const int expected[] = {0, 62, 63, 64, 1023};
    struct cpu_set set;
    size_t count = 0;

    assert_true(cpu_set_parse(&set, "1023,0,62-64"));
    assert_int_equal(cpu_set_count(&set), COUNT_OF(expected));
    cpu_set_for_each (cpu, &set)
        assert_int_equal(cpu, expected[count++]);
    assert_int_equal(count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(cpu_set_parse(&set, bad[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_attr_is_the_kernels),
        cmocka_unit_test(our_flags_are_the_kernels),
        cmocka_unit_test(our_control_page_is_the_kernels),
        cmocka_unit_test(rings_merge_in_order_across_wraps_and_past_4_gb),
        cmocka_unit_test(a_sample_that_wraps_keeps_all_the_stack_that_it_used),
        cmocka_unit_test(a_gap_is_told_behind_the_last_record_of_a_full_ring),
        cmocka_unit_test(the_name_table_gives_back_every_function),
        cmocka_unit_test(blocked_time_is_stored_once),
        cmocka_unit_test(an_output_is_filled_to_its_limit_past_a_large_record),
        cmocka_unit_test(cpu_lists_are_parsed_strictly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
