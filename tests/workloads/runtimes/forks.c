/* A child that never touches the pages of its outer frames, which the kernel then cannot copy. With
 * a second argument, a frame has pages that nobody has touched instead. */
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

APART static void descend(int depth)
{
    volatile char room[600];

    room[0] = 0;
    if (depth > 1)
        descend(depth - 1);
    else if (fork())
        wait(NULL);
    else
        spin(), _exit(0);
    sink += (unsigned)room[0];
}

APART static void with_hole(void)
{
    volatile char room[20000];

    room[0] = 0;
    spin();
    sink += (unsigned)room[0];
}

int main(int argc, char **argv)
{
    set_duration(argc, argv);
    if (argc > 2)
        with_hole();
    else
        descend(16);
    return 0;
}
