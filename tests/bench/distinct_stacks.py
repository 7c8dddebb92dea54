#!/usr/bin/python3
"""What a million distinct stacks cost in the views that list every node of the call tree.

Usage: tests/bench/distinct_stacks.py DIR
DIR keeps the recording (200 MB) between runs.
"""

import random
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from support.named_recording import PID, NamedRecording  # noqa: E402
from support.programs import program  # noqa: E402

STACKS, LAYERS, WIDTH, RUNS = 10**6, 16, 30, 3
VIEWS = ["tree", "tree --format json", "export --format firefox"]


def write_recording(path):
    """Each frame is any function of its layer, so the stacks share only their first few."""
    made, choose = NamedRecording(), random.Random(1).choice
    layers = [[made.address(f"step_{layer}_{number}") for number in range(WIDTH)]
              for layer in reversed(range(LAYERS))] + [[made.address("main")]]
    for _ in range(STACKS):
        made.sample(PID, *map(choose, layers))
    made.write(path)


def measure(view, path):
    """Seconds of CPU, and the peak in MB."""
    command = ["time", "-f", "%U %S %M", program("report"), *view.split(), "-q", path]
    figures = subprocess.run(command, check=True, stdout=subprocess.DEVNULL,
                             stderr=subprocess.PIPE).stderr
    user, system, peak = map(float, figures.split())
    return user + system, peak / 1024


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    path = Path(sys.argv[1]) / "distinct.data"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_recording(path)
    costs = {view: min(measure(view, path) for _ in range(RUNS)) for view in VIEWS}
    for view, (seconds, megabytes) in costs.items():
        print(f"{view:<24} {seconds:5.2f} s {megabytes:4.0f} MB "
              f"{seconds / costs['tree'][0]:4.1f}x the text tree")


if __name__ == "__main__":
    main()
