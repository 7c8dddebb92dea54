/* Calls through code that it has put in anonymous memory, as a JIT compiler does. Each piece counts
 * its second argument down, and then calls its first. With a second argument, the program
 * also runs a piece that keeps no frame pointer. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

extern const char pieces[], without_record[], pieces_end[];

__asm__(".globl pieces, without_record, pieces_end");

#if defined(__arm__)
#define WORK "1: subs r1, r1, #1; bne 1b; blx r0;"
__asm__(".section .rodata; .arm; .align 2; pieces:"
        "with_record: push {fp, lr}; mov fp, sp; sub sp, #16;" WORK "mov sp, fp; pop {fp, pc};"
        "without_record: push {r4, lr}; sub sp, #24;" WORK "add sp, #24; pop {r4, pc};"
        "pieces_end: .text; .thumb");
#elif defined(__aarch64__)
#define WORK "1: subs x1, x1, 1; bne 1b; blr x0;"
__asm__(".section .rodata; .align 2; pieces:"
        "with_record: stp x29, x30, [sp, -48]!; mov x29, sp;" WORK "ldp x29, x30, [sp], 48; ret;"
        "without_record: str x30, [sp, -32]!;" WORK "ldr x30, [sp], 32; ret;"
        "pieces_end: .text");
#else
#define WORK "1: dec %rsi; jnz 1b; call *%rdi;"
__asm__(".section .rodata; pieces:"
        "with_record: push %rbp; mov %rsp, %rbp; sub $32, %rsp;" WORK "leave; ret;"
        "without_record: push %rbp; xor %ebp, %ebp;" WORK "pop %rbp; ret;"
        "pieces_end: .text");
#endif

typedef void piece(void (*callee)(void), long count);

APART static void called_back(void)
{
    for (int i = 0; i < 20000; i++)
        sink++;
}

APART static void enter(const char *code)
{
    REPEAT
    {
        ((piece *)code)(called_back, 50000);
    }
}

int main(int argc, char **argv)
{
    size_t size = (size_t)(pieces_end - pieces), second = (size_t)(without_record - pieces);
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[40];

    set_duration(argc, argv);
    memcpy(code, pieces, size);
    __builtin___clear_cache(code, code + size);
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (!map)
        _exit(1);
    fprintf(map, "%p %zx with_record\n%p %zx without_record\n", code, second, code + second,
            size - second);
    fclose(map);

    if (argc > 2)
        enter(code + second);
    enter(code);
    return 0;
}
