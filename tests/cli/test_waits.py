"""Waits as spans, and `report waits`, on schedules that are known exactly."""

import collections
import json
import random
import re

import pytest

from support.programs import program, report, report_json, run
from support.scheduled import (BREAK, DIALECTS, HOG, IN_MUTEX, MOTOR, MS, SAVER, START, Scheduled,
                               inversion, ns)

WITH_WAKERS = DIALECTS[:2]


@pytest.fixture
def saved(tmp_path):
    return lambda recording: recording.write(tmp_path / "perf.data")


def waits(path, *options):
    return report_json("waits", path, *options)["waits"]


def spans(path, *options):
    return [(wait["comm"], wait["state"], (wait["start_ns"] - START) / MS, wait["duration_ns"] / MS)
            for wait in waits(path, *options)]


def blocked_time(path, *options):
    event = report_json("top", path, "--sort", "symbol", *options)["events"][0]
    return {row["symbol"]: row["period"] / MS for row in event["rows"]}


def seconds(*milliseconds):
    return ",".join(f"{ns(time) // 10**9}.{ns(time) % 10**9:09}" for time in milliseconds)


@pytest.mark.parametrize("dialect", ["--sched", "--off-cpu"])
def test_top_names_the_place_and_time_cuts_each_wait(dialect, saved):
    path = saved(inversion(dialect))
    assert blocked_time(path) == {"serve": 899, "rest": 496, "read_table": 120, "flush": 31}
    inside = {"serve": 40, "read_table": 40}
    assert blocked_time(path, "--time", seconds(320, 360)) == inside
    assert blocked_time(path, "--time", "+0.320,+0.360") == inside
    assert blocked_time(path, "--time", "+0.4,+0.43") == {
        "serve": 30, "rest": 26, "read_table": 20, "flush": 10}
    assert blocked_time(path, "--symbol", "read_table") == {"read_table": 120}
    rows = report_json("top", path, "--children", "--sort", "symbol")["events"][0]["rows"]
    assert {row["symbol"] for row in rows if row["self_period"]} == set(blocked_time(path))

    text = report("export", "--format", "folded", path, "--time", "+0.32,+0.36").stdout
    assert [int(line.split()[-1]) for line in text.splitlines()] == [40 * MS] * 2
    assert "read_table;pthread_mutex_lock;__lll_lock_wait;futex_wait;schedule" in text


def test_a_wait_that_a_sample_starts_is_cut_too(saved):
    path = saved(inversion("perf sched"))
    assert blocked_time(path, "--time", "+0.32,+0.36") == {"read_table": 40, "copy": 40}


@pytest.mark.parametrize("dialect, order", [("--sched", "<"), ("perf sched", ">")])
def test_a_wait_has_its_waker_and_the_wakers_own_wait(dialect, order, saved):
    path = saved(inversion(dialect, order))
    late, lock, woken = waits(path, "--tid", MOTOR, "--limit", 3)
    assert (lock["state"], lock["kind"], lock["start_ns"], lock["duration_ns"]) == (
        "blocked", "lock", ns(300), 118 * MS)
    assert lock["stack"] == IN_MUTEX.replace("| ", "").split() and lock["ran_instead"] == []
    assert (lock["waker"]["comm"], lock["waker"]["tid"]) == ("saver", SAVER)
    assert lock["waker"]["stack"][:2] == ["main", "save_table"]
    cause = lock["waker_waited"]["longest"]
    assert (cause["comm"], cause["state"], cause["place"]) == ("saver", "runnable", "copy")
    assert [(r["tid"], r["duration_ns"]) for r in cause["ran_instead"]] == [(HOG, 100 * MS)]
    assert (woken["state"], woken["duration_ns"], woken["preempted"]) == ("runnable", 2 * MS, False)
    assert late["preempted"] and late["ended_later"] and late["waker"] is None
    assert [(r["comm"], r["duration_ns"]) for r in late["ran_instead"]] == [("saver", 449 * MS)]

    disk, = [wait for wait in waits(path) if wait["kind"] == "io"]
    assert disk["waker"] is None and disk["interrupt"]["stack"] == ["handle_irq", "try_to_wake_up"]


@pytest.mark.parametrize("dialect", WITH_WAKERS)
def test_one_line_tells_the_story_and_idle_threads_come_last(dialect, saved):
    recording = inversion(dialect)
    lines = report("waits", "-", input=recording.pipe_bytes(), binary=True).stdout.decode()
    assert ("  motor waited 118 ms at +0.300 s in read_table, for a futex, until saver woke it "
            "from save_table\n    saver had itself waited 100 ms of that in copy, for a CPU after "
            "a preemption, while hog ran 100 ms\n") in lines
    assert "saver waited 30.0 ms at +0.420 s in flush, for I/O, until an interrupt woke it" in lines
    assert (lines.index("motor waited 118") < lines.index("idler waited 899 ms or more") <
            lines.index("hog waited 496 ms or more at +0.404 s in rest, in a sleep"))
    assert re.search(r"motor +101 +330 ms +452 ms +118 ms +1 +2.00 ms +2.00 ms +2.00 ms", lines)
    assert len(re.findall(r"^  \S", report("waits", saved(recording), "--limit", 2).stdout,
                          re.M)) == 2


@pytest.mark.parametrize("start, explained", [(900, None), (500, 300), (0.5, 799)])
def test_a_chain_of_causes_is_cut_to_the_wait_that_it_explains(start, explained, saved):
    """motor waits for saver, which has long waited for hog, which slept until 800 ms."""
    recording = Scheduled()
    for tid, name in (MOTOR, "motor"), (SAVER, "saver"), (HOG, "hog"):
        recording.thread(tid, name)
    recording.switch(0, SAVER, HOG, "main ask read | pipe_read schedule", cpu=1)
    recording.switch(1, HOG, 0, "main rest nanosleep | schedule", cpu=1)
    recording.wake(800, 0, HOG, cpu=1)
    recording.switch(800, 0, HOG, cpu=1)
    recording.switch(start, MOTOR, 0, IN_MUTEX)
    for time, waker, woken in (990, HOG, SAVER), (1000, SAVER, MOTOR):
        recording.wake(time, waker, woken, cpu=1)
        recording.switch(time, waker, woken, cpu=1)
    path = saved(recording)
    lock, = waits(path, "--comm", "motor")
    cause = lock["waker_waited"]["longest"]["waker_waited"]
    assert (cause and cause["duration_ns"] / MS) == explained
    text = report("waits", path, "--comm", "motor").stdout
    assert re.findall(r"hog had itself waited (\d+) ms", text) == [str(explained)] * bool(explained)


def test_every_wait_in_a_long_queue_has_its_cause(saved):
    recording, tids = Scheduled(), range(101, 131)
    for tid in tids:
        recording.thread(tid, f"t{tid}")
        recording.switch(0, 0, tid)
        recording.switch(0, tid, 0, IN_MUTEX)
    for tid, waker in zip(tids, [0, *tids]):
        recording.wake(tid, waker, tid)
        recording.switch(tid, waker, tid)

    def chain(wait):
        return [wait["tid"], *(chain(cause["longest"]) if (cause := wait["waker_waited"]) else [])]

    chains = [chain(wait) for wait in waits(saved(recording), "--limit", len(tids) - 1)]
    assert [found[:2] for found in chains] == [[tid, tid - 1] for tid in reversed(tids[1:])]
    assert max(map(len, chains)) == 9


def test_a_new_thread_is_told_from_the_parent_whose_name_it_has(saved):
    recording = Scheduled()
    recording.run(0, 100, "main")
    recording.record(7, recording.pack("iiiiQ", 100, 100, MOTOR, 100, ns(1)) +
                     recording.trailer(100, 100, ns(1)))
    recording.threads[MOTOR] = 100, "app"
    recording.switch(6, 100, MOTOR)
    recording.comm(100, "motor", tid=MOTOR, time=ns(7))
    recording.run(8, MOTOR, "main")
    assert ("app[101] waited 5.00 ms at +0.001 s, for a CPU after app started it, while app ran"
            in report("waits", saved(recording)).stdout)


def test_the_parts_of_a_wait_are_joined_without_switches(saved):
    path = saved(inversion("--off-cpu"))
    assert spans(path) == [("idler", "blocked", 1, 899), ("hog", "blocked", 404, 496),
                           ("motor", "blocked", 300, 120), ("saver", "blocked", 420, 31)]
    assert [wait["ended_later"] for wait in waits(path)] == [True, True, False, False]
    assert "record with --sched" in report("waits", path).stderr


@pytest.mark.parametrize("dialect", WITH_WAKERS)
def test_filters_choose_and_cut_waits(dialect, saved):
    path = saved(inversion(dialect))
    assert sorted(spans(path, "--time", "+0.4,+0.41", "--comm", "motor,saver")) == [
        ("motor", "blocked", 400, 10), ("saver", "runnable", 400, 4)]
    cut, = waits(path, "--time", "+0.31,+0.32", "--comm", "saver")
    assert cut["ran_instead"][0]["duration_ns"] == 10 * MS
    assert spans(path, "--symbol", "read_table", "--limit", 1) == [("motor", "blocked", 300, 118)]
    assert spans(path, "--cpu", 1) == []


@pytest.mark.parametrize("stack, kind", [
    ("f std::mutex::lock() pthread_mutex_lock | futex_wait schedule", "lock"),
    ("f syscall | futex_wait schedule", "lock"),
    ("f pthread_cond_wait | futex_wait schedule", "event"),
    ("f pthread_join | futex_wait schedule", "child"),
    ("f waitpid | do_wait schedule", "child"),
    ("f usleep clock_nanosleep | schedule", "sleep"),
    ("f read | pipe_read schedule", "io"),
    ("f | do_page_fault filemap_fault io_schedule", "io"),
    ("f ioctl | __mutex_lock schedule", "lock"),
    ("nanosleep_helper f | schedule", "unknown"),
])
def test_kinds_are_told_by_the_systems_frames(stack, kind, saved):
    recording = Scheduled()
    recording.switch(0, 100, 0, stack)
    recording.wake(5, 0, 100)
    recording.switch(5, 0, 100)
    assert [(wait["kind"], wait["place"]) for wait in waits(saved(recording))] == [(kind, "f")]


@pytest.mark.parametrize("dialect", WITH_WAKERS)
def test_a_wake_up_may_overtake_the_switch_away(dialect, saved):
    recording = Scheduled(dialect)
    recording.thread(101, "waker")
    recording.run(0, 100, "main")
    recording.wake(1, 101, 100, cpu=1)
    recording.switch(1.001, 100, 0)
    recording.switch(4, 0, 100)
    recording.wake(5, 101, 100, cpu=1)  # It finds the thread running, and is of no effect.
    recording.switch(6, 100, 0)
    recording.wake(9, 101, 100, cpu=1)
    recording.switch(9.5, 0, 100)
    assert spans(saved(recording), "--comm", "app") == [
        ("app", "blocked", 6, 3), ("app", "runnable", 1.001, 2.999), ("app", "runnable", 9, 0.5)]


@pytest.mark.parametrize("gap", ["lost", "break", "unmarked"])
def test_no_wait_is_stretched_across_missing_switches(gap, saved):
    recording = Scheduled("perf sched")
    recording.thread(101, "other")
    recording.switch(0, 100, 101)
    recording.switch(10, 101, 0)
    if gap == "lost":
        recording.record(2, recording.pack("QQ", 100, 5) + recording.trailer(0, 0, ns(900)))
    elif gap == "break":
        recording.extension(BREAK, recording.words([ns(10)]))
        recording.extension(BREAK, recording.words([ns(900)]))
    else:
        recording.switch(900, 100, 0)
    recording.wake(905, 0, 100)
    recording.switch(905, 0, 100)
    path = saved(recording)
    before = [] if gap == "unmarked" else [("app", "blocked", 0, 10)]
    assert spans(path, "--comm", "app") == [*before, ("app", "blocked", 900, 5)]
    assert ("lacks their ends: 1" in report("waits", path).stderr) == (gap == "unmarked")


def test_a_thread_that_ends_is_blamed_for_its_last_turn(saved):
    recording = Scheduled()
    recording.thread(HOG, "hog")
    recording.switch(0, 100, HOG, state="R")
    recording.exit(100, tid=HOG, time=ns(9))
    recording.threads[-1] = -1, ""  # As the kernel has it once a thread has given up its id.
    recording.switch(10, -1, 100)
    wait, = waits(saved(recording), "--tid", 100)
    assert [(r["comm"], r["duration_ns"]) for r in wait["ran_instead"]] == [("hog", 10 * MS)]


def test_a_wait_from_before_the_start_may_lack_its_stack(saved):
    recording = Scheduled("--off-cpu")
    recording.emit("off-cpu", ns(0) + 1, 100, "", period=1)
    recording.emit("off-cpu", ns(7), 100, "", period=7 * MS - 1)
    path = saved(recording)
    assert blocked_time(path) == {"[already waiting]": 7}
    assert spans(path) == [("app", "blocked", 0, 7)] and waits(path)[0]["began_earlier"]


def test_a_recording_without_waits_says_so(saved):
    recording = Scheduled("--off-cpu")
    recording.events = ["cpu-clock"]
    recording.run(0, 100, "main")
    result = report("waits", saved(recording), "--format", "json")
    assert json.loads(result.stdout)["waits"] == [] and "record with --sched" in result.stderr


def simulate(dialect, seed, steps):
    """A random scheduler on two CPUs, with each wait and wake-up delay that it causes."""
    rng, recording, tids = random.Random(seed), Scheduled(dialect), range(101, 113)
    running, queued, blocked, turns = [0, 0], {}, {}, [[(0, 0)], [(0, 0)]]
    expected, delays = set(), collections.defaultdict(list)
    for tid in tids:
        recording.thread(tid, f"t{tid}")
        recording.switch(0, 0, tid)
        recording.switch(0, tid, 0)
        blocked[tid] = 0

    def rivals(cpu, start, end):
        totals, until = collections.Counter(), end
        for since, tid in reversed(turns[cpu]):
            totals[tid] += max(0, until - max(since, start)) * MS
            until = since
            if since <= start:
                break
        return frozenset((tid, total) for tid, total in totals.items() if tid and total)

    for now in range(1, steps):
        cpu = rng.randrange(2)
        # Thread 101 starves, so that its waits outlast much of the CPUs' history.
        ready = [tid for tid in queued if tid != 101 or rng.random() < 0.001]
        if blocked and rng.random() < 0.4:
            tid = rng.choice(list(blocked))
            recording.wake(now, running[cpu], tid, cpu=cpu)
            expected.add((tid, "blocked", blocked[tid], now - blocked.pop(tid), running[cpu]))
            queued[tid] = now, None
        elif ready:
            previous, following, state = running[cpu], rng.choice(ready), rng.choice("RS")
            recording.switch(now, previous, following, state=state, cpu=cpu)
            since, left = queued.pop(following)
            expected.add((following, "runnable", since, now - since,
                          rivals(cpu if left is None else left, since, now)))
            if left is None:
                delays[following].append(now - since)
            if previous and state == "R":
                queued[previous] = now, cpu
            elif previous:
                blocked[previous] = now
            running[cpu] = following
            turns[cpu].append((now, following))
        if now % 500 == 0:
            recording.checkpoint(now)
            recording.round()
    recording.run(steps, 0, "")
    for tid, (since, left) in queued.items():  # A delay that has not ended counts so far.
        delays[tid] += [steps - since] if left is None else []
    return recording, expected, delays


@pytest.mark.parametrize("dialect, seed", zip(WITH_WAKERS, (1, 2)))
def test_random_schedules_come_back_exactly(dialect, seed, saved):
    recording, expected, delays = simulate(dialect, seed, 6000)
    path = saved(recording)
    result = report_json("waits", path, "--limit", 10**6)
    whole = [wait for wait in result["waits"] if not wait["ended_later"]]
    found = {(w["tid"], w["state"], (w["start_ns"] - START) // MS, w["duration_ns"] // MS): w
             for w in whole}
    assert set(found) == {wait[:4] for wait in expected} and len(found) > 3000
    for *key, culprits in expected:
        wait = found[tuple(key)]
        if wait["state"] == "blocked":
            assert (wait["waker"] or {"tid": 0})["tid"] == culprits
        else:
            ran = [(rival["tid"], rival["duration_ns"]) for rival in wait["ran_instead"]]
            assert set(ran) <= culprits
            assert [t for _, t in ran] == sorted((t for _, t in culprits), reverse=True)[:8]

    assert waits(path, "--limit", 25) == result["waits"][:25]
    for thread in result["threads"]:
        own = sorted(delays[thread["tid"]])
        if len(own) > 100:
            assert thread["wake_ups"] == len(own) and thread["worst_delay_ns"] == own[-1] * MS
            for key, percent in ("median_delay_ns", 50), ("p99_delay_ns", 99):
                rank = -(-len(own) * percent // 100)
                assert thread[key] == pytest.approx(own[rank - 1] * MS, rel=0.004)


@pytest.mark.once
@pytest.mark.parametrize("dialect", WITH_WAKERS)
def test_memory_does_not_grow_with_the_switches(dialect, saved):
    """Thread 103 wants the CPU all the while, so the history of that CPU is never let go."""
    def peak_kilobytes(rounds):
        recording = Scheduled(dialect)
        for tid in 101, 102, 103:
            recording.thread(tid, f"t{tid}")
        recording.switch(0, 103, 101, state="R")
        recording.switch(0.5, 101, 102)
        for now in range(1, rounds):
            ends = (101, 102) if now % 2 == 0 else (102, 101)
            recording.wake(now, *ends, "main")
            recording.switch(now + 0.5, *ends, "main")
            if now % 500 == 0:
                recording.round()
        path = saved(recording)
        result = run("/usr/bin/time", "-f", "%M", program("report"), "waits", "-q", path)
        assert re.search(r"t103 waited .* while t10. ran", result.stdout)
        return int(result.stderr.split()[-1])

    # The shorter one, too, fills all the blocks that a file is read into.
    assert peak_kilobytes(100_000) < peak_kilobytes(50_000) + 1000
