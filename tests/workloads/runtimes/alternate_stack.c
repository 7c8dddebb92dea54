/* A signal handler on a stack of its own, unless there is a second argument. */
#include <signal.h>

#include "spin.h"

APART static void on_signal(int number)
{
    spin();
    sink += (unsigned)number;
}

int main(int argc, char **argv)
{
    static char stack[1 << 16];

    set_duration(argc, argv);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack / 2}, NULL);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = argc > 2 ? 0 : SA_ONSTACK};
    sigaction(SIGUSR1, &action, NULL);
    return raise(SIGUSR1);
}
