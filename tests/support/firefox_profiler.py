"""The Firefox Profiler's own importer, through its command line."""

import contextlib
import os
import subprocess
import tempfile

from support.programs import NODE_MODULES, run
from support.recorder import running, wait_until

PROFILER = NODE_MODULES / ".bin/profiler-cli"


@contextlib.contextmanager
def firefox_profiler(path):
    """Gives a function that asks about the profile, with its first thread selected.

    Its `load` would give its server only half a second to start, so we start that ourselves."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "PROFILER_CLI_SESSION_DIR": folder,
                       "PROFILER_CLI_NO_SYMBOLICATE": "1"}

        def ask(*words, status=0):
            return run(PROFILER, *words, "--session", "test", env=environment, status=status)

        with running(PROFILER, "--daemon", path, "--session", "test", env=environment,
                     stdout=subprocess.DEVNULL, stderr=None) as server:
            # A question that comes before the server has said so makes it delete the socket.
            wait_until(lambda: server.poll() is not None or os.path.exists(f"{folder}/current.txt"))
            wait_until(lambda: server.poll() is not None
                       or ask("thread", "select", "t-0", status=None).returncode == 0)
            yield lambda *words: ask(*words).stdout
