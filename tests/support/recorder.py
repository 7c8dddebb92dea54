"""What the tests of record share: its workload, a fake device, and ways to judge a recording."""

import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
import time
import zlib
from pathlib import Path

from support.programs import ROOT, program, report_json, run

BUILT = tempfile.TemporaryDirectory(prefix="recorder-tests-")


@functools.cache
def built(source, *flags, compiler="cc"):
    output = Path(tempfile.mkdtemp(dir=BUILT.name)) / Path(source).stem
    run(compiler, "-O2", "-D_GNU_SOURCE", ROOT / "tests" / source, "-o", output, "-pthread", *flags)
    return output


def scenes():
    return built("workloads/scenes.c", "-fno-omit-frame-pointer")


def fake_device(**settings):
    """The environment for record. support/fake_device.c lists the settings, behind FAKE_."""
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {**os.environ, "ASAN_OPTIONS": sanitizer,
            "LD_PRELOAD": str(built("support/fake_device.c", "-shared", "-fPIC", "-ldl")),
            **{f"FAKE_{name.upper()}": str(value) for name, value in settings.items()}}


@contextlib.contextmanager
def running(*command, **options):
    """A process with pipes for its output, which is killed with its children afterwards."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen([str(word) for word in command], start_new_session=True,
                          **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


def recording(*arguments, **options):
    return running(program("record"), *arguments, **options)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def read_until(stream, text):
    assert any(text in line for line in stream), f"'{text}' never came"


def info(path="perf.data"):
    return report_json("info", path)


def rows(path="perf.data", *options, key="symbol", weight="samples", event=0):
    table = report_json("top", path, "--sort", key, *options)["events"][event]
    return {row[key]: row[weight] for row in table["rows"]}


def gunzip(data):
    """The whole members. A recorder that was killed may have left a part of one more."""
    plain = b""
    while data:
        member = zlib.decompressobj(wbits=31)
        try:
            part = member.decompress(data)
        except zlib.error:
            break
        if not member.eof:
            break
        plain, data = plain + part, member.unused_data
    return plain


def perf(command, path, *options):
    """The output of Linux perf, which can give up on a file and still exit 0."""
    data = Path(path).read_bytes()
    data = gunzip(data) if data[:2] == b"\x1f\x8b" else data
    with tempfile.NamedTemporaryFile() as plain:
        plain.write(data)
        plain.flush()
        is_stream = data[8] == 16
        result = run(shutil.which("perf"), command, "-f", "-i", "-" if is_stream else plain.name,
                     *options, input=data if is_stream else b"", binary=True)
    complaints = result.stderr.decode(errors="replace")
    assert not any(word in complaints for word in ("failed", "invalid", "rror")), complaints
    return result.stdout.decode(errors="replace")


def perf_count(path="perf.data"):
    return len(perf("script", path, "-F", "tid", "-G").split())


def agreed_count(path="perf.data"):
    """The number of samples, on which report and Linux perf agree."""
    count = info(path)["samples"]
    assert perf_count(path) == count
    return count
