/* The recorded device as it was at one moment: its threads, their maps and its kernel. It turns the
 * addresses of that moment into a profile's frames. */
#pragma once

#include "common/process/tasks.h"
#include "report/binaries/locator.h"
#include "report/input/recording.h"
#include "report/profile/profile.h"

enum { FRAME_CACHE_BITS = 16 };

struct cached_frame {
    uint64_t address;
    uint32_t context; /* See frame_context(). 0 for an empty slot. */
    uint32_t frame;
};

struct device {
    struct profile *profile;
    struct locator *locator;
    const struct recording_info *recording;
    struct tasks tasks;
    struct task *last_task; /* NULL after any change. */
    struct address_space modules;
    uint32_t kernel; /* A binary, or NO_ID until it is needed. */
    struct cached_frame *cache;
    VEC(uint64_t) inodes; /* By binary: the last that was mapped, or 0. */
    bool told_of_namesakes;
};

/* The arguments outlive the device. */
void device_init(struct device *device, struct profile *profile, struct locator *locator,
                 const struct recording_info *recording);
void device_deinit(struct device *device);

/* Any entry but a sample. */
void device_apply(struct device *device, const struct entry *entry);

/* Makes up a task that it has not heard of. */
static inline struct task *device_task(struct device *device, int32_t pid, int32_t tid)
{
    const struct task *last = device->last_task;

    if (!last || last->tid != tid || last->process->pid != pid)
        device->last_task = tasks_get(&device->tasks, pid, tid);
    return device->last_task;
}

/* The profile's thread for this task, under its present name. */
uint32_t device_thread(struct device *device, struct task *task);

/* A `space` of NULL is the kernel's. */
uint32_t device_find_frame(struct device *device, const struct address_space *space,
                           uint64_t address, bool is_return);

/* All that a frame depends on besides its address. */
static inline uint32_t frame_context(const struct device *device, const struct address_space *space,
                                     bool is_return)
{
    uint64_t version = space ? space->version : device->modules.version;
    return (uint32_t)(version + 1) << 2 | (space ? 2U : 0U) | is_return;
}

/* Neighbouring instructions get neighbouring slots: they cannot collide, and share cache lines. */
static inline struct cached_frame *frame_slot(const struct device *device, uint32_t context,
                                              uint64_t address)
{
    uint32_t start = ((uint32_t)(address >> (FRAME_CACHE_BITS + 1)) + context) * 0x9e3779b1U >> 16;
    return &device->cache[(start + (address >> 1)) % BIT(FRAME_CACHE_BITS)];
}

/* device_find_frame() through a cache: a profile has few distinct addresses. */
static inline uint32_t device_frame(struct device *device, const struct address_space *space,
                                    uint64_t address, bool is_return)
{
    uint32_t context = frame_context(device, space, is_return);
    struct cached_frame *slot = frame_slot(device, context, address);

    if (UNLIKELY(slot->address != address || slot->context != context))
        *slot = (struct cached_frame){address, context,
                                      device_find_frame(device, space, address, is_return)};
    return slot->frame;
}
