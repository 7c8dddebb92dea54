"""For `python3 -X perf`, which puts generated code around each call of a function."""

import sys
import time


def inner():
    return sum(number * number for number in range(5000))


def outer():
    end = time.process_time() + int(sys.argv[1]) / 1000
    while time.process_time() < end:
        inner()


outer()
