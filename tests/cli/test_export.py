"""The export formats but HTML, each read back by its real consumer or a strict reader."""

import collections
import json
import os
import pickle
import pty
import re
import resource
import signal
import subprocess
import zlib
from xml.etree import ElementTree

import pytest

from support.firefox_profiler import firefox_profiler
from support.named_recording import PID, SHOWN_NAMES, NamedRecording, hostile_recording
from support.programs import folded, program, report, report_json, run
from support.thumb_app import ThumbApp

FORMATS = ["folded", "svg", "html", "pprof", "firefox", "trace", "lnt"]
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def usual(tmp_path):
    """Two threads, uneven periods, recursion and a second event."""
    recording = NamedRecording(events=["cpu-clock", "page-faults"])
    recording.comm(PID, "worker", tid=101)
    recording.add({"main parse copy": 5, "main parse": 1, "main walk walk": 2})
    recording.add({"serve copy": 1}, tid=101, period=12000)
    recording.add({"main parse": 3}, event=1, period=7)
    return recording.write(tmp_path / "usual.data")


@pytest.fixture
def hostile(tmp_path):
    return hostile_recording().write(tmp_path / "hostile.data")


def export(name, *arguments):
    return report("export", "--format", name, *arguments, binary=True).stdout


def test_folded_is_sorted_and_weighted_by_period(usual):
    result = report("export", "--format", "folded", usual)
    assert result.stdout == ("app;main;parse 1000\napp;main;parse;copy 5000\n"
                             "app;main;walk;walk 2000\nworker;serve;copy 12000\n")
    assert "--event page-faults" in result.stderr
    assert folded(usual, "--event", "page-faults") == {("app", "main", "parse"): 3}


def test_folded_merges_addresses_threads_and_files(tmp_path):
    recording = NamedRecording().add({"main": 1})
    recording.comm(PID, "app", tid=101)
    recording.sample(PID, recording.address("main") + 4, tid=101, cpu=1)
    path = recording.write(tmp_path / "perf.data")
    assert export("folded", path, path) == b"app;main 4000\n"


def test_folded_keeps_hostile_names_in_their_frames(hostile):
    assert set(folded(hostile)) == {("</script>:\\x07\\xfe", "main", name.replace(";", ":"))
                                    for name in SHOWN_NAMES}


def svg_boxes(*arguments):
    """Left, right and top of each box, by its title."""
    boxes = {}
    for group in ElementTree.fromstring(export("svg", *arguments)).iter(SVG + "g"):
        x, width, y = (float(group.find(SVG + "rect").get(key)) for key in ("x", "width", "y"))
        boxes[group.find(SVG + "title").text] = (x, x + width, y)
    return boxes


def test_svg_boxes_are_to_scale_and_stand_on_their_callers(usual):
    boxes = svg_boxes(usual)
    whole = boxes["all (20.0 us, 100.00%)"]
    parse, copy = boxes["parse (6.0 us, 30.00%)"], boxes["copy (5.0 us, 25.00%)"]
    assert (parse[1] - parse[0]) / (whole[1] - whole[0]) == pytest.approx(0.3, abs=0.001)
    assert parse[0] <= copy[0] < copy[1] <= parse[1] + 0.01 and copy[2] < parse[2] < whole[2]
    assert "worker (1 samples, 11.11%)" in svg_boxes(usual, "--weight", "samples")


def test_svg_keeps_hostile_names_as_text(hostile):
    assert {title.rsplit(" (", 1)[0] for title in svg_boxes(hostile)} > set(SHOWN_NAMES)


def go_pprof(recording, *options):
    path = recording.with_suffix(".pb.gz")
    report("export", recording, "-o", path)
    return run("go", "tool", "pprof", *options, path).stdout


def pprof_top(*arguments):
    """Flat and cumulative weight by function."""
    rows = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*)$",
                      go_pprof(*arguments, "-top"), re.MULTILINE)
    return {name: (int(flat), int(total)) for flat, total, name in rows}


def test_pprof_has_every_event(usual):
    assert pprof_top(usual, "-unit=ns") == {
        "copy": (17000, 17000), "walk": (2000, 2000), "parse": (1000, 6000), "main": (0, 8000),
        "serve": (0, 12000)}
    assert pprof_top(usual, "-sample_index=samples")["copy"] == (6, 6)
    assert pprof_top(usual, "-sample_index=page-faults") == {"parse": (21, 21), "main": (0, 21)}


@pytest.mark.parametrize("label", ["thread=worker", "tid=101"])
def test_pprof_has_thread_labels(usual, label):
    assert set(pprof_top(usual, "-unit=ns", f"-tagfocus={label}")) == {"serve", "copy"}


def test_pprof_has_build_ids(usual):
    assert re.search(r"Mappings\n1: \S+ /bin/app (ab){20} \[FN\]", go_pprof(usual, "-raw"))


def test_pprof_keeps_hostile_names(hostile):
    assert set(pprof_top(hostile, "-sample_index=samples")) == {"main", *SHOWN_NAMES}


def firefox_stacks(thread):
    """Checks that the tables are whole, and returns the weight of each stack."""
    for table in thread.values():
        if isinstance(table, dict):
            assert all(len(column) == table["length"] for column in table.values()
                       if isinstance(column, list))
    samples, stacks, weights = thread["samples"], thread["stackTable"], collections.Counter()
    assert samples["time"] == sorted(samples["time"])
    for row, weight in zip(samples["stack"], samples["weight"] or [1] * samples["length"]):
        names = []
        while row is not None:
            function = thread["frameTable"]["func"][stacks["frame"][row]]
            names.insert(0, thread["stringArray"][thread["funcTable"]["name"][function]])
            assert stacks["prefix"][row] is None or stacks["prefix"][row] < row
            row = stacks["prefix"][row]
        weights[" ".join(names)] += weight
    return weights


def test_firefox_has_a_track_for_each_thread_and_event(usual):
    threads = json.loads(export("firefox", usual))["threads"]
    assert {thread["name"]: firefox_stacks(thread) for thread in threads} == {
        "app": pytest.approx({"main parse copy": 0.005, "main parse": 0.001,
                              "main walk walk": 0.002}),
        "worker": {"serve copy": 0.012},
        "app (page-faults)": {"main parse": 21}}
    threads = json.loads(export("firefox", usual, "--weight", "samples"))["threads"]
    assert firefox_stacks(threads[0])["main parse copy"] == 5


def test_firefox_keeps_hostile_names(hostile):
    thread, = json.loads(export("firefox", hostile).decode())["threads"]
    assert len(firefox_stacks(thread)) == len(SHOWN_NAMES)


@pytest.mark.once
def test_the_firefox_profiler_loads_it(usual):
    path = usual.with_suffix(".json")
    report("export", usual, "--weight", "samples", "-o", path)
    with firefox_profiler(path) as ask:
        assert re.search(r"copy.*62\.5%", ask("thread", "functions"))


def lnt(*arguments):
    data = export("lnt", *arguments)
    assert data[:2] == b"\x78\x9c"  # How LNT tells its format.
    return pickle.loads(zlib.decompress(data))


def test_lnt_agrees_with_annotate(tmp_path):
    app = ThumbApp(tmp_path)
    recording = app.add(app.start(events=["cycles", "misses"]), {"main;copy": 3, "main;parse": 1})
    recording.sample(PID, app.chain("copy")[0] + 2, period=6000)
    recording.sample(PID, 0x7000, period=500)  # In no mapping.
    options = app.options(app.add(recording, {"parse": 2}, event=1, period=5), tmp_path)

    profile = lnt(*options)
    assert profile["counters"] == {"cycles": 10000, "misses": 10}
    assert {name: function["counters"] for name, function in profile["functions"].items()} == {
        "copy": {"cycles": 90}, "parse": {"cycles": 10, "misses": 100}}
    lines = report_json("annotate", *options, "--symbol", "copy", "--full")["functions"][0]["lines"]
    assert profile["functions"]["copy"]["data"] == [
        [{"cycles": pytest.approx(line["period"] / 90)} if line["samples"] else {},
         int(line["address"], 16), "\t" + line["text"]] for line in lines]


def test_lnt_has_its_importers_thresholds(tmp_path):
    recording = NamedRecording().add({"hot": 979, "kept": 6, "dropped": 5})
    recording.mmap(PID, 0x2000000, 0x1000, "/lib/small.so")
    recording.path, recording.digits = "/lib/small.so", ""
    small = recording.address("small") - 0x400000 + 0x2000000
    recording.sample(PID, small, period=10000)
    path = recording.write(tmp_path / "perf.data")
    assert set(lnt(path)["functions"]) == {"hot", "kept"}
    assert set(lnt(path, "--percent-limit", 0)["functions"]) == {"hot", "kept", "dropped", "small"}
    assert "without their code" in report("export", path, "-o", tmp_path / "a.lntprof").stderr


def test_lnt_keeps_hostile_names(hostile):
    assert set(lnt(hostile)["functions"]) == set(SHOWN_NAMES)


def test_an_empty_profile_gives_valid_files(tmp_path):
    path = NamedRecording().write(tmp_path / "empty.data")
    assert export("folded", path) == b""
    assert svg_boxes(path) == {}
    assert json.loads(export("firefox", path))["threads"] == []
    assert lnt(path)["functions"] == {}
    assert "samples/count" in go_pprof(path, "-raw")


def test_without_stacks_each_function_stands_on_its_thread(tmp_path):
    path = NamedRecording(chains=False).add({"parse": 3, "draw": 1}).write(tmp_path / "flat.data")
    assert folded(path) == {("app", "parse"): 3, ("app", "draw"): 1}
    assert "parse (3.0 us, 75.00%)" in svg_boxes(path)
    assert pprof_top(path, "-sample_index=samples") == {"parse": (3, 3), "draw": (1, 1)}
    thread, = json.loads(export("firefox", path, "--weight", "samples"))["threads"]
    assert firefox_stacks(thread) == {"parse": 3, "draw": 1}


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))


@pytest.mark.parametrize("name", FORMATS)
def test_a_failed_export_leaves_the_earlier_file(usual, tmp_path, name):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "result").write_text("earlier")
    command = "export", "--format", name, "-o", folder / "result"
    report(*command, tmp_path / "absent.data", status=1)
    assert "result" in report(*command, usual, status=1, preexec_fn=limit_file_size).stderr
    assert [path.read_text() for path in folder.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", ["pprof", "lnt"])
def test_binary_formats_stay_off_the_terminal(usual, name):
    ours, theirs = pty.openpty()
    result = subprocess.run([program("report"), "export", "--format", name, usual], stdout=theirs,
                            stderr=subprocess.PIPE, text=True)
    os.close(ours)
    os.close(theirs)
    assert result.returncode == 2 and "add -o" in result.stderr


def test_the_format_must_be_known(usual, tmp_path):
    for options in [], ["--format", "png"], ["-o", tmp_path / "out.png"]:
        assert ", ".join(FORMATS) in report("export", usual, *options, status=2).stderr
