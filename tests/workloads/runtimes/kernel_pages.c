/* Runs through the code that a 32-bit ARM kernel maps into each process: the page that a signal
 * handler without a restorer returns to, and the helpers of ARMv5 and ARMv6 programs. */
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "spin.h"

APART static void on_signal(int number)
{
    spin();
    sink += (unsigned)number;
}

/* libc would pass a restorer of its own. */
APART static void signalled(unsigned long flags)
{
    const unsigned long action[5] = {(unsigned long)on_signal, flags};

    syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8);
    kill(getpid(), SIGUSR1);
    sink++;
}

APART static void use_helpers(void)
{
    int (*swap_32)(int32_t, int32_t, int32_t *) = (void *)0xffff0fc0;
    int (*swap_64)(const int64_t *, const int64_t *, int64_t *) = (void *)0xffff0f60;
    static int64_t wide;
    static int32_t narrow;

    REPEAT
    {
        for (int i = 0; i < 10000; i++) {
            swap_32(0, 0, &narrow);
            swap_64(&wide, &wide, &wide);
        }
    }
}

int main(int argc, char **argv)
{
    set_duration(argc, argv);
    signalled(0);
    signalled(SA_SIGINFO);
    use_helpers();
    return 0;
}
