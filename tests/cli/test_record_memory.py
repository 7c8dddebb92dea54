"""record's memory stays within its limits, whatever piles up and for however long."""

import re
import struct
import subprocess
from pathlib import Path

import pytest

from support.programs import record, report
from support.recorder import fake_device, info, read_until, recording, scenes

pytestmark = pytest.mark.once

MEMORY = 16 << 20
LIMIT = MEMORY // 16


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def resident(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return 1024 * int(re.search(r"RssAnon:\s+(\d+)", status)[1])


def growth(options, work, rounds, memory=MEMORY, **device):
    """What record takes in all rounds of the shell command, and what in their second half."""
    script = f"while echo ready; read x; do {work}; done"
    with recording("-e", "cpu-clock:u", *options, "sh", "-c", script, stdin=subprocess.PIPE,
                   env=fake_device(memory=memory, **device)) as recorder:
        sizes = []
        for round in range(rounds + 1):
            if round:
                print(file=recorder.stdin, flush=True)
            read_until(recorder.stdout, "ready")
            sizes.append(resident(recorder))
        Path("go").touch()
        recorder.communicate()
    assert not info()["truncated"]
    return sizes[-1] - sizes[0], sizes[-1] - sizes[rounds // 2]


@pytest.mark.parametrize("scene", ["maps 8000", "naps 2000"])
def test_a_stalled_output(scene):
    options = ["--off-cpu"] * scene.startswith("naps")
    total, late = growth(options, f"{scenes()} {scene}", 10, stall="go", stall_at=20000)
    assert total < 2.5 * LIMIT and late < LIMIT / 2


def test_a_flight_recorder_among_ever_new_mappings():
    """Four times its limit passes through. The rest is its account of processes, and buffers."""
    total, late = growth(("--last", 1000), f"{scenes()} maps 3000", 40, memory=64 << 20)
    assert total < (4 + 3) << 20 and late < 1 << 20


def test_tasks_whose_exits_were_lost_are_ended():
    def fork(pid):
        return struct.pack("=IHH4iQ2i3Q", 7, 0, 64, pid, 1, pid, 1, pid, 1, 1, pid, 0, 0)

    Path("ring").write_bytes(b"".join(fork(5000000 + i) for i in range(2000)))
    record("-e", "cycles:u", "sleep", 0.1, env=fake_device(pmu="works", ring="ring"))
    assert len(re.findall(r"\bEXIT\b", report("dump").stdout)) == 2000
