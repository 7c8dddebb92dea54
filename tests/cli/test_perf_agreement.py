"""Recordings that Linux perf makes here and now, read by both."""

import json
import re
from collections import Counter

import pytest

from support.programs import report, run

WORK = ["sh", "-c", "for i in 1 2 3; do head -c 8000000 /dev/zero | cksum & done; wait; sleep 0.05"]


def perf_record(path, *options):
    piped = path.name == "pipe"
    result = run("perf", "record", "-B", "-N", "--no-bpf-event", *options, "-o",
                 "-" if piped else path, "--", "sh", "-c", '"$@" >/dev/null', "-", *WORK,
                 binary=True)
    if piped:
        path.write_bytes(result.stdout)
    return path


def script(path):
    lines = report("script", path, "--format", "json").stdout.splitlines()
    return [json.loads(line) for line in lines]


@pytest.mark.once
@pytest.mark.parametrize("name, options", [
    ("file", "-e cpu-clock:u,page-faults:u -g -m 8"),
    ("pipe", "-e cpu-clock:u,page-faults:u"),
    ("zstd", "-e page-faults:u -c 1 -z"),
    ("folder", "-e page-faults:u -c 1 --threads"),
    ("group", "-e {page-faults,cpu-clock}:uS -c 2"),
    ("backward", "-e page-faults:u -c 1 --overwrite"),
])
def test_both_see_the_same_samples(name, options, tmp_path):
    path = perf_record(tmp_path / name, *options.split())
    theirs = run("perf", "script", "-i", path, "--ns", "-F", "tid,time,period").stdout
    ours = script(path)
    assert ours
    assert Counter((s["tid"], s["time"], s["period"]) for s in ours) == Counter(
        (int(tid), int(seconds + nanoseconds), int(period))
        for tid, seconds, nanoseconds, period in re.findall(r"(\d+) +(\d+)\.(\d+): +(\d+)", theirs))


@pytest.mark.once
def test_a_sleep_weighs_its_length(tmp_path):
    path = perf_record(tmp_path / "file", "-e", "context-switches", "-c", "1", "--switch-events")
    waits = [sample["period"] for sample in script(path) if sample["comm"] == "sleep"]
    assert sum(waits) >= 25e6
