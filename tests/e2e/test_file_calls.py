"""Holes, maps, locks, syncs and large values."""

import errno
import fcntl
import mmap
import os
import random

import pytest

from harness import refused

MIB = 1 << 20


@pytest.mark.unused_store
def test_holes_read_as_zeros_and_take_no_space_up_to_the_limit(fs):
    cell = fs.put("t/r/f/q", "head")
    with cell.open("r+b", buffering=0) as file:
        os.pwrite(file.fileno(), b"tail", 4096 * MIB - 4)
    with refused(errno.EFBIG):
        os.truncate(cell, 4096 * MIB + 1)
    fs.fails("/bin/echo more >> t/r/f/q", errno.EFBIG)
    fs.remount()
    assert fs.sh("stat -c %s t/r/f/q; head -c 6 t/r/f/q; tail -c 6 t/r/f/q") == "4294967296\nhead\0\0\0\0tail"
    assert fs.store_size() < 64 * MIB


def test_what_is_written_through_a_map_is_stored(fs):
    cell = fs.put("t/r/f/q", bytes(200_000))
    with cell.open("r+b") as file:
        mapped = mmap.mmap(file.fileno(), 0)
    mapped[:5] = b"first"
    mapped.flush()
    mapped[-4:] = b"last"
    mapped.close()
    fs.remount()
    with cell.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        assert mapped[:] == b"first" + bytes(199_991) + b"last"


def test_flock_excludes_until_it_is_released(fs):
    with fs.put("t/r/f/q", "x").open() as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        fs.put("t/r/f/q", "a new version is the same file")
        fs.fails("flock --nonblock t/r/f/q true")
    fs.sh("flock --nonblock t/r/f/q true")


def test_fcntl_locks_exclude_by_range(fs):
    attempt = "/usr/bin/python3 -c 'from fcntl import *; lockf(0, LOCK_EX | LOCK_NB, 1, {})' <> t/r/f/q"
    with fs.put("t/r/f/q", "0123456789").open("r+") as holder:
        fcntl.lockf(holder, fcntl.LOCK_EX, 5, 0)
        fs.fails(attempt.format(4), errno.EAGAIN)
        fs.sh(attempt.format(5))


def test_fsync_commits_a_file_that_is_still_open(fs):
    descriptor = os.open(fs.put("t/r/f/q", "old"), os.O_WRONLY | os.O_TRUNC)
    fs.sh("sync t/r/f t/r t . ..")
    os.write(descriptor, b"synced")
    os.fsync(descriptor)
    fs.kill()
    with refused(errno.ENOTCONN):
        os.close(descriptor)
    assert fs.mount().versions("t/r/f/q") == ["synced", "old"]


def test_sqlite_keeps_a_database_in_a_cell(fs):
    inserts = "".join(f"insert into n values ({number}, randomblob(9000));" for number in range(30))
    fs.sh(f"mkdir -p t/r/f && sqlite3 t/r/f/db 'create table n(i, b); {inserts} delete from n where i < 10; vacuum'")
    fs.remount()
    assert fs.sh("sqlite3 t/r/f/db 'pragma integrity_check; select count(*) from n'") == "ok\n20\n"


@pytest.mark.parametrize("engine", ["psync", "mmap"])
def test_fio_verifies_random_writes(fs, engine):
    fio = f"""fio --name=q --directory=t/r/f --filename=q --size=16m --rw=randwrite --bsrange=4k-96k
              --ioengine={engine} --verify=crc32c --verify_fatal=1 --verify_state_save=0""".replace("\n", " ")
    assert "err= 0" in fs.sh(f"mkdir -p t/r/f && {fio}")
    fs.remount()
    assert "err= 0" in fs.sh(f"{fio} --verify_only")


def bytes_moved(fs):
    return fs.process_figure("io", "rchar") + fs.process_figure("io", "wchar")


def test_appends_and_ranged_reads_do_not_move_the_whole_value(fs):
    value = random.Random(1).randbytes(32 * MIB)
    cell = fs.put("t/r/f/q", value)
    fs.remount()
    before = bytes_moved(fs)
    fs.sh("for i in $(seq 200); do echo line >> t/r/f/q; done")
    with cell.open("rb", buffering=0) as file:
        assert os.pread(file.fileno(), 100, 20 * MIB) == value[20 * MIB:][:100]
    assert bytes_moved(fs) - before < len(value) / 4
    fs.remount()
    assert cell.read_bytes() == value + b"line\n" * 200


@pytest.mark.heavy
def test_a_value_far_larger_than_memory_streams_in_and_out(mount):
    fs = mount("memory=32M")
    written = fs.sh("mkdir -p t/r/f && head -c 300M /dev/urandom | tee t/r/f/q | cksum")
    assert fs.process_figure("status", "VmHWM") < 64 << 10
    fs.remount()
    assert fs.sh("cp t/r/f/q t/r/f/copy && cksum < t/r/f/copy") == written
    assert fs.process_figure("status", "VmHWM") < 64 << 10
