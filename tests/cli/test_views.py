"""top, tree and script on recordings whose every sample is known."""

import csv
import io
import json

import pytest

from support.programs import folded, report, report_json
from support.thumb_app import BASE, PATH, PID, ThumbApp

STACKS = {"main;parse;copy": 5, "main;render;copy": 1, "main;render": 3,
          "main;walk;walk;walk": 1}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return ThumbApp(tmp_path_factory.mktemp("sysroot"))


@pytest.fixture
def usual(app, tmp_path):
    return app.options(app.add(app.start(), STACKS), tmp_path)


def rows(*arguments):
    return report_json(*arguments)["events"][0]["rows"]


def counts(*arguments, key="symbol"):
    return {row[key]: row["samples"] for row in rows(*arguments, "--sort", key)}


def test_top_lists_the_hottest_first(usual):
    event, = report_json(*usual)["events"]
    assert (event["name"], event["samples"], event["period"]) == ("cpu-clock", 10, 10000)
    assert event["rows"] == [
        {"comm": "app", "dso": PATH, "symbol": symbol, "samples": samples,
         "period": 1000 * samples, "percent": 10 * samples}
        for symbol, samples in (("copy", 6), ("render", 3), ("walk", 1))]
    assert report(*usual).stdout.splitlines()[2].split() == ["60.00%", "6", "app", "app", "copy"]


def test_csv_has_the_same_rows(usual):
    table = list(csv.DictReader(io.StringIO(report(*usual, "--format", "csv").stdout)))
    assert [(row["symbol"], row["dso"], float(row["percent"])) for row in table] == [
        ("copy", PATH, 60), ("render", PATH, 30), ("walk", PATH, 10)]


def test_shares_go_by_period(app, tmp_path):
    recording = app.add(app.start(), {"main;parse": 3}, period=1)
    app.add(recording, {"main;render": 1}, period=9)
    assert [(row["symbol"], row["percent"]) for row in rows(*app.options(recording, tmp_path))] == [
        ("render", 75), ("parse", 25)]


def test_limits(usual):
    assert counts(*usual, "--limit", 1) == {"copy": 6}
    assert counts(*usual, "--percent-limit", 30) == {"copy": 6, "render": 3}


def test_children_count_recursion_once(usual):
    table = {row["symbol"]: (row["samples"], row["self_samples"])
             for row in rows(*usual, "--children")}
    assert table == {"main": (10, 0), "copy": (6, 6), "parse": (5, 0), "render": (4, 3),
                     "walk": (1, 1)}
    assert [(row["symbol"], row["percent"])
            for row in rows(*usual, "--children", "--symbol", "render")] == [("render", 40)]


def test_several_files_are_merged(app, usual, tmp_path):
    other = app.add(app.start(), {"main;copy": 4, "main;parse": 2}).write(tmp_path / "other.data")
    assert counts(*usual, "-i", other) == {"copy": 10, "render": 3, "parse": 2, "walk": 1}
    assert tree(*usual, other)["main"][0] == 16


@pytest.fixture
def mixed(app, tmp_path):
    recording = app.start(events=("cycles:u", "page-faults"))
    recording.fork(PID, PID, tid=101)
    recording.comm(PID, "work,er", tid=101)
    recording.fork(200, PID)
    app.add(recording, {"main;parse": 1}, cpu=0, time=2_000_000_000)
    app.add(recording, {"main;render": 2}, tid=101, cpu=1, time=2_500_000_000)
    app.add(recording, {"main;copy": 4}, pid=200, cpu=2, time=3_000_000_001)
    app.add(recording, {"main;walk": 8}, event=1, time=4_000_000_000)
    return app.options(recording, tmp_path)


@pytest.mark.parametrize("key, expected", [
    ("comm", {"app": 5, "work,er": 2}), ("pid", {100: 3, 200: 4}),
    ("tid", {100: 1, 101: 2, 200: 4}), ("cpu", {0: 1, 1: 2, 2: 4}), ("dso", {PATH: 7})])
def test_sort_keys(mixed, key, expected):
    assert counts(*mixed, key=key) == expected


@pytest.mark.parametrize("option, value, expected", [
    ("--comm", "work,er", {"render"}), ("--comm", "other,app", {"parse", "copy"}),
    ("--comm", "ap", set()), ("--pid", "200", {"copy"}), ("--tid", "101,200", {"render", "copy"}),
    ("--cpu", "0-1", {"parse", "render"}), ("--dso", "app", {"parse", "render", "copy"}),
    ("--dso", "libc.so.6", set()), ("--symbol", "copy,parse", {"parse", "copy"}),
    ("--time", "2.5,3", {"render"}), ("--time", ",2.1", {"parse"}),
    ("--time", "+0.1,", {"render", "copy"}), ("--event", "page-faults", {"walk"}),
    ("--event", "cycles", {"parse", "render", "copy"})])
def test_filters(mixed, option, value, expected):
    assert set(counts(*mixed, option, value)) == expected


@pytest.mark.parametrize("view, complaint", [("top", "no sample passes"),
                                             ("tree", "no function passes")])
def test_a_filter_that_matches_nothing_says_so(usual, view, complaint):
    assert complaint in report(view, *usual, "--symbol", "nothing").stderr


def test_rows_without_names_need_no_objdump(usual):
    assert report_json(*usual, "--sort", "dso", env={"PATH": "/nowhere"})["events"][0]["rows"]


def test_source_lines_and_inlined_frames(app, tmp_path):
    arguments = app.options(app.add(app.start(), {"main;parse": 2, "main;verify": 1}), tmp_path)
    source = app.sysroot / "app.c"
    assert counts(*arguments, key="srcline") == {f"{source}:4": 2, f"{source}:3": 1}
    assert counts(*arguments, "--inline") == {"parse": 2, "checksum": 1}
    assert folded(*arguments, "--inline", "--symbol", "verify") == {
        ("app", "main", "verify", "checksum"): 1}


def test_maps_follow_fork_exec_and_overlap(app, tmp_path):
    recording = app.start()
    recording.fork(200, PID)
    recording.mmap(PID, BASE, 0x1000, "/lib/over.so")
    app.add(recording, {"copy": 1})
    app.add(recording, {"copy": 2}, pid=200)
    recording.comm(200, "next", exec=True)
    app.add(recording, {"copy": 4}, pid=200)
    assert {(row["comm"], row["dso"]): row["samples"]
            for row in rows(*app.options(recording, tmp_path))} == {
        ("app", "/lib/over.so"): 1, ("app", PATH): 2, ("next", "[unknown]"): 4}


def test_a_final_call_stays_in_its_function(app, tmp_path):
    recording = app.start()
    recording.sample(PID, *app.chain("copy"), BASE + app.starts["render"] + 1, *app.chain("main"))
    assert folded(*app.options(recording, tmp_path)) == {("app", "main", "parse", "copy"): 1}


def test_chains_by_frame_pointer_are_judged(app, tmp_path):
    recording = app.add(app.start(), {"main;parse": 1, "render": 2, "walk;copy": 8})
    for stray in range(4):
        recording.sample(PID, *app.chain("copy"), 0x7E000000 + 8 * stray)
    arguments = app.options(recording, tmp_path)
    assert folded(*arguments) == {
        ("app", "main", "parse"): 1, ("app", "[cut: frame pointers]", "render"): 2,
        ("app", "[cut: frame pointers]", "copy"): 4, ("app", "walk", "copy"): 8}
    notes = report("tree", *arguments).stderr
    assert "6.7% of stacks are whole; 40.0% cut: frame pointers, in app (record with -g" in notes


def tree(*arguments):
    def branches(nodes):
        return {node["symbol"]: (node["samples"], branches(node["children"])) for node in nodes}
    return branches(report_json("tree", *arguments)["events"][0]["roots"])


def test_tree_of_callees(usual):
    assert tree(*usual) == {"main": (10, {
        "parse": (5, {"copy": (5, {})}), "render": (4, {"copy": (1, {})}),
        "walk": (1, {"walk": (1, {"walk": (1, {})})})})}
    assert tree(*usual, "--symbol", "render") == {"render": (4, {"copy": (1, {})})}
    assert report("tree", *usual, "--percent-limit", 20).stdout.splitlines()[2:] == [
        "100.00%    0.00%  main",
        " 50.00%    0.00%  |-parse",
        " 50.00%   50.00%  | `-copy",
        " 40.00%   30.00%  `-render"]


def test_tree_of_callers(usual):
    assert tree(*usual, "--callers", "--limit", 1) == {
        "copy": (6, {"parse": (5, {"main": (5, {})}), "render": (1, {"main": (1, {})})})}
    assert tree(*usual, "--callers", "--symbol", "render") == {"render": (4, {"main": (4, {})})}


def test_tree_hides_thin_branches_in_text(app, tmp_path):
    arguments = app.options(app.add(app.start(), {"main;parse": 300, "main;copy": 1}), tmp_path)
    assert "copy" not in report("tree", *arguments).stdout
    assert "copy" in report("tree", *arguments, "--percent-limit", 0).stdout


def test_script_prints_as_perf_does(app, tmp_path):
    recording = app.add(app.start(), {"main;parse": 1}, cpu=1, time=12_000_345_678)
    arguments = app.options(recording, tmp_path)
    assert report("script", *arguments).stdout.splitlines() == [
        "app   100 [001]    12.000345:       1000 cpu-clock: ",
        f"\t{app.starts['parse'] + 2:16x} parse+0x2 ({PATH})",
        f"\t{app.starts['main'] + 4:16x} main+0x4 ({PATH})",
        ""]
    sample = report_json("script", *arguments)
    assert (sample["time"], sample["stack_end"]) == (12_000_345_678, "whole")
    assert [frame["symbol"] for frame in sample["stack"]] == ["parse", "main"]


def test_script_keeps_time_order_across_batches(app, tmp_path):
    recording = app.start(chains=False)
    for start in range(2 * 10**9, 2 * 10**9 + 10000, 100):
        for cpu in (1, 0):
            for time in range(start + cpu, start + 100, 2):
                app.add(recording, {"copy": 1}, cpu=cpu, time=time)
        recording.round()
    lines = report("script", *app.options(recording, tmp_path), "--format", "json").stdout
    assert [json.loads(line)["time"] - 2 * 10**9 for line in lines.splitlines()] == [*range(10000)]


def test_lost_samples_are_announced(app, tmp_path):
    recording = app.add(app.start(), {"main": 6})
    recording.lost(2)
    assert "lost 2 samples (25.0%)" in report(*app.options(recording, tmp_path)).stderr
