"""diff with several runs a side, and --fail-cost-above. tests/unit/gate_test.c has the odds."""

import csv
import io
import itertools

import pytest

from support.named_recording import NamedRecording
from support.programs import report, report_json

USUAL = {"parse": 1000, "draw": 900, "copy": 80, "rare": 20}
CALM, ROUGH = (0.98, 0.99, 1, 1.01, 1.02), (0.7, 0.85, 1, 1.15, 1.3)


@pytest.fixture
def runs(tmp_path):
    numbers = itertools.count()

    def write(speeds=(1,), scale=1, **changes):
        return [NamedRecording().add({name: round(count * speed * scale) for name, count in
                                      (USUAL | changes).items()})
                .write(tmp_path / f"{next(numbers)}.data") for speed in speeds]
    return write


def gate(before, after, *options, status):
    return report("diff", "--before", *before, "--after", *after, "--fail-cost-above", 10,
                  *options, status=status)


def test_a_pure_speed_up_passes(runs):
    before, after = runs(), runs(parse=200)
    report("diff", *before, *after, "--fail-above", 5, "--absolute", status=3)
    report("diff", *before, *after, "--fail-cost-above", 5)


@pytest.mark.parametrize("change, complaint", [
    (dict(scale=1.2), "the total costs 20.00% more cpu-clock (95% interval +"),
    (dict(parse=1200, draw=700), "parse costs 20.00% more"),
    (dict(fresh=150, draw=750), "fresh is new"),
    (dict(scale=1.08), None), (dict(rare=60), None)])
def test_what_fails_a_build(runs, change, complaint):
    errors = gate(runs(CALM), runs(CALM, **change), status=3 if complaint else 0).stderr
    assert complaint in errors if complaint else "limit" not in errors


def test_a_chosen_function_matters_however_small(runs):
    gate(runs(CALM), runs(CALM, rare=60), "--symbol", "rare", status=3)


def test_the_spread_between_runs_counts(runs):
    before, after = runs(ROUGH), runs(ROUGH, scale=1.2)
    gate(before, after, "--absolute", "--fail-above", 10, status=0)
    assert "one run a side cannot tell" in gate(before[:1], after[:1], status=3).stderr


def test_sides_may_differ_in_size(runs):
    before, after = runs(CALM), runs((0.99, 1.01), scale=1.5)
    words = [f"--before={path}" for path in before] + ["--after", after[0], "--after", after[1]]
    result = report_json("diff", *words)
    total = result["events"][0]
    assert result["before"]["files"] == [str(path) for path in before]
    assert (total["before"]["period"], total["after"]["period"]) == (2000000, 3000000)
    assert 40 < total["cost_change_percent_low"] < 50 < total["cost_change_percent_high"] < 60
    assert total["cost_significant"] and not any(row["share_significant"] for row in total["rows"])

    text = report("diff", *words).stdout
    assert "95% interval" in text and f"{total['cost_change_percent_low']:+.1f}.." in text
    row = next(csv.DictReader(io.StringIO(report("diff", *words, "--format", "csv").stdout)))
    assert float(row["cost_change_percent_low"]) < 50 < float(row["cost_change_percent_high"])


def test_the_gate_never_passes_unjudged(runs, tmp_path):
    before, empty = runs(CALM[:2]), runs([0])
    assert f"{empty[0]} has no samples" in gate(before, before + empty, status=1).stderr
    cycles = NamedRecording(events=["page-faults"]).add(USUAL).write(tmp_path / "other")
    assert "no event in common" in gate(before, [cycles], status=1).stderr


@pytest.mark.parametrize("words", [
    "diff --before a", "diff c --before a --after b", "diff --before=- --after=-",
    "diff --before a b --after c --format html", "top --fail-cost-above 5"])
def test_bad_usage(words):
    assert report(*words.split(), status=2).stderr.count("\n") == 1
