"""Names that record must fetch while it runs: of a module that is loaded meanwhile, and of JIT code
in a container. The same boot has a list of kernel symbols that starts at address 0."""

import shutil

import pytest

from support.binaries import ARM64, counts
from support.programs import ROOT, board, board_sysroot, program, report, run

# Opening the interface makes the module allocate pages. It stays until record has its names.
SCRIPT = """set -e
cp record jit virtio_net.ko /tmp; cd /tmp
rmmod virtio_net
./record -e kmem:mm_page_alloc -c 1 --call-graph fp -o module.data \\
    sh -c 'insmod virtio_net.ko; ip link set eth0 up'

./record -e cpu-clock:u -o container.data unshare -pfm sh -c '
    mount -t tmpfs none /dev/shm 2>/dev/null || { mkdir /dev/shm; mount -t tmpfs none /dev/shm; }
    cp /tmp/jit /dev/shm; mount --bind /tmp /mnt; mount -t tmpfs none /tmp
    exec /dev/shm/jit early /mnt/container.data'

(echo 0000000000000000 t __vectors_start; cat /proc/kallsyms) >list
mount --bind list /proc/kallsyms
./record -e raw_syscalls:sys_enter -c 1 -o vectors.data true 2>vectors.txt
cp *.data *.txt /mnt
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("late")
    shutil.copy(program("record", "arm64"), folder)
    run(ARM64 + "gcc", "-D_GNU_SOURCE", ROOT / "tests/workloads/jit.c", "-o", folder / "jit")
    modules = board_sysroot("arm64").parent / "kernel/modules"
    [module] = [path for path in modules.iterdir() if b"name=virtio_net\0" in path.read_bytes()]
    shutil.copy(module, folder / "virtio_net.ko")
    (folder / "script").write_text(SCRIPT)
    board("arm64", folder, "sh script", BOARD_CPUS=1, BOARD_QEMU="-device virtio-net-device")
    return folder


def test_a_module_that_came_later(results):
    names = counts(results / "module.data", "--children")
    assert "virtnet_open" in names and "virtio_net_driver_exit" not in names
    assert "virtio_net" in " ".join(counts(results / "module.data", "--children", key="dso"))


def test_jit_code_in_a_container_that_has_gone(results):
    assert set(counts(results / "container.data", "--dso", "anon")) - {"JS:caller"} == {
        "JS:first", "JS:*second a.js:1"}


def test_vectors_at_zero_do_not_hide_the_rest(results):
    assert "no names" not in (results / "vectors.txt").read_text()
    assert "+0x" not in report(results / "vectors.data", "--sort", "symbol").stdout
