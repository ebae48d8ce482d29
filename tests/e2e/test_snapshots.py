"""TABLE/@snapshots."""

import errno
import random

import pytest

from harness import describe


def test_a_snapshot_outlives_the_rewind_window_and_can_be_restored(fs):
    fs.sh("""mkdir -p t/{a,b}/f && echo 0 > t/@settings/rewind
             echo 1 > t/a/f/q; echo 2 > t/a/f/q; seq 100000 > t/b/f/q; mkdir t/@snapshots/before""")
    then, values = describe(fs.default / "t"), fs.values("t")
    fs.sh("for i in 3 4 5; do echo $i > t/a/f/q; done; rm -r t/b; mkdir t/c")
    fs.ctl("t", "split b", "compact")
    fs.kill()
    assert fs.mount().lines("ls t/@snapshots") == ["before"]
    assert describe(fs.default / "t/@snapshots/before") == then
    assert fs.versions("t/@snapshots/before/a/f/q") == ["2\n", "1\n"]
    assert fs.values("t/@snapshots/before/@stop=b") == {"a": "2\n"}

    fs.ctl("t", "restore before")
    fs.sh("rmdir t/@snapshots/before")
    fs.ctl("t", "compact")
    fs.remount()
    assert fs.values("t") == values
    assert fs.lines("ls t; ls t/@snapshots") == ["a", "b"]


def test_a_snapshot_is_read_only_and_keeps_its_table(fs):
    fs.put("t/r/f/q", "x")
    fs.sh("mkdir t/@snapshots/s && rm -r t/r")
    fs.fails("mkdir t/@snapshots/s", errno.EEXIST)
    for change in ["echo y > r/f/q", "rm r/f/q", "mkdir new"]:
        fs.fails(f"cd t/@snapshots/s; {change}", errno.EROFS)
    for removal in ["rmdir t", "echo drop > t/@ctl", "mkdir u; mv -T u t"]:
        fs.fails(removal, errno.EBUSY)
    assert fs.sh("mv t v; cat v/@snapshots/s/r/f/q; rmdir v/@snapshots/s v; ls") == "xu\n"


def test_a_name_used_again_shows_the_new_snapshot(fs):
    for value in ["old", "new"]:
        fs.put("t/r/f/q", value)
        assert fs.sh("mkdir t/@snapshots/s; cat t/@snapshots/s/r/f/q; rmdir t/@snapshots/s") == value


@pytest.mark.unused_store
def test_snapshots_copy_no_data(fs):
    fs.load("t", {str(row): random.Random(row).randbytes(1000).hex() for row in range(3000)})
    fs.ctl("t", "compact")
    before = fs.store_size("*.cells")
    fs.sh("mkdir t/@snapshots/{1..20}")
    assert fs.store_size("*.cells") < before * 1.1


@pytest.mark.unused_store
def test_purge_names_the_snapshot_that_still_holds_a_value(fs):
    fs.sh("mkdir -p t/r/f; echo none > t/@families/f/compression")
    fs.sh("echo a marker > t/r/f/q; mkdir t/@snapshots/keeper; rm t/r/f/q")
    fs.fails("echo purge > t/@ctl", errno.EBUSY)
    assert "keeper" in fs.errors()
    assert fs.sh("cat t/@snapshots/keeper/r/f/q; rmdir t/@snapshots/keeper; echo purge > t/@ctl") == "a marker\n"
    assert fs.files_holding(b"a marker") == []
