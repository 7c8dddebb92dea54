/* Spends its time with exceptions in flight, through frames with and without destructors. */
#include <stdexcept>

#include "spin.h"

struct guard {
    ~guard()
    {
        sink = sink + 1;
    }
};

extern "C" {

APART void thrower()
{
    if (sink != ~0U)
        throw std::runtime_error("thrown");
}

APART void plain()
{
    thrower();
    sink = sink + 1;
}

APART void guarded()
{
    guard held;
    plain();
}

APART void catcher()
{
    try {
        guarded();
    } catch (const std::exception &) {
        sink = sink + 1;
    }
}
}

int main(int argc, char **argv)
{
    set_duration(argc, argv);
    REPEAT
    {
        for (int i = 0; i < 50; i++)
            catcher();
    }
}
