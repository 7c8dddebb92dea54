"""`report pack`: the copy gives what the original gave with all its files."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pytest

from support import perfdata, spe
from support.binaries import ARM64, build, counts
from support.loaders import install
from support.named_recording import NamedRecording, hostile_recording
from support.programs import SHARED, record, report, report_json, run, shared
from support.scheduled import DIALECTS, inversion

SOURCE = """#include <signal.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
volatile unsigned sink;
static inline void stir(int i) { sink += i; }
__attribute__((noipa)) static void work(int n) { for (int i = 0; i < n; i++) stir(i); }
static void on_timer(int) { work(300000); }
namespace app { template <int N> struct Loop {
    __attribute__((noipa)) void go() { while (clock() < CLOCKS_PER_SEC / 5) work(N); }
}; }
int main() {
    itimerval often = {{0, 4000}, {0, 4000}};
    signal(SIGPROF, on_timer);
    setitimer(ITIMER_PROF, &often, 0);
    app::Loop<50000>().go();
    usleep(20000);
}
"""
VIEWS = ["top --format json --sort comm,pid,tid,cpu,dso,symbol", "top --children", "tree",
         "export --format folded", "top --sort srcline", "tree --inline --callers",
         "tree --time +0.05,+0.1", "script"]
EXPORTS = ["export --format svg", "export --format pprof", "export --format firefox",
           "export --format trace", "processes"]
NO_TOOLS = {"PATH": "/absent"}


def shown(view, folder, *options, **settings):
    """Some views name their file, so each is the perf.data of a folder of its own."""
    output = report(*view.split(), *options, cwd=folder, binary=True, **settings).stdout
    return gzip.decompress(output) if output.startswith(b"\x1f\x8b") else output


@pytest.fixture
def packed(tmp_path):
    (tmp_path / "packed").mkdir()
    return tmp_path / "packed"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(["g++"], tmp_path_factory.mktemp("app") / "app", SOURCE, "-O2", "-g",
                 suffix=".cc").path


# The formats of export do not depend on how the stacks were made, so one recording serves for them.
@pytest.mark.parametrize("how, exports", [
    ("-g --off-cpu", EXPORTS), pytest.param("--call-graph dwarf,512", [], marks=pytest.mark.once),
    pytest.param("--call-graph fp", [], marks=pytest.mark.once),
    pytest.param("-z", [], marks=pytest.mark.once)], ids=["unwind", "dwarf", "fp", "flat"])
def test_every_view_is_the_same_without_files_or_tools(tmp_path, packed, built, how, exports):
    app = Path(install(built, tmp_path / "build/app"))
    run("strip", app, "-o", tmp_path / "app")
    record(*how.split(), "./app", cwd=tmp_path)
    report("pack", "--binaries", "build", "-o", packed / "perf.data", cwd=tmp_path)
    expected = {view: shown(view, tmp_path, "--binaries", "build") for view in VIEWS + exports}
    assert b"stir" in expected["tree --inline --callers"]

    shutil.rmtree(app.parent)
    (tmp_path / "app").unlink()
    for view, output in expected.items():
        assert shown(view, packed, "--sysroot", packed, env=NO_TOOLS) == output, view
    in_perf = run("perf", "script", "-G", "-F", "tid", "-i", packed / "perf.data")
    assert len(in_perf.stdout.splitlines()) == report_json("info", cwd=tmp_path)["samples"]


@pytest.mark.parametrize("recording, views", [
    *((inversion(dialect), ["waits", "top", "export --format trace"]) for dialect in DIALECTS),
    (NamedRecording(events=["armv8_cortex_a53/cycles/", "armv8_cortex_a72/cycles/"])
     .add({"main work": 2}).add({"main rest": 9}, event=1), ["top", "top --event cycles"])],
    ids=[*DIALECTS, "clusters"])
def test_waits_wakers_and_clusters_stay(tmp_path, packed, recording, views):
    recording.write(tmp_path / "perf.data")
    report("pack", "-o", packed / "perf.data", cwd=tmp_path)
    for view in views:
        assert shown(view, packed) == shown(view, tmp_path), view


def with_weight_struct():
    recording = perfdata.Recording(chains=False)
    recording.sample_type |= 1 << 24
    fields = perfdata.FIRST_ID, 0x1000, 1, 1, 5, 0, 0, 1, 225
    recording.record(9, recording.pack("QQiiQIIQQ", *fields))
    return recording


def with_remarks():
    recording = spe.SpeRecording()
    recording.trace(spe.operation(0x1000, spe.LOAD, spe.TLB_MISS, 311, 0x2000, ticks=5, context=1) +
                    spe.operation(0x1004, spe.OTHER, ticks=6, context=1), cpu=0)
    return recording


@pytest.mark.parametrize("make, text", [(with_weight_struct, b"weight=225"),
                                        (with_remarks, b"weight=311 load TLB-miss")])
def test_what_hardware_told_of_a_sample_stays(tmp_path, packed, make, text):
    make().write(tmp_path / "perf.data")
    report("pack", "-o", "once", cwd=tmp_path)
    report("pack", "once", "-o", packed / "perf.data", cwd=tmp_path)
    assert text in shown("script", packed)
    for view in ("script", "script --format json"):
        assert shown(view, packed) == shown(view, tmp_path)
    run("perf", "script", "-F", "tid,ip", "-i", packed / "perf.data")


def test_flat_samples_of_one_event_get_no_id_and_no_tag(tmp_path, packed):
    recording = perfdata.Recording(chains=False)
    recording.comm(1, "app")
    recording.mmap(1, 0x1000, 0x1000, "/bin/app")
    for _ in range(1000):
        recording.sample(1, 0x1004)
    recording.write(tmp_path / "perf.data")
    report("pack", "-o", packed / "perf.data", cwd=tmp_path)
    assert (packed / "perf.data").stat().st_size < (tmp_path / "perf.data").stat().st_size
    assert shown("script", packed) == shown("script", tmp_path)
    in_perf = run("perf", "script", "-F", "comm,event", "-i", packed / "perf.data").stdout
    assert in_perf.split() == ["app", "cpu-clock:"] * 1000


def test_a_packed_baseline_serves_the_gate(tmp_path):
    for name, hot in (("before", 100), ("after", 900)):
        app = build(ARM64, tmp_path / name / "app", f"int a() {{ return {hot}; }} int main() {{}}")
        samples = [app["a"]] * hot + [app["main"]] * 1000
        (tmp_path / f"{name}.data").write_bytes(app.recording(samples).file_bytes())
    expected = report_json("diff", "before.data", "after.data", "--binaries", ".", cwd=tmp_path)
    report("pack", "before.data", "--binaries", "before", "-o", "base", cwd=tmp_path)
    shutil.rmtree(tmp_path / "before")
    (tmp_path / "base").rename(tmp_path / "before.data")
    assert report_json("diff", "before.data", "after.data", "--binaries", ".", "--fail-above", "99",
                       cwd=tmp_path)["events"] == expected["events"]


def test_names_that_were_missing_can_still_be_had(tmp_path):
    app = build(ARM64, tmp_path / "app", "int main() {}")
    (tmp_path / "perf.data").write_bytes(app.recording([app["main"]]).file_bytes())
    assert "names are missing" in report("pack", "-o", "out", cwd=tmp_path).stderr
    assert counts("out", "--binaries", "app", cwd=tmp_path) == {"main": 1}


@pytest.mark.parametrize("recording", [
    hostile_recording(), NamedRecording().add({(f"f{n}", "x" * 50000): 1 for n in range(9000)})],
    ids=["hostile", "large"])
def test_it_takes_a_pipe_gzips_and_packs_its_own_result(tmp_path, packed, recording):
    (tmp_path / "perf.data").write_bytes(recording.file_bytes())
    report("pack", "-", "-o", tmp_path / "once.gz", input=recording.pipe_bytes(), binary=True)
    report("pack", tmp_path / "once.gz", "-o", packed / "perf.data")
    assert gzip.decompress((tmp_path / "once.gz").read_bytes()).startswith(b"PERFILE2")
    for view in ("top", "top --children"):
        assert shown(view, packed) == shown(view, tmp_path)


def test_it_tells_linux_perf_which_kernel_ran(tmp_path):
    """Or that would take the names of the kernel that it runs on."""
    def kernel_ids(path):
        return re.findall(r"type=BUILD_ID misc=0x8001 .*=(\w{40}) path=\[kernel.kallsyms\]\n",
                          report("dump", path).stdout)

    original = Path(__file__).parents[1] / "data/version1-armhf.data"
    report("pack", original, "-o", tmp_path / "copy")
    assert kernel_ids(tmp_path / "copy") == kernel_ids(original) != []


def test_losses_and_a_cut_are_not_forgotten(tmp_path):
    recording = NamedRecording().add({"main": 3})
    recording.lost(7)
    (tmp_path / "perf.data").write_bytes(recording.add({"main": 1}).pipe_bytes()[:-4])
    report("pack", "-o", "out", cwd=tmp_path)
    info = report_json("info", "out", cwd=tmp_path)
    assert (info["samples"], info["lost"], info["truncated"]) == (3, 7, True)


@pytest.mark.parametrize("arguments, status", [
    (["perf.data"], 2), (["perf.data", "perf.data", "-o", "out"], 2),
    (["perf.data", "-o", "perf.data"], 2), (["text", "-o", "out"], 1)])
def test_a_failure_writes_nothing(tmp_path, arguments, status):
    files = {"perf.data": hostile_recording().file_bytes(), "text": b"text", "out": b"earlier"}
    for name, contents in files.items():
        (tmp_path / name).write_bytes(contents)
    report("pack", *arguments, cwd=tmp_path, status=status)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


@pytest.mark.once
@pytest.mark.parametrize("name", ["armhf-sqlbench", "arm64-debian-sqlite3-cut"])
def test_perfs_stack_copies_shrink_and_keep_their_ends(packed, name):
    folder = shared("arm-stacks")
    original = [folder / f"{name}.data.gz", "--sysroot", folder / f"sysroot-{name[:5]}",
                "--binaries", folder / "symbols"]
    report("pack", *original, "-o", packed / "perf.data")
    unpacked_size = len(gzip.decompress(original[0].read_bytes()))
    assert (packed / "perf.data").stat().st_size < unpacked_size / 10
    assert shown("tree", packed, env=NO_TOOLS) == shown("tree", packed, *original)
    assert report_json("info", cwd=packed)["stacks"] == report_json("info", *original)["stacks"]


@pytest.mark.once
def test_every_recorders_files_keep_their_profile(packed):
    rows = (shared("recordings") / "expected.tsv").read_text().splitlines()[1:]
    for path in (SHARED / "recordings" / row.split("\t")[0] for row in rows):
        report("pack", path, "-o", packed / "perf.data")
        view = "top --children --format json"
        assert json.loads(shown(view, packed)) == json.loads(shown(view, packed, path)), path
