#include "report/profile/place.h"

#include "common/text.h"

/* Lists of words. A `*` at the end of one stands for any ending. */
static const char system_libraries[] =
    "libc.so* libc-* libpthread* librt.so* librt-* ld-* ld.so* libuClibc* libstdc++* libc++* "
    "libgcc_s*";
static const char system_functions[] =
    "__* _IO_* pthread_* sem_* futex_* do_futex_wait* lll_* cnd_* mtx_* thrd_* mq_* epoll_* std::* "
    "runtime.* syscall.* sync.* internal/* syscall sleep usleep nanosleep clock_nanosleep pause "
    "sigsuspend sigwait sigwaitinfo sigtimedwait wait wait4 waitpid waitid system do_system vfork "
    "fork posix_spawn* poll ppoll select pselect read readv pread pread64 write writev pwrite "
    "pwrite64 open open64 openat close ioctl fcntl fcntl64 flock lockf fsync fdatasync sync msync "
    "accept accept4 connect recv recvfrom recvmsg send sendto sendmsg semop semtimedop msgrcv "
    "msgsnd sched_yield kill raise fread fwrite fgets fputs fflush fclose new_do_write";
static const char scheduler_functions[] =
    "schedule* __schedule* io_schedule* preempt_schedule* __switch_to* finish_task_switch* perf_* "
    "__traceiter_* try_to_wake_up* ttwu_* wake_up_* __wake_up* default_wake_function "
    "autoremove_wake_function";

static bool is_listed(const char *list, const char *name)
{
    for (struct span rest = text_of(list); rest.size;) {
        struct span word = text_take_until(&rest, ' ');
        bool is_prefix = word.data[word.size - 1] == '*';
        if (is_prefix ? strncmp(name, (const char *)word.data, word.size - 1) == 0
                      : text_equals(word, name))
            return true;
    }
    return false;
}

/* The name of a C++ template starts with what it returns. */
static const char *without_return_type(const char *name)
{
    const char *end = name + strcspn(name, " <(");
    return *end == ' ' ? end + 1 : name;
}

bool frame_is_kernels(const struct profile *profile, uint32_t frame)
{
    enum binary_kind kind = profile_frame_binary(profile, frame)->kind;
    return kind == BINARY_KERNEL || kind == BINARY_MODULE;
}

bool frame_is_systems(const struct profile *profile, uint32_t frame)
{
    const struct binary *binary = profile_frame_binary(profile, frame);
    const struct function *function = profile_frame_function(profile, frame);

    return frame_is_kernels(profile, frame) || binary->kind == BINARY_VDSO ||
           binary->kind == BINARY_LABEL || is_listed(system_libraries, binary->name) ||
           (function->named && is_listed(system_functions, without_return_type(function->name)));
}

static bool is_programs(const struct profile *profile, uint32_t frame)
{
    return !frame_is_systems(profile, frame);
}

static bool is_named_wrapper(const struct profile *profile, uint32_t frame)
{
    return !frame_is_kernels(profile, frame) && profile_frame_function(profile, frame)->named &&
           profile_frame_binary(profile, frame)->kind != BINARY_LABEL;
}

static bool is_outside_scheduler(const struct profile *profile, uint32_t frame)
{
    return profile_frame_binary(profile, frame)->kind != BINARY_LABEL &&
           !is_listed(scheduler_functions, profile_frame_function(profile, frame)->name);
}

size_t stack_place(const struct profile *profile, struct stack stack)
{
    static bool (*const best_first[])(const struct profile *, uint32_t) = {
        is_programs, is_named_wrapper, is_outside_scheduler};

    for (size_t test = 0; test < COUNT_OF(best_first); test++)
        for (size_t i = 0; i < stack.depth; i++)
            if (best_first[test](profile, stack.frames[i]))
                return i;
    return 0;
}
