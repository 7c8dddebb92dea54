/* Works on stacks of its own, entered in the ways that coroutine libraries have.
 *
 *     coroutines MILLISECONDS */
#include <stdint.h>
#include <ucontext.h>

#include "spin.h"

/* Each saves the registers that survive a call, and takes them from the other stack. `by_return`
 * enters through the link register; `by_jump` leaves that as it was, pointing into its caller.
 * `trampoline` calls the function in the first saved register. None has an unwind table. */
void by_return(uintptr_t **from, uintptr_t *to), by_jump(uintptr_t **from, uintptr_t *to);
void trampoline(void);

#ifdef __arm__
enum { SAVED_WORDS = 10, FUNCTION_AT = 1, ENTRY_AT = 9 };
#define FUNCTION(name) ".align 2; .globl " name "; .type " name ", %function; " name ":"
#define SWAP "push {r3-r11, lr}; mov r2, sp; str r2, [r0]; mov sp, r1;"
__asm__(".text;" FUNCTION("by_return") SWAP "pop {r3-r11, lr}; bx lr;" FUNCTION("by_jump") SWAP
        "pop {r3-r11, pc};" FUNCTION("trampoline") "blx r4; bl abort");
#else
enum { SAVED_WORDS = 12, FUNCTION_AT = 0, ENTRY_AT = 11 };
#define FUNCTION(name) ".globl " name "; .type " name ", %function; " name ":"
#define PAIRS(op)                                                                                  \
    op " x19, x20, [sp];" op " x21, x22, [sp, 16];" op " x23, x24, [sp, 32];" op                   \
       " x25, x26, [sp, 48];" op " x27, x28, [sp, 64];"
#define SWAP                                                                                       \
    "sub sp, sp, 96;" PAIRS(                                                                       \
        "stp") "stp x29, x30, [sp, 80]; mov x2, sp; str x2, [x0]; mov sp, x1;" PAIRS("ldp")
__asm__(".text;" FUNCTION("by_return") SWAP
        "ldp x29, x30, [sp, 80]; add sp, sp, 96; ret;" FUNCTION("by_jump") SWAP
        "ldp x29, x3, [sp, 80]; add sp, sp, 96; br x3;" FUNCTION("trampoline") "blr x19; bl abort");
#endif

static _Alignas(16) uintptr_t stack[8192];
static ucontext_t outer, inner;
static volatile int is_over;
static uintptr_t *of_main, *of_coroutine;

APART static void in_context(void)
{
    spin();
    while (!is_over)
        swapcontext(&inner, &outer);
    sink++;
}

#define COROUTINE(name)                                                                            \
    APART static void name(void)                                                                   \
    {                                                                                              \
        spin();                                                                                    \
        by_return(&of_coroutine, of_main);                                                         \
        sink++;                                                                                    \
    }

COROUTINE(returned_into)
COROUTINE(jumped_into)
COROUTINE(behind_trampoline)

APART static void never_ends(void)
{
    spin();
    for (;;)
        by_jump(&of_coroutine, of_main);
}

static uintptr_t *first_frame(void (*entry)(void), void (*function)(void))
{
    uintptr_t *frame = stack + 8000 - SAVED_WORDS;

    frame[FUNCTION_AT] = (uintptr_t)function;
    frame[ENTRY_AT] = (uintptr_t)entry;
    return frame;
}

int main(int argc, char **argv)
{
    set_duration(argc, argv);
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack / 2};
    inner.uc_link = &outer;
    makecontext(&inner, in_context, 0);
    swapcontext(&outer, &inner);
    REPEAT
    {
        for (int i = 0; i < 100; i++)
            swapcontext(&outer, &inner);
    }
    is_over = 1;
    swapcontext(&outer, &inner);

    by_return(&of_main, first_frame(returned_into, NULL));
    by_jump(&of_main, first_frame(jumped_into, NULL));
    by_return(&of_main, first_frame(trampoline, behind_trampoline));
    by_jump(&of_main, first_frame(never_ends, NULL));
    REPEAT
    {
        for (int i = 0; i < 5000; i++)
            by_return(&of_main, of_coroutine);
    }
    return 0;
}
