"""The shortcuts that count and sort samples, against a plain count of seeded random ones."""

import collections
import random

import pytest

from support.named_recording import BASE, PID, NamedRecording
from support.programs import report, report_json

Sample = collections.namedtuple("Sample", "name tid cpu event period time")


def top(path, *options):
    return {(number, row["symbol"], row["tid"]): (row["samples"], row["period"])
            for number, event in enumerate(report_json("top", path, "--sort", "symbol,tid",
                                                       *options)["events"])
            for row in event["rows"]}


def add_up(samples):
    totals = collections.defaultdict(lambda: (0, 0))
    for sample in samples:
        count, period = totals[sample.event, sample.name, sample.tid]
        totals[sample.event, sample.name, sample.tid] = count + 1, period + sample.period
    return totals


@pytest.mark.parametrize("options, passes", [
    ((), lambda sample: True),
    (("--tid", PID + 1), lambda sample: sample.tid == PID + 1),
    (("--cpu", 2), lambda sample: sample.cpu == 2),
    (("--time", "1.5005,2.5005"), lambda sample: 1500 < sample.time <= 2500)])
def test_top_counts_each_sample_once_where_it_belongs(tmp_path, options, passes):
    choose = random.Random(1)
    recording = NamedRecording(events=["cpu-clock", "page-faults"])
    addresses = {name: recording.address(name) for name in "abcdefg"}
    sample, samples = Sample("a", PID, 0, 0, 1, 0), []

    for time in range(1100, 4000):
        # What a sample shares with the one before it is what the shortcuts go by.
        rare = {"tid": PID + choose.randrange(3), "cpu": choose.randrange(3),
                "event": choose.randrange(2)}
        sample = sample._replace(
            name=choose.choice("abcdefg"), period=choose.randrange(1, 1 << 40), time=time,
            **{field: value for field, value in rare.items() if choose.random() < 0.1})
        samples.append(sample)
    for name, tid, cpu, event, period, time in samples:
        recording.sample(PID, addresses[name], tid=tid, cpu=cpu, event=event, period=period,
                         time=time * 10**6)
    assert top(recording.write(tmp_path / "data"), *options) == add_up(filter(passes, samples))


def test_top_keeps_its_counts_through_many_addresses_and_mappings(tmp_path):
    recording = NamedRecording(chains=False)
    hot = recording.address("hot")

    for number in range(70000):
        recording.sample(PID, BASE + 0x1000 + 2 * number)
        recording.sample(PID, hot)
    for number in range(17000):
        recording.mmap(PID, 0x8000000, 0x1000, "/lib/plugin.so")
        recording.sample(PID, hot)
        recording.sample(PID, hot)
    [event] = report_json("top", recording.write(tmp_path / "data"), "--limit", 1)["events"]
    assert (event["samples"], event["rows"][0]["samples"]) == (174000, 104000)


def test_folded_stacks_are_sorted_and_merged(tmp_path):
    choose = random.Random(1)
    recording, stacks = NamedRecording(), collections.Counter()

    for _ in range(3000):
        stack = ("main", *choose.choices(("a", "ab", "b"), k=choose.randrange(7)))
        recording.comm(PID, "app", tid=(tid := PID + choose.randrange(4)))
        recording.add({stack: 1}, tid=tid, period=1)
        stacks[stack] += 1
    text = report("export", "--format", "folded", recording.write(tmp_path / "data")).stdout
    assert text.splitlines() == [f"app;{';'.join(stack)} {stacks[stack]}"
                                 for stack in sorted(stacks)]
