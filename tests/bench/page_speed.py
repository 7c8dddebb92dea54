#!/usr/bin/python3
"""Times the HTML page in headless Chromium, on a million samples of 300,000 distinct stacks.

Usage: tests/bench/page_speed.py DIR
DIR keeps the recording (210 MB) between runs.
"""

import random
import subprocess
import sys
import time
from pathlib import Path

from selenium.webdriver import ActionChains

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS))
from support.browser import Chromium  # noqa: E402
from support.named_recording import PID, NamedRecording  # noqa: E402

SAMPLES, STACKS, DEPTH, WIDTH, THREADS, RUNS = 1_000_000, 300_000, 18, 300, 8, 5
AFTER_NEXT_FRAME = "requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now())))"


def write_recording(path):
    """Each function calls one of three in the next layer."""
    choose, recording = random.Random(1), NamedRecording()
    layers = [[recording.address(f"step_{layer}_{number}") for number in range(WIDTH)]
              for layer in range(DEPTH)]
    stacks = set()
    while len(stacks) < STACKS:
        number, chain = 0, []
        for layer in layers:
            number = (7 * number + choose.randrange(3)) % WIDTH
            chain.append(layer[number])
        stacks.add(tuple(reversed(chain)))
    stacks = sorted(stacks)
    for index in range(SAMPLES):
        stack = index if index < STACKS else choose.randrange(STACKS)
        recording.sample(PID, *stacks[stack], tid=PID + stack % THREADS,
                         period=choose.randrange(200_000, 300_000), time=10**9 + 250_000 * index)
    recording.write(path)


def time_page(driver, path):
    """Seconds from each action to the frame that shows its result."""
    driver.get(path.as_uri())
    seconds = {"open": driver.execute_async_script(AFTER_NEXT_FRAME) / 1000}
    # Of the whole rendering process from its start, which a busy machine hardly changes.
    driver.execute_cdp_cmd("Performance.enable", {})
    metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    seconds["open, CPU"], = (item["value"] for item in metrics if item["name"] == "ProcessTime")
    assert driver.find_element("id", "selection").text.startswith(f"{SAMPLES:,} samples")
    surface = driver.find_element("id", "surface")
    for name, act in [("invert", lambda chain: chain.send_keys("i")),
                      ("drag", lambda chain: chain.drag_and_drop_by_offset(surface, 400, 0)),
                      ("table", lambda chain: chain.send_keys("2"))]:
        start = time.perf_counter()
        act(ActionChains(driver, duration=0)).perform()
        driver.execute_async_script(AFTER_NEXT_FRAME)
        seconds[name] = time.perf_counter() - start
    return seconds


def main(folder):
    folder.mkdir(exist_ok=True)
    recording, page = folder / "million.data", folder / "million.html"
    if not recording.exists():
        write_recording(recording)
    start = time.perf_counter()
    subprocess.run([TESTS.parent / "build/host/bin/report", "export", "-q", recording, "-o", page],
                   check=True)
    print(f"export     {time.perf_counter() - start:.2f} s, {page.stat().st_size / 1e6:.1f} MB")

    runs = []
    for _ in range(RUNS):
        with Chromium() as driver:
            driver.set_window_size(1400, 900)
            runs.append(time_page(driver, page))
    for name in runs[0]:
        seconds = sorted(run[name] for run in runs)
        print(f"{name:10} {seconds[RUNS // 2]:.2f} s ({seconds[0]:.2f} to {seconds[-1]:.2f})")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
