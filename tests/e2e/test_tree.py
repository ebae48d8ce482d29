"""The shape of the tree, its listings, and its families."""

import errno
import os
import random

import pytest

from harness import describe, refused


def test_a_new_store_has_its_two_namespaces_for_good(fs):
    assert fs.lines("ls -A ..") == ["default", "hbase"]
    for change in ["rmdir ../default", "mv ../default ../other", "rmdir ../hbase/meta", "mkdir ../hbase/t",
                   "mkdir ../hbase/meta/r", "mv ../hbase ../other", "mkdir ../new && mv -T ../new ../default"]:
        fs.fails(change)
    assert fs.lines("ls -A ..") == ["default", "hbase", "new"]
    assert fs.lines("ls -A ../hbase") == ["meta"]


def test_values_come_back_byte_for_byte(fs):
    sizes = [0, 1, 4096, 65535, 65536, 65537, 131073, 3_000_001]
    values = {str(size): random.Random(size).randbytes(size) for size in sizes} | {"lines": b"\n\n\0\r\n"}
    for name, value in values.items():
        fs.put(f"t/r/f/{name}", value)
    for step in [fs.kill, lambda: fs.ctl("t", "flush"), lambda: fs.ctl("t", "compact")]:
        step()
        fs.remount()
        assert {cell.name: cell.read_bytes() for cell in (fs.default / "t/r/f").iterdir()} == values


def test_nothing_can_be_made_outside_the_shape(fs):
    fs.put("t/r/f/q", "x")
    before = describe(fs.default)
    for command in ["touch ../file", "touch file", "touch t/file", "touch t/r/file", "mkdir t/r/f/fifth",
                    "ln -s q t/r/f/link", "ln t/r/f/q t/r/f/link", "mkfifo t/r/f/pipe", "mknod t/r/f/null c 1 3",
                    "mv t/r/f/q t/r/q", "mv t/r/f t/f", "mv t/r r", "mv t ../t"]:
        fs.fails(command, errno.EPERM)
    assert describe(fs.default) == before


def test_empty_directories_last_until_they_are_removed(fs):
    fs.sh("""mkdir -p ../space/table t/bare t/hollow/f t/emptied/f
             echo x > t/emptied/f/q && rm t/emptied/f/q""")
    fs.load("t", {"imported": "x"})
    fs.sh("rm t/imported/f/q")
    fs.ctl("t", "compact")
    fs.remount()
    assert fs.lines("find t ../space -mindepth 1") == [
        "t/bare", "t/emptied", "t/emptied/f", "t/hollow", "t/hollow/f", "t/imported", "t/imported/f", "../space/table"]
    assert fs.sh("cat t/@count t/@rows.jsonl") == "0\n"
    for full in ["t/hollow", "t", "../space"]:
        fs.fails(f"rmdir {full}", errno.ENOTEMPTY)
    fs.sh("rmdir t/*/f t/* t ../space/table ../space")
    assert fs.sh("ls -A") == ""


def test_listings_are_complete_and_in_byte_order(fs):
    generator = random.Random(1)
    keys = {"".join(generator.choices("aB0 -~é赵", k=generator.randint(1, 40))) for _ in range(1500)}
    fs.sh("mkdir -p wide/r/f rows")
    for count, key in enumerate(keys):
        (fs.default / "rows" / key).mkdir()
        (fs.default / "wide/r/f" / key).touch()
        if count == len(keys) // 2:
            fs.ctl("rows", "flush", "split a")
            fs.ctl("wide", "flush")
    assert os.listdir(fs.default / "rows") == os.listdir(fs.default / "wide/r/f") == sorted(keys, key=str.encode)


def test_listings_that_overlap_each_see_every_row(fs):
    rows = [f"{number:05}" for number in range(5000)]
    fs.load("t", dict.fromkeys(rows, "x"))
    with os.scandir(fs.default / "t") as slow:
        seen = [next(slow).name for _ in range(1500)]
        assert os.listdir(fs.default / "t") == rows
        fs.ctl("t", "split 03000", "compact")
        assert seen + [entry.name for entry in slow] == rows


def test_seekdir_returns_to_where_telldir_was(fs):
    fs.load("t", {f"{number:05}": "x" for number in range(3000)})
    assert fs.sh("""perl -e 'opendir D, "t"; readdir D for 1..1002; $at = telldir D; @rest = readdir D;
                             seekdir D, $at; @again = readdir D; print "@rest" eq "@again" ? scalar @rest : "differ"'
                 """) == "2000"


def test_deleting_while_listing_leaves_nothing(fs):
    fs.sh("mkdir -p t/r/f && seq -f t/r/f/%g 3000 | xargs touch && seq -f t/%g 3000 | xargs mkdir")
    for cell in os.scandir(fs.default / "t/r/f"):
        os.unlink(cell)
    fs.sh("rmdir t/r/f")
    for row in os.scandir(fs.default / "t"):
        os.rmdir(row)
    fs.sh("rmdir t")


@pytest.mark.heavy
def test_rm_r_removes_a_hundred_thousand_rows(fs):
    fs.load("t", {f"{number:06}": "x" for number in range(100_000)})
    fs.sh("printf '%s\\n' t/* | xargs rm -r", timeout=240)
    assert fs.sh("ls -A t; cat t/@count") == "0\n"


def test_hidden_names_are_never_listed(fs):
    fs.sh("""mkdir -p t/r/f t/@snapshots/s && echo old > t/r/f/q && echo new > t/r/f/q
             cat t/@rows.csv t/r/f/q@/* t/@help t/@families/f/ttl > /dev/null""")
    assert fs.lines("find .") == [".", "./t", "./t/r", "./t/r/f", "./t/r/f/q"]
    assert fs.lines("grep -r .") == ["t/r/f/q:new"]


def test_fixed_families_must_be_declared(fs):
    fs.sh("mkdir -p t/r/first && echo fixed > t/@settings/families")
    fs.fails("mkdir t/r/typo")
    assert "@families" in fs.errors()
    fs.fails("""echo '{"row":"r","typo:q":"x"}' | cat > t/@import.jsonl""")
    fs.sh("mkdir t/@families/second t/r/second")
    assert fs.lines("ls t/@families") == fs.lines("ls t/r") == ["first", "second"]


def test_removing_a_family_directory_touches_no_other_row(fs):
    fs.load("t", {"a": "1", "b": "2"})
    fs.sh("rm -r t/a/f")
    assert fs.values("t") == {"b": "2"}
    fs.fails("rmdir t/@families/f", errno.ENOTEMPTY)
    fs.sh("rm -r t/b && rmdir t/@families/f")
    assert fs.sh("ls t/@families") == ""


def test_families_past_the_limits_are_refused(fs):
    fs.sh("mkdir -p t/r")
    fs.fails("mkdir t/r/a:b", errno.EINVAL)
    fs.sh("seq -f t/@families/f%g 256 | xargs mkdir")
    fs.fails("mkdir t/r/one-more")
    assert "256" in fs.errors()
    assert fs.sh("ls t/r; ls t/@families | wc -l") == "256\n"


@pytest.mark.embedded("it looks at the disk under a local directory")
def test_statfs_tells_of_the_disk_under_the_store(fs):
    mounted, disk = os.statvfs(fs.root), os.statvfs(fs.store)
    assert mounted.f_blocks * mounted.f_frsize == pytest.approx(disk.f_blocks * disk.f_frsize, abs=1 << 20)
    assert mounted.f_bavail * mounted.f_frsize == pytest.approx(disk.f_bavail * disk.f_frsize, rel=0.1)
    assert mounted.f_namemax == 255
    with refused(errno.ENAMETOOLONG):
        (fs.default / ("n" * 256)).mkdir()


def test_closing_a_new_cell_leaves_a_directory_mtime_that_was_set_meanwhile(fs):
    fs.sh("mkdir -p t/r/f; exec 3> t/r/f/q; touch -d @5 t/r/f; echo x >&3")
    assert fs.sh("stat -c %Y t/r/f") == "5\n"


@pytest.mark.one_server
def test_inode_numbers_are_distinct_and_stable(fs):
    fs.sh("mkdir -p t/{a,b}/{f,g} && touch t/{a,b}/{f,g}/{p,q}")
    fs.load("t", {"imported": "x"})
    listing = "find t -printf '%i\\n' | sort"
    numbers = fs.lines(listing)
    assert len(set(numbers)) == len(numbers) == 18
    assert all(entry.inode() == entry.stat().st_ino for folder in ["t", "t/a", "t/a/f"]
               for entry in os.scandir(fs.default / folder))
    fs.remount()
    assert fs.lines(listing) == numbers

    fs.sh("rm -r t/imported")
    numbers = fs.lines(listing)
    fs.sh("echo new > t/a/f/p && mv t/a/f/q t/b/f/moved && mv t/b t/c && mv t u && mv u t")
    fs.remount()
    assert fs.lines(listing) == numbers


def test_a_tables_mtime_follows_a_dated_import_and_a_truncation(fs):
    fs.put("t/r/f/q", "x")
    dump = fs.sh("cat t/@cells.jsonl; rm -r t/r")
    for file, text in [("@import.jsonl", dump), ("@ctl", "truncate\n")]:
        fs.sh("touch -d 2001-01-01 t")
        (fs.default / "t" / file).write_text(text)
        assert fs.lines("find t -maxdepth 0 -newermt 2002-01-01") == ["t"], file
