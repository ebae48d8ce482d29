"""Which opens, writes and deletes make or hide a version."""

import errno
import os

import pytest

from harness import now, refused

CELL = "t/r/f/q"


@pytest.fixture
def cell(fs):
    return fs.put(CELL, "old\n")


def test_a_thousand_echos_leave_the_last_three(fs, cell):
    fs.sh(f"for i in $(seq 1000); do echo $i > {CELL}; done")
    assert fs.versions(CELL) == ["1000\n", "999\n", "998\n"]
    fs.remount()
    assert fs.versions(CELL) == ["1000\n", "999\n", "998\n"]


def test_a_put_after_a_delete_is_never_lost(fs, cell):
    seen = fs.lines(f'for i in $(seq 1000); do rm {CELL}; echo $i > {CELL}; read -r x < {CELL}; echo "$x"; done')
    assert seen == [str(number) for number in range(1, 1001)]
    assert fs.versions(CELL) == ["1000\n"]


def test_later_closes_of_one_open_replace_its_version(fs, cell):
    with cell.open("wb", buffering=0) as file:
        for text in ["a", "ab", "abc"]:
            file.write(text[-1].encode())
            os.close(os.dup(file.fileno()))
            assert fs.values("t") == {"r": text}
    assert fs.versions(CELL) == ["abc", "old\n"]


def test_exports_show_no_write_in_progress(fs, cell):
    with cell.open("wb", buffering=0) as file:
        file.write(b"half")
        assert fs.values("t") == {"r": "old\n"}
    assert fs.values("t") == {"r": "half"}


def test_an_open_that_only_truncates_commits_before_the_next_operation(fs, cell):
    fs.sh(f"echo 100 > t/@families/f/versions; for i in $(seq 20); do : > {CELL}; echo $i > {CELL}; done; : > {CELL}")
    assert fs.versions(CELL) == [""] + [text for n in range(20, 0, -1) for text in (f"{n}\n", "")] + ["old\n"]


def test_an_empty_file_is_a_cell(fs):
    fs.sh("mkdir -p t/r/f && touch t/r/f/q")
    fs.remount()
    assert fs.values("t") == {"r": ""}
    assert fs.versions(CELL) == [""]


def test_opens_and_attributes_add_no_version(fs, cell):
    stamps = fs.lines(f"ls {CELL}@")
    assert cell.stat().st_mtime_ns == int(stamps[0]) * 1000
    fs.sh(f": >> {CELL}; : <> {CELL}; touch {CELL}; chmod 600 {CELL}; chown 1:2 {CELL}; touch -d @5.25 {CELL}")
    fs.remount()
    assert fs.lines(f"ls {CELL}@") == stamps
    assert fs.sh(f"stat -c '%a %u %g %.2Y' {CELL}") == "600 1 2 5.25\n"


def test_setting_an_mtime_never_reorders_versions(fs, cell):
    fs.sh(f"touch -d 2100-01-01 {CELL}; echo new > {CELL}; touch -d 1980-01-01 {CELL}")
    assert fs.versions(CELL) == ["new\n", "old\n"]


def test_a_write_error_brings_the_previous_value_back(fs, cell):
    descriptor = os.open(cell, os.O_WRONLY | os.O_TRUNC)
    os.write(descriptor, b"doomed")
    os.close(os.dup(descriptor))
    with refused(errno.EFBIG):
        os.pwrite(descriptor, b"x", 4 << 30)
    with pytest.raises(OSError):
        os.close(descriptor)
    assert cell.read_text() == "old\n"
    assert fs.versions(CELL) == ["old\n"]


def test_one_version_can_be_read_and_removed_but_not_changed(fs, cell):
    fs.sh(f"echo middle > {CELL}; echo new > {CELL}")
    new, middle, old = fs.lines(f"ls -U {CELL}@")
    assert fs.sh(f"cat {CELL}@{old} {CELL}@/{middle}") == "old\nmiddle\n"
    fs.fails(f"cat {CELL}@{int(old) - 1}", errno.ENOENT)
    fs.fails(f"echo changed > {CELL}@{old}")
    fs.sh(f"rm {CELL}@{new}")
    assert fs.sh(f"cat {CELL}") == "middle\n"
    fs.sh(f"rm {CELL}@/{middle} {CELL}@{old}")
    assert fs.sh("ls t/r/f") == ""


def test_puts_at_explicit_timestamps(fs):
    fs.sh(f"mkdir -p t/r/f; for ts in 20 40 10 30; do echo $ts > {CELL}@/$ts; done; echo again > {CELL}@/30")
    assert fs.lines(f"ls -U {CELL}@") == ["40", "30", "20"]
    fs.sh(f"rm {CELL}@30")
    assert fs.versions(CELL) == ["40\n", "20\n"]
    fs.sh(f"rm {CELL}; echo below > {CELL}@/0")
    assert fs.versions(CELL) == ["below\n"]
    for name in ["-1", "1.5", "007", "soon", "9223372036854775808"]:
        fs.fails(f"echo x > {CELL}@/{name}", errno.EINVAL)


def test_a_plain_write_beats_a_future_version_and_the_clock_stays(fs, cell):
    future = now() + 10**12
    fs.sh(f"echo future > {CELL}@/{future}; echo plain > {CELL}")
    fs.remount()
    assert fs.versions(CELL) == ["plain\n", "future\n", "old\n"]
    assert int(fs.sh("echo x > t/r/f/other; ls t/r/f/other@")) < future
