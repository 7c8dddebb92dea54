"""Names and whole stacks for code that is not a plain file, recorded by a user with `record -g`."""

import shutil

import pytest

from support.binaries import Binary
from support.board_steps import COMPILERS, PARANOIA, USER
from support.loaders import package
from support.programs import ROOT, board, folded, program, report, run
from support.recorder import built

pytestmark = pytest.mark.once

RECORD = f"{USER} ./record -g -e cpu-clock:u"
READY = "until [ -e ready ]; do sleep 0.05; done; rm ready"
# The steps, and how the stacks end.
CASES = {
    "package": ("{record} ./loader map base.apk {offset} {entry} run 250", "entry;alpha"),
    "memfd": ("{record} ./loader exec spin 250", "main;entry;alpha"),
    "moved": ("{record} ./loader move copy run 250", "moved_entry;moved_loop"),
    "moved_before": (f"{USER} ./loader move mremap sh 'touch ready' run 9999 & {READY}; "
                     "{record} -p $! --duration 0.25; kill $!", "moved_entry;moved_loop"),
    "upgraded": (f"cp lib.so old.so; {USER} ./loader open ./old.so sh 'touch ready' run 9999 & "
                 f"{READY}; rm old.so; cp spin old.so; "
                 "{record} -p $! --duration 0.25; kill $!", "entry;alpha"),
}


@pytest.fixture(scope="module", params=COMPILERS)
def folder(request, tmp_path_factory):
    arch, folder = request.param, tmp_path_factory.mktemp("code")
    for output, source, *flags in [("loader", "loader.c"), ("spin", "spin.c"),
                                   ("lib.so", "spin.c", "-DLIBRARY", "-shared", "-fPIC")]:
        run(COMPILERS[arch], "-O2", "-D_GNU_SOURCE", ROOT / "tests/workloads" / source, "-o",
            folder / output, "-Wl,-z,max-page-size=65536", *flags)
    [offset] = package(folder / "base.apk", {"lib/libwork.so": folder / "lib.so"})
    entry = Binary(folder / "lib.so")["entry"] | (arch == "armhf")
    shutil.copy(built("workloads/scenes.c", compiler=COMPILERS[arch]), folder)
    shutil.copy(program("record", arch), folder)
    (folder / "steps").write_text("\n".join(
        step.format(record=f"{RECORD} -o {name}.data", offset=offset, entry=entry)
        for name, (step, _) in CASES.items()))
    board(arch, folder, f"echo 2 >{PARANOIA}; cp * /tmp; cd /tmp; sh -e steps; cp *.data /mnt",
          BOARD_CPUS=1, BOARD_QEMU="-icount shift=3,sleep=off")
    return folder


@pytest.mark.parametrize("name", CASES)
def test_stacks_are_whole_and_named(folder, name):
    data = folder / f"{name}.data"
    # A library that only the process still has keeps no more than its exported names.
    options = ["--binaries", folder / "lib.so"] if name == "upgraded" else []
    stacks = {";".join(stack): count for stack, count in folded(data, *options).items()
              if "ld-linux" not in str(stack) and "_dl_" not in str(stack)}
    right = sum(count for stack, count in stacks.items()
                if stack.endswith(CASES[name][1]) and ";_start;" in stack and "[cut" not in stack)
    assert right >= max(0.95 * sum(stacks.values()), 150), stacks
    assert data.stat().st_size < 600 * right

    hot = CASES[name][1].split(";")[-1]
    files = "--binaries", folder / {"package": "base.apk", "upgraded": "lib.so"}.get(name, ".")
    assert "mla" in report("annotate", data, "--symbol", hot, *files).stdout.replace("madd", "mla")
