"""Where the built programs are, and running them."""

import json
import os
import platform
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
HOST_PRESET = os.environ.get("THUMBPROF_PRESET", "host")
SKIP_REASONS = ("../shared/", "this machine lacks ")
NODE_MODULES = Path("/opt/thumbprof/node/node_modules")  # Where toolchain/setup puts them.


def program(name, preset=HOST_PRESET):
    return ROOT / "build" / preset / "bin" / name


def run(*command, status=0, binary=False, **options):
    """Runs a command and checks its exit status, unless `status` is None."""
    options.setdefault("timeout", 300)
    if not binary:
        options.update(encoding="utf-8", errors="surrogateescape")
    result = subprocess.run([str(word) for word in command], capture_output=True, **options)
    assert status is None or result.returncode == status, (
        f"{command} exited {result.returncode}, not {status}:\n{result.stderr}")
    return result


def report(*arguments, **options):
    return run(program("report"), *arguments, **options)


def record(*arguments, **options):
    return run(program("record"), *arguments, **options)


def report_json(*arguments, **options):
    return json.loads(report(*arguments, "--format", "json", **options).stdout)


def folded(*arguments, **options):
    """Sample counts by stack: a tuple of the command's name and the frames, outermost first."""
    text = report("export", "--format", "folded", "--weight", "samples", *arguments, **options)
    lines = (line.rsplit(" ", 1) for line in text.stdout.splitlines())
    return {tuple(stack.split(";")): int(weight) for stack, weight in lines}


def board(arch, directory, command, status=0, **settings):
    """Runs a shell command on an emulated board, in `directory`, with BOARD_ variables."""
    environment = {**os.environ, **{key: str(value) for key, value in settings.items()}}
    return run(ROOT / "toolchain/board", arch, directory, command, status=status, env=environment,
               timeout=900)


def board_sysroot(arch, **settings):
    return Path(run(ROOT / "toolchain/board", arch, "--sysroot", env=os.environ | settings,
                    timeout=900).stdout.strip())


def own_suite():
    """This machine's release of Debian, which is also the boards' by default."""
    return platform.freedesktop_os_release()["VERSION_CODENAME"]


def shared(name):
    """Public test data beside the checkout. The test is skipped where that is absent."""
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is absent")
    return SHARED / name


def hardware(is_present, what):
    """Skips the test on a machine without that."""
    if not is_present:
        pytest.skip(f"this machine lacks {what}")
