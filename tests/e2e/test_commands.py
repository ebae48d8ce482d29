"""cellfs status, what the daemon logs, and the table that an import makes."""

import os
import time

import pytest


def test_status_shows_the_store_and_fails_when_its_daemon_is_gone(fs, shell):
    fs.put("t/r/f/q", "x")
    shown = dict(line.split(None, 1) for line in shell.lines("cellfs status mnt"))
    assert shown["store"] == str(fs.store) and shown["regions"] == "1"
    assert shown["daemon"].startswith(f"process {fs.daemon.pid},")
    fs.kill()
    assert "daemon is gone" in shell.fails("cellfs status mnt")
    assert "no cellfs is mounted" in shell.fails("cellfs status .")


def test_unmount_returns_after_the_daemon_has_closed_the_store_and_ended(fs):
    fs.load("t", {str(n): "x" * 100 for n in range(5000)})
    fs.cwd = "/"
    fs.sh(f"cellfs unmount {fs.root}; grep -q '^State:.Z' /proc/{fs.daemon.pid}/status")
    assert "closed" in fs.log()


def test_a_daemon_in_the_background_logs_to_syslog(shell, scratch):
    (scratch / "listen.py").write_text("""if True:
        import socket, subprocess
        log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        log.bind("/dev/log")
        subprocess.run("cellfs mount store mnt > /dev/null && cellfs unmount mnt", shell=True, check=True)
        print(log.recv(999).decode(), log.recv(999).decode(), sep="\\n")""")
    first, last = shell.lines("""unshare --mount sh -ec 'mount -t tmpfs tmpfs /dev; mknod /dev/fuse c 10 229
                                   mknod /dev/null c 1 3; /usr/bin/python3 listen.py'""")
    assert f"mounted {scratch}/store on" in first and "closed" in last


@pytest.mark.parametrize("arguments, cause", [
    ("http://host mnt", "is no store"),
    ("store mnt -o timeout=5s", "only for zk://"),
    ("store mnt -o max_list=5", "only for hbase://"),
    ("store mnt -o memory", "is no mount option"),
    ("store mnt -o ro=1", "is no mount option"),
])
def test_a_store_or_option_that_does_not_fit_is_refused(shell, scratch, arguments, cause):
    assert cause in shell.fails(f"cellfs mount {arguments}")
    assert os.listdir(scratch) == []


def test_a_missing_or_unknown_command_lists_the_real_ones(shell):
    assert "unmount" in shell.fails("cellfs")
    message = shell.fails("cellfs umount mnt")
    assert '"umount" is no command' in message and "unmount" in message


def test_an_import_makes_its_table_unless_it_stores_nothing(fs, scratch):
    fs.fails("printf 'row,f:q\\na,1,2\\n' | cellfs import bad")
    fs.sh("printf 'row,f:q\\na,1\\n' | cellfs import tried --dry-run")
    fs.sh("printf 'row,f:q\\na,1\\n' | cellfs import good/")
    for elsewhere in ["../space", "good/row", scratch / "local"]:
        assert "not a table" in fs.fails(f"cellfs import {elsewhere} < /dev/null")
        assert not (fs.default / elsewhere).exists()
    assert os.listdir(fs.default) == ["good"] and fs.values("good") == {"a": "1"}


def test_an_import_says_that_its_mount_is_read_only(fs):
    fs.remount("ro")
    assert "-o rw" in fs.fails("echo row,f:q | cellfs import t")


@pytest.mark.parametrize("command", ["backup mnt", "check store --salvage"])
def test_a_cluster_is_no_destination_for_a_backup(fs, shell, scratch, command):
    assert "cellfs copy" in shell.fails(f"cellfs {command} zk://host/path")
    assert not (scratch / "zk:").exists()


def test_the_directories_that_always_exist_have_a_recent_mtime(fs):
    for name in [".", "default", "hbase", "hbase/meta"]:
        assert abs((fs.root / name).stat().st_mtime - time.time()) < 600, name
