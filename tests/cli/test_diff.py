"""diff and its gate, on recordings whose every sample is known."""

import collections
import csv
import io
import random

import pytest

from support.named_recording import SHOWN_NAMES, NamedRecording, hostile_recording
from support.programs import program, report, report_json
from support.terminal import on_terminal


def rebuilt(**settings):
    """Another build: its path, name, build id and addresses all differ."""
    recording = NamedRecording(path="/opt/new/app2", build_id="cd" * 20, comm="app2", **settings)
    recording.address("padding")
    return recording


@pytest.fixture
def pair(tmp_path):
    def write(before, after):
        if isinstance(before, dict):
            before, after = NamedRecording().add(before), rebuilt().add(after)
        return before.write(tmp_path / "before.data"), after.write(tmp_path / "after.data")
    return write


def rows(*arguments):
    return {row["symbol"]: row for row in report_json("diff", *arguments)["events"][0]["rows"]}


def gate(files, *options):
    return report("diff", *files, "--fail-above", *options, status=None).returncode


def test_functions_match_by_name_across_builds(pair):
    found = rows(*pair({"parse": 200, "draw": 700, "old": 100},
                       {"new": 400, "draw": 700, "parse": 900}))
    assert list(found) == ["draw", "parse", "new", "old"]
    parse = found["parse"]
    assert parse["before"] == {"samples": 200, "period": 200000, "percent": 20}
    assert parse["after"] == {"samples": 900, "period": 900000, "percent": 45}
    assert (parse["share_change"], parse["cost_change"], parse["cost_change_percent"]) == (
        25, 700000, 350)
    assert (found["draw"]["share_significant"], found["draw"]["cost_significant"]) == (True, False)
    assert found["new"]["cost_change_percent"] is None
    assert found["old"]["cost_change_percent"] == -100


def test_compiler_clones_match_their_function(pair):
    found = rows(*pair({"parse.isra.0": 5, ("f(int) [clone .cold]",): 3, "a.partial": 1},
                       {"parse.constprop.1": 2, "parse": 3, ("f(int)",): 3, "a.partial": 1}))
    assert {name: row["share_change"] for name, row in found.items()} == {
        "parse": 0, "f(int)": 0, "a.partial": 0}


def test_unnamed_code_is_pooled_only_in_another_build(pair):
    def run(offset, version, digits):
        recording = NamedRecording(path=f"/lib/libz.so.{version}", build_id=digits * 20)
        return recording.add({(offset,): 300})

    files = pair(run(0x9000, 1, "ab"), run(0x9100, 2, "cd"))
    assert list(rows(*files)) == ["[libz.so]"]
    assert gate(files, 1) == 0
    assert set(rows(*pair(run(0x9000, 1, "ab"), run(0x9100, 1, "ab")))) == {
        "libz.so.1+0x9000", "libz.so.1+0x9100"}


@pytest.mark.parametrize("before, after, limit, status", [
    ((200, 800), (400, 600), 5, 3),
    ((200, 800), (400, 600), 20, 3),    # Exactly the limit.
    ((200, 800), (400, 600), 21, 0),
    ((4, 16), (8, 12), 5, 0),           # The same shares from too few samples.
    ((5, 45), (15, 35), 5, 0),          # Chance does this to one build in forty.
    ((300, 2700), (480, 2520), 5, 3),
    ((200, 800), (600, 2400), 0, 0),    # A longer run.
    ((0, 1000), (100, 900), 5, 3),      # A new function.
    ((1, 9999), (1, 19), 1, 0),         # One sample of a short run is no evidence.
])
def test_gate(pair, before, after, limit, status):
    assert gate(pair(dict(zip("fg", before)), dict(zip("fg", after))), limit) == status


def test_gate_ignores_what_shrank(pair):
    others = [f"other{index}" for index in range(10)]
    files = pair({"f": 400, **dict.fromkeys(others, 60)}, {"f": 100, **dict.fromkeys(others, 90)})
    assert rows(*files)["f"]["share_significant"]
    assert gate(files, 5) == 0


def test_gate_on_one_function(pair):
    files = pair({"f.isra.0": 600, "g": 1400, "h": 1000}, {"f": 900, "g": 1100, "h": 1000})
    assert {name: row["share_change"] for name, row in rows(*files, "--symbol", "f").items()} == {
        "f": 10}
    assert [gate(files, 5, "--symbol", name) for name in "fh"] == [3, 0]
    assert "check the name" in report("diff", *files, "--symbol", "absent").stderr


def test_gate_names_the_function_whatever_is_shown(pair):
    files = pair({"f": 100, "g": 900}, {"f": 300, "g": 500, "h": 200})
    result = report("diff", *files, "--fail-above", 5, "--limit", 1, "-q", status=3)
    assert "f grew from 10.00% to 30.00%" in result.stderr
    assert " f\n" not in result.stdout


@pytest.mark.parametrize("after, limit, status", [(1500, 20, 3), (1500, 60, 0), (1040, 1, 0),
                                                  (500, 1, 0)])
def test_absolute_also_gates_the_total(pair, after, limit, status):
    files = pair({"f": 1000}, {"f": after})
    assert gate(files, limit) == 0
    assert gate(files, limit, "--absolute") == status


def test_cost_goes_by_period_not_by_sampling_rate(pair):
    files = pair(NamedRecording().add({"f": 200, "g": 200}, period=4000),
                 rebuilt().add({"f": 800, "g": 800}, period=1000))
    assert gate(files, 0, "--absolute") == 0
    assert rows(*files)["f"]["cost_change"] == 0


def test_one_heavy_sample_is_noise(pair):
    usual = {"f": 500, "g": 500}
    files = pair(NamedRecording().add(usual), rebuilt().add(usual).add({"f": 1}, period=10**6))
    assert rows(*files)["f"]["share_change"] == 25
    assert gate(files, 5, "--absolute") == 0


def test_a_regression_stands_out_among_many_noisy_functions(pair):
    choose = random.Random(1)
    names = [f"f{index}" for index in range(300)]
    before = collections.Counter(choose.choices(names, k=6000))
    after = collections.Counter(choose.choices(names, k=6000) + ["f7"] * 100)
    found = rows(*pair(before, after))
    assert sum(row["share_p_value"] < 0.05 for row in found.values()) > 3
    assert [name for name, row in found.items() if row["share_significant"]] == ["f7"]


def test_children_count_a_recursive_function_once(pair):
    files = pair({"main walk walk copy": 100, "main copy": 300},
                 {"main walk walk copy": 300, "main copy": 100})
    assert gate(files, 5) == 0
    assert gate(files, 5, "--children") == 3
    assert rows(*files, "--children")["walk"]["share_change"] == 50


def test_events_match_by_name(pair):
    before = NamedRecording(events=["cycles", "faults", "misses"])
    after = rebuilt(events=["faults", "cycles:u"])
    for event, count in enumerate([1, 2, 3]):
        before.add({"f": count}, event=event)
    files = pair(before, after.add({"f": 5}, event=0).add({"f": 7}, event=1))
    assert [(event["name"], event["before"]["samples"], event["after"]["samples"])
            for event in report_json("diff", *files)["events"]] == [
        ("cycles", 1, 7), ("faults", 2, 5)]
    errors = report("diff", *files).stderr
    assert "misses" in errors and "cycles:u" in errors


def test_cycles_and_a_clock_compare_by_share_alone(pair):
    counted = rebuilt(events=["cycles"])
    counted.attr = lambda event: bytes(4) + NamedRecording.attr(counted, event)[4:]  # Hardware.
    files = pair(NamedRecording().add({"f": 100, "g": 900}), counted.add({"f": 300, "g": 700}))
    assert (rows(*files)["f"]["share_change"], rows(*files)["f"]["cost_change"]) == (20, None)
    assert (gate(files, 5), gate(files, 5, "--absolute")) == (3, 1)
    for name in "text", "csv":
        assert "nan" not in report("diff", *files, "--format", name).stdout.split(".data")[-1]


def test_what_cannot_be_compared_does_not_pass_the_gate(pair):
    some = NamedRecording().add({"f": 5})
    for other, message in [(rebuilt(), "after.data has no samples"),
                           (rebuilt(events=["faults"]).add({"f": 5}), "no event in common")]:
        files = pair(some, other)
        assert message in report("diff", *files, "--fail-above", 1, status=1).stderr
    assert "two recordings" in report("diff", files[0], status=2).stderr


def test_without_a_gate_an_empty_run_is_only_a_warning(pair):
    files = pair({"f": 5}, {})
    result = report("diff", *files)
    assert result.stdout == "Nothing to compare.\n" and "after.data has no samples" in result.stderr
    assert report_json("diff", *reversed(files))["events"] == []


def test_text_marks_only_real_changes_and_fits_the_terminal(pair):
    long_name = "x" * 200
    files = pair({"f": 100, long_name: 400, "g": 500}, {"f": 300, long_name: 410, "g": 290})
    lines = {line.split()[-1]: line.split() for line in report("diff", *files).stdout.splitlines()
             if line}
    assert lines["f"] == ["10.00%", "30.00%", "+20.00", "*", "+200.0", "us", "+200.00%", "*", "f"]
    assert "*" not in lines[long_name]

    screen = on_terminal(program("report"), "diff", *files, columns=80, NO_COLOR="1")
    assert max(map(len, screen.splitlines())) <= 80 and "\x1b" not in screen
    assert "\x1b[" in on_terminal(program("report"), "diff", *files)


def test_hostile_names_stay_text(pair):
    files = pair(hostile_recording(), hostile_recording(2))
    text = report("diff", *files, binary=True).stdout.decode()
    assert all(name in text for name in SHOWN_NAMES) and "\x1b" not in text
    table = csv.DictReader(io.StringIO(report("diff", *files, "--format", "csv").stdout))
    assert {row["symbol"]: row["after_samples"] for row in table} == {
        "'" * name.startswith("=") + name: "2" for name in SHOWN_NAMES}
    assert len(rows(*files)) == len(SHOWN_NAMES)
