/* Functions that never return, for which Clang saves no return address on 32-bit ARM. */
#include <pthread.h>

#include "spin.h"

APART static void *serve(void *unused)
{
    (void)unused;
    for (;;) {
        for (int i = 0; i < 5000000; i++)
            sink++;
        spin();
    }
}

int main(int argc, char **argv)
{
    pthread_t thread;

    set_duration(argc, argv);
    spin();
    REPEAT
    {
        for (int i = 0; i < 50000; i++)
            sink++;
    }
    pthread_create(&thread, NULL, serve, NULL);
    duration *= 4;
    spin();
    exit(0);
}
