"""Programs whose code is easy to misname, and ways to record them."""

import csv
import os
import shlex
import shutil
import signal
import struct
import zipfile
from collections import Counter

from support.programs import folded, program, report, run
from support.recorder import built, running, wait_until

TIMER = "-e", "cpu-clock:u"
# The kernel gives a mapping's build id if it has one, and else its inode.
IDS = {"build id": "-Wl,--build-id", "inode": "-Wl,--build-id=none"}
# Like any user's, this record may follow no link in /proc/PID/map_files.
AS_USER = (["setpriv", "--bounding-set", "-sys_admin,-checkpoint_restore,-dac_override,"
            "-dac_read_search"] if os.geteuid() == 0 else [])


def spin(hot, ids="build id", *flags):
    return built("workloads/spin.c", f"-DHOT={hot}", IDS[ids], *flags)


def library(hot, ids="build id", *flags):
    return spin(hot, ids, "-DLIBRARY", "-shared", "-fPIC", *flags)


def loader():
    return built("workloads/loader.c", "-ldl")


def install(source, path):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    return shutil.copy(source, path)


def unseen(script):
    """A part of a script that is over before record hears of it. If it fails, record goes on."""
    return f'trap "kill -CONT $PPID" EXIT; kill -STOP $PPID; {script}; kill -CONT $PPID'


def record_script(script, *options, before=(), **settings):
    return run(*before, program("record"), *TIMER, *options, "sh", "-ec", script, **settings)


def record_until(text, *arguments, before=AS_USER, **settings):
    """Records with stacks, as a user would, until a row with that text has 100 samples."""
    def is_there():
        table = report("--format", "csv", status=None).stdout.splitlines()
        return any(text in row["symbol"] and int(row["samples"]) >= 100
                   for row in csv.DictReader(table))

    with running(*before, program("record"), *TIMER, "-g", *arguments, **settings) as recorder:
        wait_until(lambda: recorder.poll() is not None or is_there())
        assert recorder.poll() is None, recorder.stderr.read()
        recorder.send_signal(signal.SIGTERM)
        recorder.wait()


def in_namespace(script):
    return "unshare -rm sh -ec " + shlex.quote(script)


def leaves(*options):
    """Sample counts by command and innermost function."""
    counts = Counter()
    for (command, *frames), count in folded("perf.data", *options).items():
        counts[command, frames[-1]] += count
    return counts


def names_by_command(*options, among=("alpha", "beta")):
    return {key for key in leaves(*options) if key[1] in among}


def share(ending, *options):
    """Of all samples, those with a whole stack that ends in these functions."""
    stacks = folded("perf.data", *options)
    return sum(count for stack, count in stacks.items()
               if stack[-len(ending):] == ending and not stack[1].startswith("[cut")
               ) / sum(stacks.values())


def package(path, members):
    """An APK with these files stored at page boundaries. Returns their offsets."""
    offsets = []
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("AndroidManifest.xml", "x" * 5000, zipfile.ZIP_DEFLATED)
        for name, source in members.items():
            member = zipfile.ZipInfo(name)
            padding = -(archive.fp.tell() + 34 + len(name)) % 16384
            member.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
            offsets.append(archive.fp.tell() + 34 + len(name) + padding)
            archive.writestr(member, source.read_bytes())
    return offsets
