"""cellfs mount and unmount, and what they refuse."""

import errno
import os
import signal
from pathlib import Path

import pytest

from harness import describe, mounts_below


def test_a_mount_in_the_background_takes_relative_paths_and_keeps_its_data(shell):
    shell.sh("""mkdir 'a place' && cd 'a place'
                cellfs mount my,data ./mnt/ | cat
                mkdir -p mnt/default/t/r/f && echo kept > mnt/default/t/r/f/q
                cellfs unmount mnt/""")
    assert shell.sh("ls -A 'a place/mnt'") == ""
    shell.sh("cellfs mount 'a place/my,data' again")
    assert shell.sh("cat again/default/t/r/f/q && cellfs unmount again") == "kept\n"


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_mount_in_the_background_needs_no_standard_streams(shell, closed):
    shell.sh(f"cellfs mount store mnt {closed}; mkdir -p mnt/default/t/r/f; echo kept > mnt/default/t/r/f/q")
    shell.fails("cellfs mount store second")
    shell.sh("cellfs unmount mnt; cellfs mount store mnt")
    assert shell.sh("cat mnt/default/t/r/f/q; cellfs unmount mnt") == "kept\n"


def test_unmount_returns_only_when_the_store_can_be_mounted_again(shell):
    total = shell.sh("""for i in $(seq 10); do
                          cellfs mount store mnt > /dev/null
                          mkdir -p mnt/default/t/r/f && echo $i >> mnt/default/t/r/f/q
                          wc -l < mnt/default/t/r/f/q
                          cellfs unmount mnt > /dev/null
                        done""")
    assert total.split() == [str(count) for count in range(1, 11)]


def test_mount_clears_the_dead_mount_of_a_killed_daemon(fs, shell, scratch):
    fs.put("t/r/f/q", "kept")
    fs.kill()
    shell.fails("cat mnt/@stats", errno.ENOTCONN)
    fs.mount()
    assert fs.sh("cat t/r/f/q") == "kept"
    assert mounts_below(scratch) == [fs.root]


def test_unmount_clears_a_dead_mount(fs, shell, scratch):
    fs.kill()
    shell.sh("cellfs unmount mnt")
    assert mounts_below(scratch) == []


@pytest.mark.embedded("a cluster takes many mounts")
def test_a_second_daemon_is_refused_and_names_the_first(fs, shell, scratch):
    assert str(fs.daemon.pid) in shell.fails("cellfs mount store second")
    assert mounts_below(scratch) == [fs.root]
    assert fs.put("t/r/f/q", "still served").read_text() == "still served"


@pytest.mark.parametrize("name", ["notes.txt", "server.log", "ROOT"])
def test_a_directory_that_is_no_store_is_refused_untouched(shell, scratch, name):
    shell.sh(f"mkdir papers && echo mine > papers/{name}")
    before = describe(scratch / "papers")
    assert "papers" in shell.fails("cellfs mount papers mnt")
    assert describe(scratch / "papers") == before
    assert mounts_below(scratch) == []


@pytest.mark.embedded("it edits the store's ROOT file")
def test_a_store_of_a_newer_format_is_refused_untouched(fs, shell):
    fs.unmount()
    with (fs.store / "ROOT").open("r+b") as root:
        root.seek(len("cellfsR\0"))
        root.write((999).to_bytes(4, "little") + b"what a later format keeps here")
    before = describe(fs.store)
    assert "999" in shell.fails("cellfs mount store mnt")
    assert describe(fs.store) == before


@pytest.mark.parametrize("arguments, cause", [
    ("store mnt -o colour", "colour"),
    ("store mnt -o memory=lots", "lots"),
    ("file mnt", "file"),
    ("store file", "file"),
    ("same same", "same"),
    ("mnt/inside mnt", "mnt"),
])
def test_bad_arguments_are_refused_with_their_cause(shell, scratch, arguments, cause):
    shell.sh("touch file")
    assert cause in shell.fails(f"cellfs mount {arguments}")
    assert mounts_below(scratch) == []


def test_unmount_refuses_a_directory_that_is_no_mount(shell):
    assert "plain" in shell.fails("mkdir plain && cellfs unmount plain")


def test_unmount_of_a_busy_mount_fails_and_leaves_it_working(fs, shell):
    with fs.put("t/r/f/q", "open").open() as held:
        assert "busy" in shell.fails("cellfs unmount mnt").lower()
        assert held.read() == "open"


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, "umount"], ids=str)
def test_the_daemon_stops_cleanly_when_told_to(fs, shell, stop):
    fs.put("t/r/f/q", "kept")
    if stop == "umount":
        shell.sh("umount mnt")
    else:
        fs.daemon.send_signal(stop)
    fs.expect_exit(0)
    assert os.listdir(fs.root) == []
    assert fs.mount().sh("cat t/r/f/q") == "kept"


def test_a_read_only_mount_reads_all_and_changes_nothing(fs):
    local = isinstance(fs.store, Path)  # The servers of a cluster go on with their upkeep.
    fs.put("t/r/f/flushed", "1")
    fs.ctl("t", "flush")
    fs.put("t/r/f/logged", "2")
    fs.kill()
    before = describe(fs.store) if local else {}
    fs.remount("ro")
    assert fs.sh("cat t/r/f/flushed t/r/f/logged") == "12"
    for change in ["echo x > t/r/f/logged", "rm t/r/f/logged", "mkdir t/s", "echo truncate > t/@ctl", "chmod 700 t"]:
        fs.fails(change, errno.EROFS)
    fs.unmount()
    after = describe(fs.store) if local else {}
    assert {**after, "LOCK": None} == {**before, "LOCK": None}


@pytest.mark.parametrize("command", ["mount", "unmount", "import", "backup", "check", "dump", "name"])
def test_each_command_has_help_and_wants_its_arguments(shell, command):
    assert command in shell.sh("cellfs --help")
    assert "Usage" in shell.sh(f"cellfs {command} --help")
    assert "required" in shell.fails(f"cellfs {command}")
