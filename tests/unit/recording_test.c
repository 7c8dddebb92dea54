/* Properties of the perf.data reader: order, and what is left of a file that is cut anywhere. */
#include "tests/unit/unit.h"

#include <zlib.h>

#include "common/diag.h"
#include "report/host/host.h"
#include "report/input/perf/read_ahead.h"
#include "report/input/recording.h"

enum { CPUS = 5 };

static const struct input_settings settings = {0};
static const struct attr attr = {
    .size = sizeof attr,
    .sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CALLCHAIN,
    .flags = ATTR_SAMPLE_ID_ALL,
};

/* A record's place in the file is its pid. */
struct script {
    struct buffer records;
    VEC(size_t) ends; /* Of the records that make entries. */
    VEC(uint64_t) times;
};

static void add_record(struct script *script, uint64_t time, size_t depth)
{
    static uint64_t chain[1000];
    struct sample sample = {.time = time, .pid = (int32_t)script->times.count};

    if (random_below(10) == 0) {
        comm_record_encode(&(struct comm_record){.pid = sample.pid, .name = "name"}, &attr, &sample,
                           &script->records);
    } else {
        sample.ip = chain[depth - 1] = time;
        sample.chain = (struct words){(const uint8_t *)chain, depth};
        sample_encode(&attr, &sample, MODE_USER, &script->records);
    }
    vec_push(&script->ends, script->records.size);
    vec_push(&script->times, time);
}

/* As a recorder drains its rings: each up to a moment within the round, with many equal times. */
static struct script write_script(size_t rounds, uint32_t round_length, uint32_t depth,
                                  bool mark_rounds)
{
    struct script script = {0};
    uint64_t clocks[CPUS] = {1, 1, 1, 1, 1};

    for (size_t round = 0; round < rounds; round++) {
        for (size_t cpu = 0; cpu < CPUS; cpu++) {
            uint64_t until = (round * CPUS + cpu + 1) * round_length / CPUS;
            for (; clocks[cpu] <= until; clocks[cpu] += random_below(4))
                add_record(&script, clocks[cpu], 1 + random_below(depth));
        }
        if (mark_rounds)
            record_end(&script.records, record_begin(&script.records, RECORD_FINISHED_ROUND, 0));
    }
    return script;
}

static void script_deinit(struct script *script)
{
    buffer_deinit(&script->records);
    vec_deinit(&script->ends);
    vec_deinit(&script->times);
}

static struct buffer wrap(const struct script *script, bool piped)
{
    struct buffer file = {0};
    size_t entry_size = sizeof attr + sizeof(struct file_section);
    struct file_header header = {
        .magic = PERF_MAGIC,
        .size = piped ? PIPE_HEADER_SIZE : sizeof header,
        .attr_entry_size = entry_size,
        .attrs = {sizeof header, entry_size},
        .data = {sizeof header + entry_size, script->records.size},
    };

    buffer_put(&file, &header, (size_t)header.size);
    if (piped)
        buffer_put(&file, &(struct record_header){RECORD_HEADER_ATTR, 0, 8 + sizeof attr}, 8);
    buffer_put(&file, &attr, sizeof attr);
    buffer_put_zeros(&file, piped ? 0 : sizeof(struct file_section));
    buffer_put(&file, script->records.data, script->records.size);
    return file;
}

/* Stored rather than deflated, so that the place of each byte is plain. */
static struct buffer gzip(struct buffer plain)
{
    struct buffer packed = {0};
    z_stream stream = {.next_in = plain.data, .avail_in = (uInt)plain.size};

    assert_int_equal(deflateInit2(&stream, 0, Z_DEFLATED, 16 + MAX_WBITS, 8, 0), Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, plain.size);
    stream.next_out = buffer_extend(&packed, stream.avail_out);
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    packed.size -= stream.avail_out;
    deflateEnd(&stream);
    buffer_deinit(&plain);
    return packed;
}

/* Checks the order and each entry, and returns how many there were. */
static size_t read_in_order(struct recording *recording, const struct script *script)
{
    size_t count = 0, previous = 0;

    for (const struct entry *entry; (entry = recording_next(recording)); count++) {
        size_t place = (size_t)(entry->kind == ENTRY_SAMPLE ? entry->sample.pid : entry->comm.pid);
        assert_true(place < script->times.count);
        uint64_t time = script->times.items[place], before = script->times.items[previous];
        assert_true(count == 0 || time > before || (time == before && place > previous));
        if (entry->kind == ENTRY_SAMPLE) {
            assert_int_equal(entry->sample.time, time);
            assert_int_equal(entry->sample.ip, time);
            assert_int_equal(words_at(entry->sample.chain, entry->sample.chain.count - 1), time);
        }
        previous = place;
    }
    assert_false(recording_failed(recording));
    return count;
}

static void check_whole(struct script script)
{
    for (unsigned form = 0; form < 4; form++) {
        struct buffer file = form & 2 ? gzip(wrap(&script, form & 1)) : wrap(&script, form & 1);
        struct recording *recording = recording_open_memory("test", buffer_span(&file), &settings);
        assert_non_null(recording);
        assert_int_equal(read_in_order(recording, &script), script.times.count);
        assert_false(recording_info(recording)->truncated);
        recording_close(recording);
        buffer_deinit(&file);
    }
    script_deinit(&script);
}

UNIT_TEST(entries_come_in_time_order_and_ties_in_file_order)
{
    for (unsigned i = 0; i < 40; i++)
        check_whole(write_script(1 + random_below(20), 5 + random_below(300), 30, i & 1));
}

UNIT_TEST(what_does_not_fit_in_memory_is_read_again)
{
    for (unsigned mark_rounds = 0; mark_rounds < 2; mark_rounds++) {
        struct script script = write_script(3, 1000, 1000, mark_rounds);
        assert_true(script.records.size > (size_t)BLOCK_SIZE * BLOCKS_IN_MEMORY * 3 / 2);
        check_whole(script);
    }
}

/* Of a real file, as only that is read ahead. */
static void check_stored(const struct script *script, struct span file, size_t whole)
{
    char *path = host_write_temporary(file);
    struct recording *recording = recording_open(path, &settings);

    assert_int_equal(read_in_order(recording, script), whole);
    assert_int_equal(recording_info(recording)->truncated, whole < script->ends.count);
    recording_close(recording);

    recording = recording_open(path, &settings);
    for (size_t i = 0; i < whole / 3; i++)
        assert_non_null(recording_next(recording));
    recording_close(recording);
    host_remove(path);
    free(path);
}

UNIT_TEST(a_file_that_is_read_ahead_may_end_or_be_closed_anywhere)
{
    for (unsigned mark_rounds = 0; mark_rounds < 2; mark_rounds++) {
        struct script script = write_script(30, 80, 1000, mark_rounds);
        struct buffer file = wrap(&script, false);
        size_t start = file.size - script.records.size;

        assert_true(file.size > (size_t)BLOCK_SIZE * (BLOCKS_IN_MEMORY + 4));
        check_stored(&script, buffer_span(&file), script.ends.count);
        for (size_t i = 0; i < 9; i++) {
            size_t size = start + BLOCK_SIZE + i / 3 * AHEAD_SIZE + i % 3 - 1, whole = 0;
            while (start + script.ends.items[whole] <= size)
                whole++;
            check_stored(&script, (struct span){file.data, size}, whole);
        }
        buffer_deinit(&file);
        script_deinit(&script);
    }
}

static void check_every_cut(const struct script *script, bool piped, bool gzipped)
{
    enum { GZIP_HEAD = 10 + 5, GZIP_TAIL = 8 };
    struct buffer file = gzipped ? gzip(wrap(script, piped)) : wrap(script, piped);
    size_t end = file.size - (gzipped ? GZIP_TAIL : 0), start = end - script->records.size;
    size_t needed = piped ? PIPE_HEADER_SIZE + (gzipped ? GZIP_HEAD : 0U) : start;

    for (size_t size = 0, whole = 0; size < end; size++) {
        whole += start + script->ends.items[whole] == size;
        struct recording *recording =
            recording_open_memory("test", (struct span){file.data, size}, &settings);
        assert_int_equal(recording != NULL, size >= needed);
        if (!recording)
            continue;

        /* Only a plain pipe can end between two records unnoticed. */
        bool between = size == start || (whole && size == start + script->ends.items[whole - 1]);
        assert_int_equal(read_in_order(recording, script), whole);
        assert_int_equal(recording_info(recording)->truncated, !(between && piped && !gzipped));
        recording_close(recording);
    }
    buffer_deinit(&file);
}

UNIT_TEST(a_cut_anywhere_gives_the_whole_records_before_it)
{
    struct script script = write_script(2, 5, 4, false);

    for (unsigned form = 0; form < 4; form++)
        check_every_cut(&script, form & 1, form & 2);
    script_deinit(&script);
}

UNIT_TEST(binaries_are_told_apart_by_build_id)
{
    struct recording_info info = {0};
    struct build_id first = {1, {1}}, second = {1, {2}}, third = {1, {3}};

    const struct recorded_binary *older = recording_info_add_binary(&info, "/app", NULL);
    assert_ptr_equal(recording_info_add_binary(&info, "/app", &first), older);
    const struct recorded_binary *newer = recording_info_add_binary(&info, "/app", &second);
    assert_ptr_not_equal(newer, older);
    assert_ptr_equal(recording_info_binary(&info, "/app", &first), older);
    assert_ptr_equal(recording_info_binary(&info, "/app", &(struct build_id){0}), newer);
    assert_null(recording_info_binary(&info, "/app", &third));
    assert_null(recording_info_binary(&info, "/other", &first));
    recording_info_deinit(&info);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_come_in_time_order_and_ties_in_file_order),
        cmocka_unit_test(what_does_not_fit_in_memory_is_read_again),
        cmocka_unit_test(a_file_that_is_read_ahead_may_end_or_be_closed_anywhere),
        cmocka_unit_test(a_cut_anywhere_gives_the_whole_records_before_it),
        cmocka_unit_test(binaries_are_told_apart_by_build_id),
    };

    diag_set_level(DIAG_SILENT);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
