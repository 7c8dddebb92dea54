// A short C++ program that spends its time in spin::Wheel::turn, through an inlined function.
#include <stdlib.h>

namespace spin
{
struct Wheel {
    volatile unsigned angle;

    void step(unsigned by)
    {
        angle = angle * 31 + by;
    }

    __attribute__((noipa)) void turn(unsigned steps)
    {
        for (unsigned i = 0; i < steps; i++)
            step(i);
    }
};
} // namespace spin

int main()
{
    spin::Wheel wheel{};
    for (int i = 0; i < 100; i++)
        wheel.turn(400000);
    return EXIT_SUCCESS;
}
