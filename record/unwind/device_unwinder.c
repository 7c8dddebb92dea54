#include "record/unwind/device_unwinder.h"

#include "common/memory.h"
#include "record/system/maps.h"
#include "record/unwind/absent_pages.h"
#include "record/unwind/libunwind_rules.h"

/* Under a megabyte, and enough for all the hot code of a large program. */
enum { SITES_MAX = 6000 };

struct device_unwinder {
    const struct binaries *binaries;
    struct libunwind_rules *libunwind;
    struct walker *walker;
    const struct machine *machines[2]; /* Of 32-bit and of 64-bit processes. */
    struct absent_pages absent;
    bool has_discarded_walks;
};

static const struct elf *open_object(void *context, uint32_t object)
{
    const struct device_unwinder *unwinder = context;
    return binaries_intact_elf(unwinder->binaries, object);
}

static const char *path_of(void *context, uint32_t object)
{
    const struct device_unwinder *unwinder = context;
    const struct binary *binary = binaries_find(unwinder->binaries, object);

    return binary ? binary->path : "/";
}

static struct rule find_rule(void *context, uint32_t object, const struct elf *elf,
                             uint64_t address)
{
    const struct device_unwinder *unwinder = context;

    (void)object;
    return libunwind_rules_find(unwinder->libunwind, elf, address);
}

struct device_unwinder *device_unwinder_create(const struct binaries *binaries)
{
    struct device_unwinder *unwinder = xcalloc(1, sizeof *unwinder);

    unwinder->binaries = binaries;
    unwinder->machines[0] = machine_of_process(machine_native(), REGISTERS_32);
    unwinder->machines[1] = machine_of_process(machine_native(), REGISTERS_64);
    unwinder->libunwind = libunwind_rules_create();
    unwinder->walker = walker_create(&(struct rule_source){
        .context = unwinder,
        .open = open_object,
        .find_rule = find_rule,
        .path_of = path_of,
        .read_memory = maps_copy_memory,
        .sites_max = SITES_MAX,
        .only_certain = true,
    });
    return unwinder;
}

void device_unwinder_destroy(struct device_unwinder *unwinder)
{
    if (!unwinder)
        return;
    walker_destroy(unwinder->walker);
    libunwind_rules_destroy(unwinder->libunwind);
    absent_pages_deinit(&unwinder->absent);
    free(unwinder);
}

void device_unwinder_end_round(struct device_unwinder *unwinder)
{
    unwinder->absent.round++;
}

/* Walks again with each page that the last walk missed. Only a whole and proven result is used. */
static struct walk *walk_past_absent_pages(struct device_unwinder *unwinder,
                                           const struct walk_request *request, struct walk *walk)
{
    struct kept_pages *kept = absent_pages_find(&unwinder->absent, request, walk);
    uint64_t first_missed = walk->missed;
    struct walk_request again = *request;
    struct sample longer = *request->sample;

    again.sample = &longer;
    again.copy_size = SIZE_MAX;
    while (kept && walk->end == STACK_PAGE_ABSENT) {
        struct span stack =
            absent_pages_extend(&unwinder->absent, kept, request->sample->user_stack, walk->missed);
        if (stack.size <= longer.user_stack.size)
            break;
        longer.user_stack = stack;
        walk = walker_walk(unwinder->walker, &again);
    }
    if (walk->end == STACK_WHOLE && absent_pages_are_proven(&unwinder->absent, kept, first_missed))
        return walk;
    return walker_walk(unwinder->walker, request);
}

const struct walk *device_unwinder_walk(struct device_unwinder *unwinder,
                                        const struct address_space *space, const struct attr *attr,
                                        const struct sample *sample)
{
    /* Kernels that lose a 32-bit process's pc are 64-bit, so their own addresses are large. */
    struct walk_request request = {
        .machine = unwinder->machines[sample->user_registers.abi == REGISTERS_64],
        .space = space,
        .sample = sample,
        .copy_size = attr->user_stack_size,
        .in_user_mode = sample->ip <= UINT32_MAX,
    };
    struct walk *walk = walker_walk(unwinder->walker, &request);

    if (UNLIKELY(walk->end == STACK_PAGE_ABSENT)) {
        unwinder->has_discarded_walks = true;
        walk = walk_past_absent_pages(unwinder, &request, walk);
    }
    /* What is familiar to the walker may be new to our caller. */
    if (UNLIKELY(unwinder->has_discarded_walks))
        walk->familiar = walk->depth;
    if (walk->end != STACK_WHOLE)
        walker_prepare_resume(unwinder->walker);
    return walk;
}
