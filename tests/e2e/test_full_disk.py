"""A store on a real, small file system that fills up."""

import contextlib
import errno
import os
import random

import pytest

from harness import now, refused, wait_until

pytestmark = pytest.mark.embedded("these put a local store on a small disk")
DISKS = {
    "tmpfs": "mount -t tmpfs -o size=64M none disk",
    "ext4": "truncate -s 64M image && mkfs.ext4 -q -m 0 image && mount -o loop image disk",
}


@pytest.fixture(params=DISKS)
def small(request, shell, mount, scratch):
    shell.sh(f"mkdir disk && {DISKS[request.param]}")
    return mount(store=scratch / "disk/store")


def value(number, size):
    return random.Random(number).randbytes(size)


def write_until_full(write):
    """The number of the first write that is refused."""
    with refused(errno.ENOSPC):
        for number in range(100_000):
            write(number)
    return number


def can_write(fs, size):
    return fs.run(f"head -c {size} /dev/urandom > t/r/f/resumed").returncode == 0


@pytest.mark.parametrize("size", [3000, 1_000_000])
def test_when_another_program_fills_the_disk(small, shell, size):
    cell = small.put("t/r/f/q", value(-1, size))
    small.put("t/spare/f/q", "to be removed")
    shell.fails("cat /dev/zero > disk/ballast", errno.ENOSPC)
    failed = write_until_full(lambda number: cell.write_bytes(value(number, size)))
    assert cell.read_bytes() == value(failed - 1, size)
    assert "t/r/f/q" in small.errors()
    small.sh("rm -r t/spare")

    small.kill()
    assert small.mount().lines("ls t") == ["r"]
    assert cell.read_bytes() == value(failed - 1, size)
    shell.sh("rm disk/ballast")
    wait_until(lambda: can_write(small, size), "writes resume")
    small.unmount()
    shell.sh("cellfs check disk/store")


def overflow(descriptor):
    write_until_full(lambda number: os.write(descriptor, value(number, 1 << 20)))


def test_cutting_a_cell_after_a_failed_write_leaves_the_old_value_whole(small):
    cell = small.put("t/r/f/q", "the old value")
    descriptor = os.open(cell, os.O_WRONLY)
    overflow(descriptor)
    with refused(errno.ENOSPC):
        os.ftruncate(descriptor, 3)
    with refused(errno.ENOSPC):
        os.close(descriptor)
    assert cell.read_text() == "the old value"


@pytest.mark.parametrize("how", ["closed", "synced"])
def test_a_failed_write_takes_back_nothing_that_another_open_has_stored(small, how):
    cell = small.put("t/r/f/q", "....")
    failing = os.open(cell, os.O_WRONLY)
    with cell.open("r+b", buffering=0) as other:
        if how == "closed":
            os.pwrite(other.fileno(), b"B", 1)
        os.write(failing, b"A")
        os.close(os.dup(failing))
        if how == "synced":
            os.fsync(other.fileno())
    overflow(failing)
    with contextlib.suppress(OSError):
        os.close(failing)
    assert cell.read_text() == {"closed": "AB..", "synced": "A..."}[how]


@pytest.mark.parametrize("size", [30_000, 1_000_000])
def test_when_the_store_fills_the_disk_deleting_makes_room(small, size):
    family = small.put("t/r/f/resumed", "").parent
    count = write_until_full(lambda number: (family / f"q{number}").write_bytes(value(number, size)))
    assert count * size > 24 << 20
    assert all((family / f"q{number}").read_bytes() == value(number, size) for number in range(count))
    for number in range(1, count):
        (family / f"q{number}").unlink()
    wait_until(lambda: can_write(small, 10_000_000), "writes resume")
    small.remount()
    assert (family / "q0").read_bytes() == value(0, size)


def test_history_gives_way_before_a_write_is_refused(small):
    cell = small.put("t/r/f/q", "first")
    early = now()
    for number in range(150):
        cell.write_bytes(value(number, 1_000_000))
    assert cell.read_bytes() == value(149, 1_000_000)
    small.fails(f"cat t/@at={early}/r/f/q", errno.ERANGE)
