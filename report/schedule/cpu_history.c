#include "report/schedule/cpu_history.h"

/* A question goes back this many turns, so that its cost is bounded. After shrinking, it takes
 * hundreds of threads that want one CPU at once to have more. */
enum { TURNS_SEARCHED = 2048 };

struct cpu_turns *cpu_history_find(struct cpu_history *history, int32_t cpu)
{
    if (cpu < 0 || cpu >= CPUS_MAX)
        return NULL;
    while (history->cpus.count <= (size_t)cpu)
        vec_push(&history->cpus, (struct cpu_turns){.current = NO_ID});
    return &history->cpus.items[cpu];
}

void cpu_history_add(struct cpu_history *history, struct cpu_turns *cpu, uint64_t time,
                     uint32_t thread)
{
    if (time <= cpu->last_switch)
        return;
    if (thread != NO_ID) {
        vec_push(&cpu->turns, (struct turn){time, time - cpu->last_switch, thread});
        history->turn_count++;
    }
    cpu->last_switch = time;
}

static uint32_t *slot_of(struct cpu_history *history, uint32_t thread)
{
    while (history->slots.count <= thread)
        vec_push(&history->slots, 0);
    return &history->slots.items[thread];
}

static void add_to_totals(struct cpu_history *history, uint32_t thread, uint64_t duration)
{
    uint32_t *slot = slot_of(history, thread);

    if (!*slot) {
        vec_push(&history->totals, (struct rival){thread, 0});
        *slot = (uint32_t)history->totals.count;
    }
    history->totals.items[*slot - 1].duration += duration;
}

/* Returns the new count. */
static uint32_t insert_rival(struct rival rivals[RIVALS_MAX], uint32_t count, struct rival rival)
{
    uint32_t place = count;

    for (; place > 0 && rivals[place - 1].duration < rival.duration; place--)
        if (place < RIVALS_MAX)
            rivals[place] = rivals[place - 1];
    if (place < RIVALS_MAX)
        rivals[place] = rival;
    return MIN(count + 1, RIVALS_MAX);
}

uint32_t cpu_history_rivals(struct cpu_history *history, int32_t cpu, uint64_t start, uint64_t now,
                            uint32_t waiter, struct rival rivals[RIVALS_MAX])
{
    const struct cpu_turns *of_cpu = cpu_history_find(history, cpu);
    uint32_t count = 0;

    if (!of_cpu)
        return 0;
    history->totals.count = 0;
    if (of_cpu->current != NO_ID && now > MAX(start, of_cpu->last_switch))
        add_to_totals(history, of_cpu->current, now - MAX(start, of_cpu->last_switch));

    size_t oldest = of_cpu->turns.count - MIN(of_cpu->turns.count, TURNS_SEARCHED);
    for (size_t i = of_cpu->turns.count; i > oldest && of_cpu->turns.items[i - 1].end > start;
         i--) {
        const struct turn *turn = &of_cpu->turns.items[i - 1];
        add_to_totals(history, turn->thread, MIN(turn->duration, MIN(turn->end, now) - start));
    }
    vec_for_each (const struct rival, total, &history->totals) {
        history->slots.items[total->thread] = 0;
        if (total->thread != waiter)
            count = insert_rival(rivals, count, *total);
    }
    return count;
}

/* Turns that lie wholly between the same two moments are merged by thread. One that has a moment
 * within it stays as it is, since a question may need only its later part. */
static void shrink_turns(struct cpu_history *history, struct cpu_turns *cpu,
                         const uint64_t *moments, size_t count)
{
    struct turn *turns = cpu->turns.items;
    size_t kept = 0, passed = 0, first_open = 0;

    for (size_t i = 0; i < cpu->turns.count; i++) {
        struct turn turn = turns[i];
        bool follows_moment = false;
        for (; passed < count && moments[passed] < turn.end; passed++)
            follows_moment = true;
        if (passed == 0)
            continue;

        uint32_t *slot = slot_of(history, turn.thread);
        if (follows_moment) {
            first_open = kept + 1;
        } else if (*slot > first_open) {
            turns[*slot - 1].duration += turn.duration;
            turns[*slot - 1].end = turn.end;
            continue;
        }
        turns[kept++] = turn;
        *slot = (uint32_t)kept;
    }
    for (size_t i = 0; i < kept; i++)
        history->slots.items[turns[i].thread] = 0;
    cpu->turns.count = kept;
}

void cpu_history_shrink(struct cpu_history *history, const uint64_t *moments, size_t count)
{
    history->turn_count = 0;
    vec_for_each (struct cpu_turns, cpu, &history->cpus) {
        shrink_turns(history, cpu, moments, count);
        history->turn_count += cpu->turns.count;
    }
}

void cpu_history_deinit(struct cpu_history *history)
{
    vec_for_each (struct cpu_turns, cpu, &history->cpus)
        vec_deinit(&cpu->turns);
    vec_deinit(&history->cpus);
    vec_deinit(&history->slots);
    vec_deinit(&history->totals);
}
