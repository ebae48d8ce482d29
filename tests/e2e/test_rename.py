"""Renames: what becomes of history, and of files that are open."""

import errno
import os

import pytest

from harness import refused, rename_no_replace


@pytest.mark.parametrize("destination", ["t/r/f/other", "t/r/g/q", "t/s/f/q", "u/r/f/q"])
@pytest.mark.one_server
def test_a_renamed_cell_adds_its_newest_value_to_the_destination(fs, destination):
    large = "large " * 50_000
    fs.put("t/r/f/q", "left behind")
    source, target = fs.put("t/r/f/q", large), fs.put(destination, "earlier")
    with refused(errno.EEXIST):
        rename_no_replace(source, target)
    os.rename(source, target)
    fs.sh("echo anew > t/r/f/q")
    fs.kill()
    fs.mount()
    assert fs.versions(destination) == [large, "earlier"]
    assert fs.versions("t/r/f/q") == ["anew\n"]


def test_history_continues_for_the_process_that_renamed_it_away(fs):
    fs.put("t/r/f/q", "first")
    cell = fs.put("t/r/f/q", "second")
    cell.rename(cell.with_name("q~"))
    assert not cell.exists()
    cell.write_text("third")
    assert fs.versions("t/r/f/q") == ["third", "second", "first"]
    assert fs.versions("t/r/f/q~") == ["second"]


@pytest.mark.parametrize("source, destination, cell", [
    ("n/t/r/f", "n/t/r/g", "n/t/r/g/q"),
    ("n/t/r/f", "default/u/s/g", "default/u/s/g/q"),
    ("n/t/r", "n/t/z", "n/t/z/f/q"),
    ("n/t/r", "default/u/z", "default/u/z/f/q"),
    ("n/t", "n/v", "n/v/r/f/q"),
    ("n/t", "default/v", "default/v/r/f/q"),
    ("n", "m", "m/t/r/f/q"),
])
@pytest.mark.one_server
def test_a_renamed_directory_keeps_all_history(fs, source, destination, cell):
    fs.sh("""mkdir -p ../n/t/r/f u/s && cd ../n/t
             echo one > r/f/q@/1 && echo 'split s' > @ctl && seq 100000 > r/f/q@/2""")
    os.rename(fs.root / source, fs.root / destination)
    fs.kill()
    fs.mount()
    assert not (fs.root / source).exists()
    assert fs.sh(f"ls ../{cell}@; cat ../{cell}@1; seq 100000 | cmp - ../{cell}") == "1\n2\none\n"


@pytest.mark.parametrize("full, other", [("t/r/f", "t/r/g"), ("t/r", "t/s"), ("t", "u")])
def test_a_directory_replaces_only_an_empty_one(fs, full, other):
    fs.put("t/r/f/q", "kept")
    full, other = fs.default / full, fs.default / other
    other.mkdir()
    with refused(errno.ENOTEMPTY):
        os.rename(other, full)
    with refused(errno.EEXIST):
        rename_no_replace(full, other)
    os.rename(full, other)
    assert fs.sh("grep -rh .") == "kept\n"


@pytest.mark.parametrize("source, destination, cell", [
    ("t/r/f/q", "t/r/f/p", "t/r/f/p"), ("t/r", "t/s", "t/s/f/q"), ("t", "u", "u/r/f/q")])
def test_an_open_file_follows_a_rename(fs, source, destination, cell):
    with fs.put("t/r/f/q", "old").open("wb", buffering=0) as file:
        file.write(b"before ")
        os.rename(fs.default / source, fs.default / destination)
        file.write(b"after")
    fs.remount()
    assert fs.sh("grep -r .") == f"{cell}:before after\n"


def test_an_unlinked_file_works_until_closed_and_never_returns(fs):
    cell = fs.put("t/r/f/q", "old " * 50_000)
    with cell.open("r+b", buffering=0) as file:
        cell.unlink()
        assert os.listdir(cell.parent) == []
        fs.ctl("t", "compact")
        file.write(b"new ")
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        assert os.pread(file.fileno(), 1 << 20, 0) == b"new " + b"old " * 49_999
        assert os.fstat(file.fileno()).st_nlink == 0
    fs.remount()
    assert os.listdir(cell.parent) == []


def test_a_reader_keeps_the_file_that_a_rename_replaced(fs):
    cell = fs.put("t/r/f/q", "old " * 50_000)
    fs.remount()
    with cell.open() as reader:
        fs.put("t/r/f/tmp", "new").rename(cell)
        assert (reader.read(), cell.read_text()) == ("old " * 50_000, "new")


def test_a_shell_stays_in_its_renamed_directory(fs):
    assert fs.sh("mkdir -p t/r/f; cd t/r/f; mv ../../r ../../s; echo x > q; pwd -P") == f"{fs.default}/t/s/f\n"
    assert fs.values("t") == {"s": "x\n"}
