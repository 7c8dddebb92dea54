#include "record/targets/command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/diag.h"
#include "record/exit_status.h"
#include "record/system/clock.h"
#include "record/system/signals.h"

static _Noreturn void run_child(int gate, int verdict, const char *const *words, bool spare_stdout)
{
    char go;

    signals_restore();
    if (read(gate, &go, 1) != 1)
        _exit(EXIT_RECORD_FAILED);
    if (spare_stdout)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    execvp(words[0], (char *const *)words);

    int error = errno;
    (void)!write(verdict, &error, sizeof error);
    _exit(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static bool has_children(void)
{
    siginfo_t child;

    return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

bool command_fork(struct command *command, const char *const *words, bool spare_stdout)
{
    int gate[2], verdict[2];

    if (!words[0])
        return true;
    /* As init, or with children from before our exec, we would get others' orphans too. */
    bool adopts = getpid() != 1 && !has_children() && prctl(PR_SET_CHILD_SUBREAPER, 1UL) == 0;
    bool has_pipes = pipe2(gate, O_CLOEXEC) == 0 && pipe2(verdict, O_CLOEXEC) == 0;
    pid_t pid = has_pipes ? fork() : -1;
    if (pid < 0)
        return fail("cannot start %s: %s", words[0], strerror(errno));
    if (pid == 0) {
        close(gate[1]);
        run_child(gate[0], verdict[1], words, spare_stdout);
    }
    close(gate[0]);
    close(verdict[1]);
    *command = (struct command){
        .pid = pid, .is_held = true, .gate = gate[1], .verdict = verdict[0], .name = words[0]};
    command->adopts_orphans = adopts;
    return true;
}

static bool reap(struct command *command, int flags)
{
    struct rusage usage;
    int status;

    if (!command->pid)
        return false;
    /* Orphans are reaped on the way. Their status and time are not the command's. */
    for (pid_t ended; (ended = wait4(-1, &status, flags, &usage)) != command->pid;)
        if (ended <= 0)
            return false;
    command->user_time =
        (uint64_t)usage.ru_utime.tv_sec * SECOND + (uint64_t)usage.ru_utime.tv_usec * 1000;
    command->page_faults = (uint64_t)usage.ru_minflt;
    command->pid = 0;
    command->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL_BASE + WTERMSIG(status);
    return true;
}

bool command_reap(struct command *command)
{
    return reap(command, WNOHANG);
}

static void close_gate(struct command *command)
{
    if (!command->is_held)
        return;
    close(command->gate);
    close(command->verdict);
    command->is_held = false;
}

bool command_release(struct command *command)
{
    int error = 0;

    if (!command->is_held)
        return true;
    /* A successful exec closes the other end. */
    bool failed =
        write(command->gate, "", 1) == 1 && read(command->verdict, &error, sizeof error) > 0;
    close_gate(command);
    if (!failed)
        return true;

    reap(command, 0);
    bool lacks_loader =
        error == ENOENT && strchr(command->name, '/') && !access(command->name, F_OK);
    return fail("cannot run %s: %s", command->name,
                lacks_loader ? "its interpreter or dynamic loader is missing" : strerror(error));
}

/* Forgets those that have ended or are not ours to signal. With 0 it does no more than that. */
static void signal_descendants(struct command *command, int number)
{
    size_t kept = 0;

    vec_for_each (int32_t, pid, &command->signalled)
        if (process_is_alive(*pid) && kill(*pid, number) == 0)
            command->signalled.items[kept++] = *pid;
    command->signalled.count = kept;
}

static bool was_signalled(const struct command *command, int32_t pid)
{
    vec_for_each (const int32_t, known, &command->signalled)
        if (*known == pid)
            return true;
    return false;
}

/* A shell's background job ignores SIGINT, and outlives the shell, so each is remembered. */
static void signal_family(struct command *command, int number)
{
    pid_t root = command->adopts_orphans && has_children() ? getpid() : command->pid;

    if (root) {
        id_list family = process_family(root);
        vec_for_each (int32_t, pid, &family)
            if (*pid != root && *pid != command->pid && !was_signalled(command, *pid))
                vec_push(&command->signalled, *pid);
        vec_deinit(&family);
    }
    if (command->pid)
        kill(command->pid, number);
    signal_descendants(command, number);
}

static bool goes_on(struct command *command)
{
    command_reap(command);
    signal_descendants(command, 0);
    return command->pid || command->signalled.count;
}

static void await(struct command *command, uint64_t patience)
{
    uint64_t deadline = clock_now() + patience;

    while (goes_on(command) && clock_now() < deadline)
        poll(NULL, 0, 10);
}

void command_stop(struct command *command, int number)
{
    signal_family(command, number);
    close_gate(command);
    await(command, 2 * SECOND);
    signal_family(command, SIGTERM);
    await(command, 3 * SECOND);
    if (goes_on(command))
        warn("%s%s does not end when asked; killing it", command->pid ? "" : "a child of ",
             command->name);
    signal_family(command, SIGKILL);
    reap(command, 0);
    vec_deinit(&command->signalled);
}
