"""A stand-in for ssh whose device is this machine, and a `report run` that can be interrupted."""

import os
import signal
import subprocess
import time

from support.binaries import script
from support.programs import program

SPINNER = """#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
volatile unsigned sink;
__attribute__((noinline)) static void churn(void) { for (int i = 0; i < 100000; i++) sink += i; }
/* Spins for that many milliseconds. Given more, it then says its pid and goes on for ever. */
int main(int count, char **words) {
    clock_t end = clock() + CLOCKS_PER_SEC / 1000 * atoi(words[1]);
    while (clock() < end) for (int i = 0; i < 10; i++) churn();
    if (count > 2) fprintf(stderr, "spinning as %d\\n", getpid());
    for (; count > 2; usleep(20000)) churn();
}
"""


def fake_ssh(monkeypatch, home, body='exec sh -c "$*"'):
    """Puts it on PATH. It logs its words in `home`. Its user is not a real one."""
    (home / "device").mkdir(parents=True)
    script(home / "bin/ssh", f"""
        echo "$*" >>'{home}/calls'
        while [ "$1" != -- ]; do shift; done; shift 2
        export USER=stand-in TMPDIR='{home}/device' PATH='{home}/device/bin':"$PATH"; cd /
        {body}""")
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class EndlessRun:
    """`report run` of SPINNER, in a process group of its own as under a terminal."""

    def __init__(self, *arguments, **options):
        self.process = subprocess.Popen(
            [str(word) for word in (program("report"), "run", *arguments, "100", "for ever")],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
            start_new_session=True, **options)
        said = [""]
        while not said[-1].startswith("spinning as"):
            said.append(self.process.stderr.readline())
            assert said[-1], "".join(said)
        self.command_pid = int(said[-1].split()[-1])

    def press_ctrl_c(self):
        os.killpg(self.process.pid, signal.SIGINT)

    def carrier_pid(self):
        with open(f"/proc/{self.process.pid}/task/{self.process.pid}/children") as children:
            [pid] = children.read().split()
        return int(pid)

    def finish(self):
        """Its status, output and errors, once all that shared those streams has ended."""
        output, errors = self.process.communicate(timeout=300)
        return self.process.returncode, output, errors
