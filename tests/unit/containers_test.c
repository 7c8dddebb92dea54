#include "tests/unit/unit.h"

#include "common/containers/blob_set.h"
#include "common/containers/key_set.h"

static bool index_has(const struct hash_index *index, uint32_t hash, uint32_t id)
{
    struct hash_probe probe = hash_index_probe(index, hash);
    while (hash_index_next(index, &probe))
        if (probe.id == id)
            return true;
    return false;
}

/* Few hashes, at the top of the range, so that runs collide and wrap around the table's end. */
UNIT_TEST(index_agrees_with_a_list_through_additions_and_removals)
{
    enum { IDS = 200 };
    struct hash_index index = {0};
    bool present[IDS] = {false};
    uint32_t hashes[IDS];

    for (uint32_t id = 0; id < IDS; id++)
        hashes[id] = random_below(40) - 20;
    for (int step = 0; step < 3000; step++) {
        uint32_t id = random_below(IDS);
        if (present[id])
            hash_index_remove(&index, hashes[id], id);
        else
            hash_index_add(&index, hashes[id], id);
        present[id] = !present[id];
        if (random_below(step < 1000 ? 10 : 500) == 0) {
            hash_index_clear(&index);
            memset(present, 0, sizeof present);
        }
        for (id = 0; id < IDS; id++)
            assert_int_equal(index_has(&index, hashes[id], id), present[id]);
    }
    hash_index_deinit(&index);
}

UNIT_TEST(key_set_numbers_pairs_in_order_of_first_sight)
{
    enum { SIDE = 60 };
    static uint32_t number_plus_one[SIDE][SIDE];
    struct key_set set = {0};
    uint32_t distinct = 0;

    for (int step = 0; step < 10000; step++) {
        uint32_t a = random_below(SIDE), b = random_below(SIDE);
        assert_int_equal(key_set_find(&set, (uint64_t)a << 40, b), number_plus_one[a][b] - 1);
        if (!number_plus_one[a][b])
            number_plus_one[a][b] = ++distinct;
        assert_int_equal(key_set_intern(&set, (uint64_t)a << 40, b), number_plus_one[a][b] - 1);
    }
    key_set_deinit(&set);
}

UNIT_TEST(key_map_computes_a_value_only_for_a_new_pair)
{
    enum { SIDE = 40 };
    static uint32_t expected[SIDE][SIDE];
    KEY_MAP(uint32_t) map = {0};
    uint32_t computed = 0, distinct = 0;

    for (int step = 0; step < 5000; step++) {
        uint32_t a = random_below(SIDE), b = random_below(SIDE);
        const uint32_t *found = key_map_find(&map, a, b);
        assert_int_equal(found ? *found : 0, expected[a][b]);
        if (!expected[a][b])
            expected[a][b] = ++distinct;
        uint32_t value = *key_map_at(&map, a, b, ++computed);
        assert_int_equal(value, expected[a][b]);
        assert_int_equal(map.latest, value - 1);
    }
    assert_int_equal(computed, distinct);
    key_map_deinit(&map);
}

UNIT_TEST(blob_set_tells_prefixes_apart_and_its_copies_stay_put)
{
    enum { LONGEST = 3000 };
    static const uint8_t zeros[LONGEST];
    static const uint8_t *copies[LONGEST];
    struct blob_set set = {0};

    for (uint32_t size = 0; size < LONGEST; size++) {
        assert_int_equal(blob_set_find(&set, zeros, size), NO_ID);
        assert_int_equal(blob_set_intern(&set, zeros, size), size);
        copies[size] = set.blobs.items[size].data;
        assert_int_equal((uintptr_t)copies[size] % 8, 0);
    }
    for (uint32_t size = 0; size < LONGEST; size++) {
        assert_int_equal(blob_set_intern(&set, zeros, size), size);
        assert_ptr_equal(set.blobs.items[size].data, copies[size]);
    }
    assert_ptr_equal(blob_set_keep(&set, "main"), blob_set_keep(&set, (char[]){"main"}));
    blob_set_deinit(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(index_agrees_with_a_list_through_additions_and_removals),
        cmocka_unit_test(key_set_numbers_pairs_in_order_of_first_sight),
        cmocka_unit_test(key_map_computes_a_value_only_for_a_new_pair),
        cmocka_unit_test(blob_set_tells_prefixes_apart_and_its_copies_stay_put),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
