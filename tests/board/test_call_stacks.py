"""Call stacks of stripped programs on the boards, against the truth."""

import re

import pytest

from support import stack_scenarios
from support.call_graph import CallGraph
from support.programs import board_sysroot, folded, report, report_json, run
from support.stack_lab import Build, Lab, damage_sections

GRAPH = CallGraph(seed=7)

# name: (board, build, the least share of right stacks)
PROGRAMS = {
    "no-tables": ("armhf", Build("armhf", "gcc", "-O2"), 0.95),
    "debug-frame": ("armhf", Build("armhf", "gcc", "-O2 -g"), 0.99),
    "exidx": ("armhf", Build("armhf", "gcc", "-O2 -funwind-tables"), 0.97),
    "clang-arm": ("armhf", Build("armhf", "clang", "-O2 -marm"), 0.95),
    "apcs": ("armhf", Build("armhf", "gcc", "-O2 -marm -mapcs-frame -fno-omit-frame-pointer"),
             0.95),
    "eh-frame": ("arm64", Build("arm64", "gcc", "-O2 -fomit-frame-pointer"), 0.99),
    "pac-ret": ("arm64", Build("arm64", "gcc", "-O2 -mbranch-protection=pac-ret+leaf"), 0.99),
    "outlined": ("arm64", Build("arm64", "clang", "-Oz -fno-asynchronous-unwind-tables"), 0.98),
    "compat": ("arm64", Build("armhf", "gcc", "-O2 -static"), 0.95),
}
# name: (board, build, recorders)
SCENARIO_PROGRAMS = {
    "glibc-armhf": ("armhf", Build("armhf", "gcc", "-O2"), ("device", "host", "perf")),
    "musl-armhf": ("armhf", Build("armhf", "musl", "-O2"), ("device",)),
    "glibc-arm64": ("arm64", Build("arm64", "gcc", "-O2"), ("device", "host", "perf")),
    "musl-arm64": ("arm64", Build("arm64", "musl", "-O2"), ("device",)),
    "static-arm64": ("arm64", Build("arm64", "gcc", "-O2 -static"), ("device",)),
    "static-compat": ("arm64", Build("armhf", "gcc", "-O2 -static"), ("device",)),
}
TABLES = {"armhf": ("exidx", (".ARM.exidx", ".ARM.extab")),
          "arm64": ("eh-frame", (".eh_frame", ".eh_frame_hdr"))}


def loads_plugins(build):
    return build.compiler != "musl" and "-static" not in build.flags


def prepare(lab):
    source = lab.folder / "graph.c"
    source.write_text(GRAPH.source)
    for name, (arch, build, _) in PROGRAMS.items():
        if arch == lab.arch:
            lab.deploy(name, build, source)
            for recorder in ("device", "host"):
                lab.plan(name, recorder, f"./{name} 300", frequency=3000)

    lab.deploy("plugin.so", Build(lab.arch, "gcc", "-O2 -DPLUGIN -shared -fPIC"),
               stack_scenarios.SOURCE)
    for name, (arch, build, recorders) in SCENARIO_PROGRAMS.items():
        if arch == lab.arch:
            lab.deploy(name, build, stack_scenarios.SOURCE)
            for recorder in recorders:
                lab.plan(name, recorder, f"./{name} 30 {'./plugin.so' * loads_plugins(build)}",
                         frequency=1000)

    original, sections = TABLES[lab.arch]
    for seed in range(4):
        damage_sections(lab.deployed / original, lab.deployed / f"damaged{seed}", sections, seed)
        lab.plan(f"damaged{seed}", "device", f"./damaged{seed} 60")


@pytest.fixture(scope="module")
def labs(tmp_path_factory):
    """Boots each board when a test first asks for it."""
    booted = {}

    def lab_for(arch):
        if arch not in booted:
            booted[arch] = Lab(arch, tmp_path_factory.mktemp(arch))
            prepare(booted[arch])
            booted[arch].boot()
        return booted[arch]
    return lab_for


@pytest.mark.parametrize("recorder", ("device", "host"))
@pytest.mark.parametrize("name", PROGRAMS)
def test_generated_call_graph(labs, name, recorder):
    arch, _, least = PROGRAMS[name]
    GRAPH.check(labs(arch).stacks(name, recorder), least_right=least, least_samples=700)


@pytest.mark.parametrize("name", [name for name in PROGRAMS if "clang" not in name])
def test_the_device_finishes_stacks_itself(labs, name):
    """With no binaries at hand, report can add nothing to what record stored.

    Clang's program is left out, as its main() never returns and so keeps no return address."""
    summary = report_json("info", labs(PROGRAMS[name][0]).recording(name, "device"))
    assert summary["stacks"]["whole"] >= 0.97 * summary["samples"]


@pytest.mark.parametrize("name, for_us, for_any_unwinder", [("no-tables", 13, 16),
                                                            ("eh-frame", 26, 33)])
def test_the_kernel_copies_only_the_registers_that_are_needed(labs, name, for_us, for_any_unwinder):
    for recorder, count in (("device", for_us), ("host", for_any_unwinder)):
        text = report("info", labs(PROGRAMS[name][0]).recording(name, recorder)).stdout
        assert int(re.search(r"user_registers=(\w+)", text)[1], 16).bit_count() == count


@pytest.mark.parametrize("name, recorder", [
    (name, recorder) for name, (*_, recorders) in SCENARIO_PROGRAMS.items()
    for recorder in recorders
])
def test_scenarios(labs, name, recorder):
    arch, build, _ = SCENARIO_PROGRAMS[name]
    stacks = labs(arch).stacks(name, recorder)
    for scenario in stack_scenarios.SCENARIOS:
        if scenario != "plugin" or loads_plugins(build):
            stack_scenarios.check(stacks, scenario)


@pytest.mark.parametrize("arch", TABLES)
def test_damaged_tables_leave_record_running(labs, arch):
    for seed in range(4):
        recording = labs(arch).recording(f"damaged{seed}", "device")
        assert report_json("info", recording)["samples"] > 100


def test_stripped_functions_are_grouped_by_their_start(labs):
    lab = labs("armhf")
    symbols = run("arm-linux-gnueabihf-nm", lab.symbols / "no-tables").stdout.splitlines()
    names = {f"no-tables+{int(line[:8], 16) & ~1:#x}": line.split()[2]
             for line in symbols if line[9] in "Tt"}
    stacks = folded("--sysroot", board_sysroot("armhf"), "--binaries", lab.deployed / "no-tables",
                    lab.recording("no-tables", "host"))
    named = {tuple(names.get(frame, frame) for frame in stack): count
             for stack, count in stacks.items()}
    GRAPH.check(named, least_right=0.95, least_samples=700)
