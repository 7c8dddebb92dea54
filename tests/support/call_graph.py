"""Generates C programs whose call graph is known, and judges sampled stacks against it.

The functions form a tree, so one missing or invented frame always shows. They are short, so that
many samples fall in prologues and epilogues."""

import collections
import random
import re

PRELUDE = r"""
#include <alloca.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#if defined(__arm__) && __ARM_ARCH >= 7 && !defined(__cplusplus)
#define IN_ARM __attribute__((target("arm")))
#else
#define IN_ARM
#endif
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
#ifdef __cplusplus
struct guard { unsigned value; ~guard() { KEEP(value); } };
#define GUARD guard on_exit{x}
extern "C" {
#else
#define GUARD KEEP(x)
#endif
volatile unsigned sink;
volatile size_t some = 24;
"""

# In a body, CALLS stands for the calls to all children, which change x.
SHAPES = {
    "plain": "CALLS return x + 1;",
    "cleanup": "GUARD; CALLS return x + 2;",
    "registers": "unsigned a = sink, b = sink, c = sink, d = sink, e = sink, f = sink, g = sink;"
                 " CALLS return ((x ^ a) * b + c ^ d) * e + f ^ g;",
    "locals": "unsigned words[SIZE]; words[0] = x; KEEP(words); CALLS return x + words[0];",
    "large": "char bytes[1100 + 12 * SIZE]; bytes[0] = x; KEEP(bytes); CALLS return x + bytes[0];",
    "floats": "double a = sink * 0.5, b = sink + 1.5; KEEP(x); CALLS return x * a + b;",
    "alloca": "char *bytes = (char *)alloca(8 + x % 64); KEEP(bytes); CALLS KEEP(bytes); return x;",
    "array": "if (x & 3) { unsigned words[1 + x % 8]; KEEP(words); CALLS } return x + 3;",
    "aligned": "char bytes[32] __attribute__((aligned(64))); KEEP(bytes); CALLS return x + 4;",
    "early": "if (x % 3 == 0) return x * 5 + 1; unsigned a = sink; CALLS return x + a;",
    "loop": "for (unsigned i = 0; i < 1 + (sink & 1); i++) { CALLS } return x + 5;",
    "switch": "switch (x % 7) { case 0: x += sink; break; case 1: x ^= sink * 3; break;"
              " case 2: sink = 2; break; case 3: x -= sink; break; case 4: return sink + x + 1;"
              " case 5: x *= sink | 1; } CALLS return x + 6;",
    "goto": "static void *const labels[] = {&&one, &&two}; void *const *volatile table = labels;"
            " goto *table[x & 1]; one: x += sink; two: CALLS return x + 7;",
    "checked": "CALLS if (some == 0) abort(); return x + 8;",
    "varargs": "va_list list; va_start(list, x); x += va_arg(list, int); CALLS va_end(list);"
               " return x + 9;",
    "arm": "CALLS return x + 10;",
}
LEAF_WORK = [
    "x = x * 2654435761u + 1;",
    "for (int i = 0; i < 4; i++) x = x * 33 + sink;",
    "x = x * 69069 + (unsigned)((x * 0x10001ull + 5) / (some + 3));",
]
LIBRARY_WORK = [
    "{ char a[64], b[64] = {1}; memcpy(a, b, some); KEEP(a); x += strlen(a); }",
    "{ char a[200]; memset(a, x, some * 8); KEEP(a); x += 11; }",
    '{ char a[32]; x += snprintf(a, sizeof a, "%u", x & 255); }',
    "{ void *p = malloc(some + x % 256); KEEP(p); free(p); x += 13; }",
    "x += 1 + (unsigned)(100 * fabs(sin(x & 1023)));",
    '{ const char *volatile text = "4711"; x += strtoul(text, 0, 10); }',
]
MAIN = r"""
#ifdef __cplusplus
}
#endif
int main(int argc, char **argv)
{
    unsigned x = argc;
    for (clock_t end = atol(argv[1]) * (CLOCKS_PER_SEC / 1000); clock() < end;)
        for (int i = 0; i < 20; i++)
            x = f0(x + i, 1);
    sink = x;
    exit(0);
}
"""


class CallGraph:
    def __init__(self, seed, size=80, depth=10):
        self.random = random.Random(seed)
        self.callers = {"f0": {"main"}}
        self.called_back = set()
        self.children = collections.defaultdict(list)
        depths = {"f0": 1}
        for number in range(1, size):
            parent = self.random.choice([name for name in depths if depths[name] < depth][-6:])
            depths[f"f{number}"] = depths[parent] + 1
            self.children[parent].append(f"f{number}")
        self.shapes = {name: self.random.choice(sorted(SHAPES)) for name in depths}
        self.source = (PRELUDE + "".join(self.head(name) + ";\n" for name in depths)
                       + "".join(map(self.define, depths)) + MAIN)

    def head(self, name):
        shape = self.shapes[name]
        return (f"APART {'IN_ARM ' * (shape == 'arm')}unsigned {name}(unsigned x, "
                f"{'...' if shape == 'varargs' else 'int unused'})")

    def call(self, caller, callee):
        """The statement, and any function that it needs."""
        way = self.random.randrange(10)
        self.callers[callee] = {caller}
        if way == 0:
            return f"{{ __typeof__({callee}) *volatile to = {callee}; x = to(x, 1); }}", ""
        if way == 1:
            compare = f"compare_{callee}"
            self.callers.update({callee: {compare}, compare: {caller}})
            self.called_back.add(compare)
            return (f"{{ unsigned pair[2] = {{x, 1}}; qsort(pair, 2, 4, {compare}); x += 17; }}",
                    f"APART int {compare}(const void *a, const void *b)"
                    f" {{ return {callee}(*(unsigned *)a + *(unsigned *)b, 1) & 1; }}\n")
        if way == 2:
            tail = f"tail_{callee}"
            self.callers.update({callee: {caller, tail}, tail: {caller}})
            return (f"x = {tail}(x);",
                    f"APART unsigned {tail}(unsigned x) {{ return {callee}(x + sink, 1); }}\n")
        return f"x = {callee}(x, 1);", ""

    def define(self, name):
        calls = [self.call(name, child) for child in self.children[name]]
        statements = [statement for statement, _ in calls]
        if not calls or self.random.random() < 0.15:
            statements.append(self.random.choice(LEAF_WORK + LIBRARY_WORK))
        body = SHAPES[self.shapes[name]].replace("SIZE", str(self.random.randrange(1, 70)))
        return ("".join(helper for _, helper in calls) + self.head(name)
                + f"\n{{ {body.replace('CALLS', ' '.join(statements) + ' KEEP(x);')} }}\n")

    def judge(self, stack):
        """One of "right" (from main to the leaf), "cut", "wrong" and "outside" (of main)."""
        frames = [re.sub(r"\.(cold|part|isra|constprop).*", "", frame) for frame in stack[1:]]
        is_cut = frames[0].startswith("[cut")
        ours = [(i, name) for i, name in enumerate(frames)
                if name in self.callers or name == "main"]
        if not ours:
            return "cut" if is_cut else "outside"
        for (above, caller), (below, callee) in zip(ours, ours[1:]):
            if caller not in self.callers.get(callee, ()) or \
                    (below - above > 1) != (callee in self.called_back):
                return "wrong"
        if ours[0][1] == "main":
            return "right"
        return "cut" if is_cut and (ours[0][0] == 1 or ours[0][1] in self.called_back) else "wrong"

    def tally(self, stacks):
        """All samples by verdict, from a dictionary of stacks and their counts."""
        result = collections.Counter()
        for stack, count in stacks.items():
            result[self.judge(stack)] += count
        return result

    def check(self, stacks, least_right, least_samples):
        """A test's run is so short that start-up has a large share, so that is bounded apart."""
        counts = self.tally(stacks)
        total = counts.total() - counts["outside"]
        assert total >= least_samples and counts["outside"] <= 0.1 * total, counts
        assert counts["right"] >= least_right * total, counts
        assert counts["wrong"] <= 0.005 * total, counts
