#include "report/schedule/lifetimes.h"

#include "common/text.h"

enum { KERNEL_NAME_LENGTH = 15 };

struct life {
    struct lifetime known;  /* Its `program` is NULL until a record names it. */
    const char *exec_name;  /* The kernel's name for it: the start of the program's file name. */
    const char *first_file; /* Of code, since the exec: the program, or else its interpreter. */
    bool has_executed, is_watched, is_placed;
    uint32_t listed_as; /* It, or else its nearest ancestor that is in the schedule; or NO_ID. */
};

static uint32_t *life_id(struct lifetimes *lifetimes, int32_t pid)
{
    uint32_t latest = lifetimes->life_of_pid.latest; /* Each sample asks several times. */

    if (lifetimes->life_of_pid.count &&
        lifetimes->life_of_pid.keys.keys.items[latest].a == (uint32_t)pid)
        return &lifetimes->life_of_pid.items[latest];
    return key_map_at(&lifetimes->life_of_pid, (uint32_t)pid, 0, NO_ID);
}

static struct life *add_life(struct lifetimes *lifetimes, int32_t pid, struct life life)
{
    *life_id(lifetimes, pid) = (uint32_t)lifetimes->all.count;
    life.known.pid = pid;
    life.known.ended_later = true;
    vec_push(&lifetimes->all, life);
    return vec_last(&lifetimes->all);
}

/* It lasts until the next call. */
static struct life *life_of(struct lifetimes *lifetimes, int32_t pid)
{
    uint32_t id = *life_id(lifetimes, pid);

    if (id != NO_ID)
        return &lifetimes->all.items[id];
    return add_life(lifetimes, pid,
                    (struct life){.known = {.parent = NO_ID, .began_earlier = true}});
}

void lifetimes_fork(struct lifetimes *lifetimes, const struct fork_record *fork, uint64_t time)
{
    if (fork->pid != fork->tid || fork->pid == fork->parent_pid)
        return;
    if (fork->existing || !time) {
        life_of(lifetimes, fork->pid)->known.parent_pid = MAX(fork->parent_pid, 0);
        return;
    }
    struct life child = *life_of(lifetimes, fork->parent_pid);
    child.known = (struct lifetime){
        .parent_pid = fork->parent_pid,
        .parent = *life_id(lifetimes, fork->parent_pid),
        .comm = child.known.comm,
        .program = child.known.program,
        .arguments = child.known.arguments,
        .start = time,
    };
    child.has_executed = child.is_watched = false;
    add_life(lifetimes, fork->pid, child);
}

/* The first thread need not be the last to end. */
void lifetimes_exit(struct lifetimes *lifetimes, const struct fork_record *exit, uint64_t time)
{
    struct lifetime *known = &life_of(lifetimes, exit->pid)->known;

    known->end = time;
    known->ended_later &= exit->tid != exit->pid;
    if (!known->parent_pid && exit->tid == exit->pid && exit->parent_pid != exit->pid)
        known->parent_pid = MAX(exit->parent_pid, 0);
}

static const char *keep_text(struct lifetimes *lifetimes, struct span text)
{
    return blob_set_text(&lifetimes->profile->strings,
                         blob_set_intern(&lifetimes->profile->strings, text.data, text.size));
}

/* A file of another name is an interpreter, or what a link led to. Then only the name is sure. */
static const char *program_of(const struct life *life)
{
    const char *name = life->exec_name ? life->exec_name : "";
    const char *file = life->first_file;

    if (life->known.program)
        return life->known.program;
    return file && text_starts_with(text_of(strrchr(file, '/') + 1), name) ? file : name;
}

void lifetimes_name(struct lifetimes *lifetimes, const struct comm_record *comm, uint64_t time)
{
    if (comm->tid != comm->pid)
        return;
    struct life *life = life_of(lifetimes, comm->pid);
    struct lifetime *known = &life->known;

    /* Without its fork, as for the recorder's own command, its exec is the best start there is. */
    if (comm->exec && known->began_earlier) {
        known->start = time;
        known->began_earlier = false;
    }
    if (comm->exec && life->has_executed && !known->first_program)
        known->first_program = program_of(life);
    life->has_executed |= comm->exec;
    known->comm = profile_string(lifetimes->profile, comm->name);
    if (comm->exec || !life->exec_name)
        life->exec_name = known->comm;
    if (comm->exec) {
        life->first_file = known->program = NULL;
        known->arguments = (struct span){0};
        known->ended_later = true;
    }
    if (!known->parent_pid)
        known->parent_pid = comm->parent_pid;

    struct span command = comm->command, program = text_take_until(&command, '\0');
    if (program.size && !known->program)
        known->program = keep_text(lifetimes, program);
    if (command.size)
        known->arguments = (struct span){(const void *)keep_text(lifetimes, command), command.size};
}

void lifetimes_map(struct lifetimes *lifetimes, const struct map_record *map)
{
    if (map->in_kernel || map->path[0] != '/' || map->path[1] == '/')
        return;
    struct life *life = life_of(lifetimes, map->pid);
    if (!life->first_file)
        life->first_file = profile_string(lifetimes->profile, map->path);
}

void lifetimes_exec(struct lifetimes *lifetimes, int32_t pid, struct span path)
{
    if (path.size)
        life_of(lifetimes, pid)->known.program = keep_text(lifetimes, path);
}

void lifetimes_watch(struct lifetimes *lifetimes, int32_t pid)
{
    life_of(lifetimes, pid)->is_watched = true;
}

void lifetimes_add_sample(struct lifetimes *lifetimes, int32_t pid)
{
    life_of(lifetimes, pid)->known.samples++;
}

void lifetimes_add_cpu_time(struct lifetimes *lifetimes, int32_t pid, uint64_t duration)
{
    life_of(lifetimes, pid)->known.cpu_time += duration;
}

static bool is_listed(struct lifetimes *lifetimes, const struct life *life, struct filter *filter,
                      struct time_window window)
{
    const struct lifetime *known = &life->known;

    if (known->pid <= 0 || (!life->is_watched && (lifetimes->only_watched || !known->comm)) ||
        known->start > window.last || (!known->ended_later && known->end < window.first))
        return false;
    return filter_passes_task(
        filter, &(struct thread){known->comm ? known->comm : "", known->pid, known->pid});
}

/* `#!/usr/bin/env sh` reaches the interpreter by a second exec, which is handed the script. The
 * first program may be known only by the start of its file's name. */
static const char *find_script(const struct lifetime *known)
{
    struct span rest = known->arguments;

    text_take_until(&rest, '\0');
    for (int i = 0; i < MOST_WORDS_BEFORE_SCRIPT && rest.size; i++) {
        const char *word = (const char *)text_take_until(&rest, '\0').data;
        const char *slash = strrchr(word, '/');
        if (strcmp(word, known->first_program) == 0 ||
            (slash && strncmp(slash + 1, known->first_program, KERNEL_NAME_LENGTH) == 0))
            return word;
    }
    return NULL;
}

static void list(struct lifetimes *lifetimes, struct life *life, struct time_window window)
{
    struct lifetime known = life->known;

    known.parent = life->listed_as;
    known.comm = known.comm ? known.comm : "";
    known.program = program_of(life);
    const char *script = known.first_program ? find_script(&known) : NULL;
    if (script) {
        known.program = script;
        known.first_program = NULL;
    }
    known.began_earlier |= known.start < window.first;
    known.ended_later |= known.end > window.last;
    known.start = MAX(known.start, window.first);
    known.end = known.ended_later ? window.last : MAX(known.end, known.start);
    life->listed_as = (uint32_t)lifetimes->schedule->processes.count;
    vec_push(&lifetimes->schedule->processes, known);
}

/* A process that was there already names its parent only by pid, and may be told of before it. */
static void find_first_parents(struct lifetimes *lifetimes)
{
    for (size_t id = lifetimes->all.count; id-- > 0;)
        *life_id(lifetimes, lifetimes->all.items[id].known.pid) = (uint32_t)id;
    vec_for_each (struct life, life, &lifetimes->all)
        if (life->known.parent == NO_ID && life->known.parent_pid)
            life->known.parent = *life_id(lifetimes, life->known.parent_pid);
}

void lifetimes_finish(struct lifetimes *lifetimes, struct filter *filter, struct time_window window)
{
    struct life *all = lifetimes->all.items;
    VEC(uint32_t) lineage = {0};

    /* Parents go first. Seeing each only once also breaks any circle that a file makes up. */
    find_first_parents(lifetimes);
    for (uint32_t first = 0; first < lifetimes->all.count; first++) {
        for (uint32_t id = first; id != NO_ID && !all[id].is_placed; id = all[id].known.parent) {
            all[id].is_placed = true;
            all[id].listed_as = NO_ID;
            vec_push(&lineage, id);
        }
        for (; lineage.count; lineage.count--) {
            struct life *life = &all[*vec_last(&lineage)];
            if (life->known.parent != NO_ID)
                life->listed_as = all[life->known.parent].listed_as;
            if (is_listed(lifetimes, life, filter, window))
                list(lifetimes, life, window);
        }
    }
    vec_deinit(&lineage);
    vec_deinit(&lifetimes->all);
    key_map_deinit(&lifetimes->life_of_pid);
}
