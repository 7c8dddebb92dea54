#include "tests/unit/unit.h"

#include "common/process/tasks.h"

enum { ADDRESSES = 200, SPACES = 5 };

/* An address space the slow way: what is at each address. Object 0 is nothing. */
struct model {
    uint32_t object[ADDRESSES];
    uint64_t offset[ADDRESSES];
};

static void assert_same(const struct address_space *space, const struct model *model)
{
    const struct mapping *ahead = NULL;

    for (uint64_t address = ADDRESSES; address-- > 0;) {
        const struct mapping *found = address_space_find(space, address);
        assert_int_equal(found ? found->object : 0, model->object[address]);
        if (found) {
            assert_int_equal(mapping_file_offset(found, address), model->offset[address]);
            ahead = found;
        }
        assert_ptr_equal(address_space_next(space, address), ahead);
    }
}

UNIT_TEST(spaces_agree_with_a_model_through_overlaps_and_forks)
{
    struct address_space spaces[SPACES] = {0};
    static struct model models[SPACES];

    for (uint32_t object = 1; object < 2000; object++) {
        uint32_t which = random_below(SPACES), parent = random_below(SPACES);
        if (random_below(8) == 0) {
            struct address_space copy = address_space_copy(&spaces[parent]);
            address_space_deinit(&spaces[which]);
            spaces[which] = copy;
            models[which] = models[parent];
        }

        uint64_t start = random_below(ADDRESSES), end = start + random_below(30);
        struct mapping mapping = {start, MIN(end, ADDRESSES), random_below(1000), object};
        uint64_t version = spaces[which].version;
        address_space_map(&spaces[which], mapping);
        assert_int_equal(spaces[which].version != version, start < end);
        for (uint64_t address = start; address < mapping.end; address++) {
            models[which].object[address] = object;
            models[which].offset[address] = mapping.offset + address - start;
        }
        for (size_t i = 0; i < SPACES; i++)
            assert_same(&spaces[i], &models[i]);
    }
    for (size_t i = 0; i < SPACES; i++)
        address_space_deinit(&spaces[i]);
}

static void map(struct tasks *tasks, int32_t pid, uint32_t object)
{
    tasks_apply_map(
        tasks,
        &(struct map_record){.pid = pid, .tid = pid, .start = 16, .size = 16, .path = "/app"},
        object);
}

static uint32_t object_seen_by(struct tasks *tasks, int32_t pid, int32_t tid)
{
    const struct mapping *found =
        address_space_find(&tasks_get(tasks, pid, tid)->process->space, 20);
    return found ? found->object : NO_ID;
}

static void start(struct tasks *tasks, int32_t pid, int32_t tid, int32_t parent)
{
    tasks_apply_fork(tasks, &(struct fork_record){pid, parent, tid, parent, 0, false});
}

static void end(struct tasks *tasks, int32_t pid, int32_t tid)
{
    tasks_apply_exit(tasks, &(struct fork_record){.pid = pid, .tid = tid});
}

UNIT_TEST(threads_share_maps_and_children_copy_them)
{
    struct tasks tasks = {0};

    tasks_apply_comm(&tasks, &(struct comm_record){10, 10, false, .name = "parent"});
    map(&tasks, 10, 1);
    start(&tasks, 10, 11, 10);
    start(&tasks, 20, 20, 10);
    map(&tasks, 10, 2);
    assert_int_equal(object_seen_by(&tasks, 10, 11), 2);
    assert_int_equal(object_seen_by(&tasks, 20, 20), 1);
    assert_string_equal(tasks_get(&tasks, 20, 20)->comm, "parent");

    tasks_apply_comm(&tasks, &(struct comm_record){20, 20, true, .name = "child"});
    assert_int_equal(object_seen_by(&tasks, 20, 20), NO_ID);
    assert_int_equal(object_seen_by(&tasks, 10, 10), 2);
    tasks_deinit(&tasks);
}

UNIT_TEST(the_dead_are_forgotten_but_not_a_leader_whose_threads_run)
{
    struct tasks tasks = {0};

    map(&tasks, 1, 7);
    start(&tasks, 2, 2, 1);
    start(&tasks, 2, 3, 2);
    end(&tasks, 2, 2);
    for (int32_t pid = 100; pid < 20000; pid += 2) {
        start(&tasks, pid, pid, 1);
        start(&tasks, pid, pid + 1, pid);
        end(&tasks, pid, pid + (pid % 4 ? 0 : 1));
        end(&tasks, pid, pid + (pid % 4 ? 1 : 0));
        assert_int_equal(object_seen_by(&tasks, pid, pid + 1), 7);
    }
    assert_in_range(tasks.all.count, 1, TASKS_DEAD_KEPT + 5);
    start(&tasks, 2, 4, 2);
    assert_int_equal(object_seen_by(&tasks, 2, 4), 7);
    tasks_deinit(&tasks);
}

UNIT_TEST(any_order_of_records_leaves_a_sound_table)
{
    struct tasks tasks = {0};

    for (int step = 0; step < 100000; step++) {
        int32_t pid = (int32_t)random_below(40) - 1, tid = (int32_t)random_below(900) - 1;
        tid = random_below(2) ? pid : tid;
        if (random_below(2))
            start(&tasks, pid, tid, (int32_t)random_below(40));
        else
            end(&tasks, pid, tid);
        map(&tasks, (int32_t)random_below(40), 1);
        assert_ptr_equal(tasks_get(&tasks, pid, tid), tasks_get(&tasks, pid, tid));
    }
    vec_for_each (struct task *, task, &tasks.all)
        assert_ptr_equal(tasks_find(&tasks, (*task)->tid), *task);
    tasks_deinit(&tasks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spaces_agree_with_a_model_through_overlaps_and_forks),
        cmocka_unit_test(threads_share_maps_and_children_copy_them),
        cmocka_unit_test(the_dead_are_forgotten_but_not_a_leader_whose_threads_run),
        cmocka_unit_test(any_order_of_records_leaves_a_sound_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
