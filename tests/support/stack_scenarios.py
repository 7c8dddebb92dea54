"""What the call stacks of tests/workloads/stack_scenarios.c must look like."""

import re

from support.programs import ROOT

SOURCE = ROOT / "tests/workloads/stack_scenarios.c"
FRAME = "[^;]+"
MAIN = rf"(_start|_start_c|libc_start_main_stage2)(;{FRAME}){{0,3}};main"
THREAD = rf"[^[;]+(;{FRAME})?"

# A stack that has the first pattern anywhere must begin with the second.
SCENARIOS = {
    "thread": ("through_thread;spin", f"{THREAD};through_thread;spin"),
    "endless leaf": ("through_endless_leaf", f"{THREAD};through_endless_leaf"),
    "signal": ("on_signal;spin", f"{MAIN};through_signal;interrupted;{FRAME};on_signal;spin"),
    "signal with information": (
        "on_signal_with_info;spin",
        f"{MAIN};through_signal;interrupted;{FRAME};on_signal_with_info;spin"),
    "vdso": (r"through_vdso|^\[cut[^;]*;[^;]*(vdso|clock_gettime)", f"{MAIN};through_vdso"),
    "kernel": ("through_kernel;syscall;", f"{MAIN};through_kernel;syscall;"),
    "recursion": ("through_recursion;spin", f"{MAIN}(;through_recursion){{100}};spin"),
    "huge frame": ("through_huge_frame;spin",
                   r"\[cut: stack copy too short\];(main;)?through_huge_frame;spin"),
    "plugin": ("in_plugin;spin", f"{MAIN};through_plugin;in_plugin;spin"),
    "exit": ("through_exit;spin", f"{MAIN};exit(;{FRAME})?;through_exit;spin"),
}


def check(stacks, scenario):
    """At least 90% of the scenario's samples: others call the same library functions too."""
    selector, expected = SCENARIOS[scenario]
    lines = ((";".join(stack[1:]), count) for stack, count in stacks.items())
    selected = [(line, count) for line, count in lines if re.search(selector, line)]
    odd = [(line, count) for line, count in selected if not re.match(expected, line)]
    total = sum(count for _, count in selected)
    assert total >= 5, f"{scenario}: {total} samples"
    assert sum(count for _, count in odd) <= total / 10, sorted(odd, key=lambda pair: -pair[1])[:3]
