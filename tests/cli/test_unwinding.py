"""Whole call stacks from recordings of ARM devices, and from this machine."""

import collections

import pytest

from support import stack_scenarios
from support.call_graph import CallGraph
from support.programs import folded, record, report_json, run, shared

MODES = ("unwind,32768", "dwarf,32768")


def arm_stacks(name, *options):
    folder = shared("arm-stacks")
    sysroot = folder / ("sysroot-armhf" if name.startswith("armhf") else "sysroot-arm64")
    return folded("--sysroot", sysroot, *options, folder / f"{name}.data.gz")


def reaching_libc_start(stacks):
    return sum(count for stack, count in stacks.items() if "__libc_start_main" in stack)


@pytest.mark.parametrize("name, possible, share", [
    ("armhf-sqlbench", 348, 0.95), ("arm64-sqlbench", 336, 0.95), ("compat-sqlbench", 288, 0.95),
    ("armhf-debian-sqlite3", 354, 0.90),
])
def test_sqlite_on_arm(name, possible, share):
    assert share * possible <= reaching_libc_start(arm_stacks(name)) <= possible


@pytest.mark.parametrize("name", ("armhf-sqlbench", "compat-sqlbench"))
def test_code_analysis_finds_the_frames_that_debug_frame_does(name):
    def depths(stacks):
        return collections.Counter(len(stack) for stack, count in stacks.items()
                                   for _ in range(count))

    with_tables = arm_stacks(name, "--binaries", shared("arm-stacks/symbols"))
    assert any("sqlite3VdbeExec" in stack for stack in with_tables)
    assert depths(arm_stacks(name)) == depths(with_tables)


def test_a_short_stack_copy_is_named_as_the_reason():
    stacks = arm_stacks("arm64-debian-sqlite3-cut")
    cut = sum(count for stack, count in stacks.items() if stack[1] == "[cut: stack copy too short]")
    assert cut >= 0.95 * sum(stacks.values()) > 0


def test_without_the_binaries_no_frame_is_invented():
    recording = shared("arm-stacks/armhf-debian-sqlite3.data.gz")
    stacks = folded(recording)
    assert sum(stacks.values()) == report_json("info", recording)["samples"] > 300
    assert all(stack[1].startswith("[cut: ") for stack in stacks)


def record_here(folder, mode, *command):
    record("-e", "cpu-clock", "-F", "2000", "--call-graph", mode, "-o", folder / "perf.data",
           *command)
    return folder / "perf.data"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("flags", ("-O2", "-O2 -static"))
def test_generated_call_graph_on_this_machine(tmp_path, mode, flags):
    graph = CallGraph(seed=5)
    (tmp_path / "graph.c").write_text(graph.source)
    run("cc", "-w", *flags.split(), tmp_path / "graph.c", "-o", tmp_path / "graph", "-lm")
    stacks = folded(record_here(tmp_path, mode, tmp_path / "graph", 400))
    graph.check(stacks, least_right=0.98, least_samples=100)


@pytest.fixture(scope="module")
def scenarios(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scenarios")
    run("cc", "-O2", stack_scenarios.SOURCE, "-o", folder / "scenarios")
    run("cc", "-O2", "-DPLUGIN", "-shared", "-fPIC", stack_scenarios.SOURCE,
        "-o", folder / "plugin")
    return folder


@pytest.mark.parametrize("mode", MODES)
def test_scenarios_on_this_machine(scenarios, tmp_path, mode):
    stacks = folded(record_here(tmp_path, mode, scenarios / "scenarios", 60, scenarios / "plugin"))
    for scenario in stack_scenarios.SCENARIOS:
        stack_scenarios.check(stacks, scenario)


def test_the_vdso_is_crossed_without_its_image(scenarios, tmp_path):
    run("perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", "1000",
        "--call-graph", "dwarf", "-o", tmp_path / "perf.data", scenarios / "scenarios", 40)
    stack_scenarios.check(folded(tmp_path / "perf.data"), "vdso")


def test_endless_recursion_meets_the_depth_limit(tmp_path):
    (tmp_path / "deep.c").write_text("""
        volatile long sink;
        void down(int n) { if (n) down(n - 1); else while (++sink < 50000000); sink--; }
        int main(void) { down(1500); }""")
    run("cc", "-O1", tmp_path / "deep.c", "-o", tmp_path / "deep")
    recording = record_here(tmp_path, "dwarf,32768", tmp_path / "deep")
    stack, _ = collections.Counter(folded(recording)).most_common(1)[0]
    assert stack[1] == "[cut: depth limit]" and set(stack[2:]) == {"down"}
    assert report_json("info", recording)["stacks"]["cut"] > 0
