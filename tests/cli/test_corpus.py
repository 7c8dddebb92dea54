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


@pytest.mark.parametrize("name, keys, filters", [
    ("i", "comm,pid,tid,dso,symbol", []),
    ("sort1", "pid,tid", []),
    ("sort2", "symbol", []),
    ("dsos", "comm,pid,tid,dso,symbol", ["--dso", "[kernel.kallsyms]"]),
    ("funcs", "comm,pid,tid,dso,symbol", ["--symbol", "finish_task_switch"]),
    ("tids", "comm,pid,tid,dso,symbol", ["--tid", "1205"]),
])
def test_figures_equal_hiperfs(name, keys, filters):
    folder = shared("recordings/hiperf")
    theirs = (folder / f"report_test_{name}.txt").read_text()
    event, = report_json("top", folder / "report_test.data", "--sort", keys, *filters)["events"]

    def comparable(words):
        # hiperf shows an address where we show a file offset.
        return re.sub(r"\S+\+0x\w+$", "unnamed", " ".join(words.split()))

    assert f"Event: {event['name']} " in theirs and f"Event Count: {event['period']}\n" in theirs
    assert sorted(comparable(f"{row['percent']:.2f}% {row['period']} "
                             + " ".join(str(row[key]) for key in keys.split(",")))
                  for row in event["rows"]) == sorted(
        comparable(line) for line in theirs.splitlines() if re.match(r" *[\d.]+%", line))
