"""On big.LITTLE each cluster has an event of its own, and their sum is what was asked for."""

import gzip
import json

import pytest

from support.named_recording import NamedRecording
from support.programs import folded, report, report_json

LITTLE, BIG = "armv8_cortex_a53/cycles/u", "armv8_cortex_a72/cycles/u"


def write(path, little, big, events=(LITTLE, BIG, "page-faults")):
    made = NamedRecording(events=events).add({"main work": little}).add({"main work": big}, event=1)
    return made.add({"touch": 5}, event=2).write(path)


@pytest.fixture
def recording(tmp_path):
    return write(tmp_path / "perf.data", 20, 980)


def totals(*arguments):
    return [(event["name"], event["samples"]) for event in report_json(*arguments)["events"]]


@pytest.mark.parametrize("view", ["top", "tree", "info"])
def test_clusters_stay_apart_until_their_sum_is_named(recording, view):
    assert totals(view, recording) == [(LITTLE, 20), (BIG, 980), ("page-faults", 5)]
    for name in "cycles", "cycles:u":
        assert totals(view, recording, "--event", name) == [("cycles:u", 1000)]
    for name in LITTLE, LITTLE.rstrip("u"):
        assert totals(view, recording, "--event", name) == [(LITTLE, 20)]


def test_text_says_how_to_get_the_sum(recording):
    assert "--event cycles:u adds them up" in report(recording).stderr
    assert "adds them up" not in report(recording, "--event", "cycles").stderr


@pytest.mark.parametrize("view", ["script", "dump"])
def test_single_samples_keep_their_cluster(recording, view):
    lines = report(view, recording, "--event", "cycles", "--format", "json").stdout.splitlines()
    assert [json.loads(line)["event"] for line in lines] == [LITTLE] * 20 + [BIG] * 980


def test_exports_hold_the_sum(recording):
    def export(name):
        return report("export", recording, "--format", name, binary=True).stdout

    assert folded(recording) == {("app", "main", "work"): 1000}
    assert folded(recording, "--event", LITTLE) == {("app", "main", "work"): 20}
    assert b"1000 samples of cycles:u" in export("svg")
    assert json.loads(export("firefox"))["threads"][0]["samples"]["length"] == 1000
    assert b"cycles:u" in gzip.decompress(export("pprof"))
    assert b'"name":"cycles:u"' in export("html")


@pytest.mark.parametrize("events", [
    ("armv8_cortex_a53/event=0xc1/", "armv8_cortex_a72/event=0xc1/"),
    ("arm_dsu_0/cycles/", "armv8_cortex_a72/cycles/"), (LITTLE, BIG.rstrip("u"))])
def test_only_like_events_of_cores_are_added_up(tmp_path, events):
    recording = write(tmp_path / "perf.data", 20, 980, (*events, "page-faults"))
    assert folded(recording) == {("app", "main", "work"): 20}


def test_diff_judges_the_sum(recording, tmp_path):
    moved, slower = write(tmp_path / "moved", 980, 20), write(tmp_path / "slower", 1000, 500)
    gates = "--absolute", "--fail-above", 10, "--fail-cost-above", 10
    assert "armv8" not in report("diff", recording, moved, *gates).stdout
    report("diff", recording, slower, *gates, status=3)
    report("diff", recording, moved, *gates, "--event", LITTLE, status=3)
    events = report_json("diff", recording, moved)["events"]
    assert [(event["name"], event["after"]["samples"]) for event in events] == [
        (LITTLE, 980), (BIG, 20), ("page-faults", 5), ("cycles:u", 1000)]


def test_diff_compares_with_a_device_that_has_one_cluster(recording, tmp_path):
    made = NamedRecording(events=["cycles:u"]).add({"main work": 1000})
    uniform = made.write(tmp_path / "uniform")
    assert [(event["name"], event["cost_change"])
            for event in report_json("diff", uniform, recording)["events"]] == [("cycles:u", 0)]
