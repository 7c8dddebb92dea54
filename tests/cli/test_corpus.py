"""Public recordings from other recorders. Skipped where they are not beside the checkout."""

import csv
import json
import re
from collections import Counter

import pytest

from support.programs import SHARED, report, report_json, shared

EXPECTED = SHARED / "recordings/expected.tsv"
ROWS = list(csv.DictReader(EXPECTED.read_text().splitlines(), delimiter="\t")) \
    if EXPECTED.exists() else [{"file": "all"}]


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["file"])
def test_counts_and_hottest_binary(row):
    path = shared("recordings") / row["file"]
    result = report("info", path, "--format", "json")
    info = json.loads(result.stdout)
    assert "malformed" not in result.stderr
    assert info["samples"] == int(row["samples"])
    assert (info["arch"] or "not recorded") == row["arch"]
    assert info["truncated"] == ("stderr text" in row["traits"])
    assert info["unknown_records"] == info["unknown_features"] == 0
    lost = re.search(r"LOST\w* total (\d+)", row["traits"])
    assert info["lost"] == (int(lost[1]) if lost else 0)
    assert report("dump", path).stdout.count(" type=SAMPLE ") == info["samples"]

    if row["top_dso"] != "-":
        samples = Counter()
        for event in report_json("top", "--sort", "dso", path)["events"]:
            samples.update({row["dso"]: row["samples"] for row in event["rows"]})
        assert samples[row["top_dso"]] == int(row["top_dso_samples"]) == max(
            count for dso, count in samples.items() if dso.startswith("/") and "anon" not in dso)


@pytest.mark.parametrize("name", ["pipe", "tracepoint"])
def test_big_endian_counts_equal_those_of_perf_on_that_machine(name):
    folder = shared("recordings/s390x")
    theirs = re.findall(r"^ +[\d.]+% +(\d+) +(\S+) *$",
                        (folder / f"s390x.{name}.dso.txt").read_text(), re.MULTILINE)
    events = report_json("top", "--sort", "dso", folder / f"s390x.{name}.data")["events"]
    assert theirs and sorted(theirs) == sorted(
        (str(row["samples"]), row["dso"].rsplit("/")[-1])
        for event in events for row in event["rows"])


def hiperfs_report(name):
    """The recording, hiperf's text, and the rows of its table."""
    folder = shared("recordings/hiperf")
    text = (folder / f"report_test_{name}.txt").read_text()
    rows = sorted(comparable(line) for line in text.splitlines() if re.match(r" *[\d.]+%", line))
    return folder / "report_test.data", text, rows


def comparable(words):
    # For unnamed code hiperf shows an address, top a file offset, and diff the library.
    return re.sub(r"(\S+\+0x\w+|\[\S+\])$", "unnamed", " ".join(words.split()))


ALL_KEYS = "comm,pid,tid,dso,symbol"


@pytest.mark.parametrize("name, keys, options", [
    ("i", ALL_KEYS, []),
    ("symbol", ALL_KEYS, ["--sysroot", EXPECTED.parent]),
    ("callstack", ALL_KEYS, ["--children"]),
    ("sort1", "pid,tid", []),
    ("sort2", "symbol", []),
    ("limit", ALL_KEYS, ["--percent-limit", "5"]),
    ("limit1", ALL_KEYS, ["--percent-limit", "1"]),
    ("dsos", ALL_KEYS, ["--dso", "[kernel.kallsyms]"]),
    ("funcs", ALL_KEYS, ["--symbol", "finish_task_switch"]),
    ("tids", ALL_KEYS, ["--tid", "1205"]),
    ("tids1", ALL_KEYS, ["--tid", "1"]),
])
def test_figures_equal_hiperfs(name, keys, options):
    path, text, rows = hiperfs_report(name)
    event, = report_json("top", path, "--sort", keys, *options)["events"]
    assert f"Event: {event['name']} " in text and f"Event Count: {event['period']}\n" in text
    assert rows == sorted(comparable(f"{row['percent']:.2f}% {row['period']} "
                                     + " ".join(str(row[key]) for key in keys.split(",")))
                          for row in event["rows"])


def test_a_comparison_equals_hiperfs():
    path, _, rows = hiperfs_report("diff")
    event, = report_json("diff", path, path)["events"]
    assert rows == sorted(
        comparable(f"{row['before']['percent']:.2f}% {row['share_change']:+.2f}% "
                   f"{row['before']['period']} hiperf {row['dso']} {row['symbol']}")
        for row in event["rows"])
