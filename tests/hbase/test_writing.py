"""Writes through the mount, as the other application sees them."""

import concurrent.futures
import errno
import glob
import json
import os
import random
import struct
import time

import pytest
from harness import refused, wait_until

HOUR = 3_600_000


def milliseconds():
    return time.time_ns() // 1_000_000


def test_the_mount_is_read_only_by_default(mount, table):
    table.put("r/f/q", "x")
    fs = mount()
    for script in ["echo y > r/f/q", "rm r/f/q", "mkdir other", "echo flush > @ctl", "echo '{}' > @mutate"]:
        fs.fails(f"cd {table}; {script}", errno.EROFS)
    assert table.newest() == {"r/f/q": "x"}


def test_binary_keys_versions_counters_and_large_values_reach_the_other_application(fs, table):
    large = random.Random(1).randbytes(9 << 20)
    fs.put(f"{table}/%00%FF%2Fa/f/%FE%40", b"\x00\xff")
    fs.put(f"{table}/r/f/%", "no name")
    fs.put(f"{table}/r/f/large", large)
    fs.sh(f"""cd {table}; mkdir r/h; printf old > r/h/q@/1000; printf new > r/h/q@/2000
              echo '{{"row":"r","add64":{{"f:n":5}}}}' > @mutate""")
    assert table.increment("r/f/n", 2) == 7
    cells = table.cells()
    assert [(*it[:3], it.value) for it in cells] == [
        (b"\x00\xff/a", b"f", b"\xfe@", b"\x00\xff"), (b"r", b"f", b"", b"no name"), (b"r", b"f", b"large", large),
        (b"r", b"f", b"n", struct.pack(">q", 7)), (b"r", b"h", b"q", b"new"), (b"r", b"h", b"q", b"old")]
    assert [it.ts for it in cells[-2:]] == [2000, 1000]
    assert (fs.default / f"{table}/r/f/large").read_bytes() == large
    fs.fails(f"head -c 11M /dev/zero > {table}/r/f/large", errno.EFBIG)
    assert (fs.default / f"{table}/r/f/large").read_bytes() == large


def test_tools_work_and_a_later_put_is_visible_after_each(fs, table):
    steps = {
        "echo new > q": {"q": "new\n"},
        "echo more >> q": {"q": "java\nmore\n"},
        "cat q > copy": {"q": "java\n", "copy": "java\n"},
        "rm q": {},
        "mv q moved": {"moved": "java\n"},
        "echo other > o; mv o q": {"q": "other\n"},
        "touch q fresh; chmod 600 q; chown 1:1 q": {"q": "java\n", "fresh": ""},
        ": > q": {"q": ""},
        "sed -i s/java/sed/ q": {"q": "sed\n"},
        "vim -N -u NONE -i NONE -es -c s/java/vim/ -c wq q": {"q": "vim\n"},
    }
    for number, (script, expected) in enumerate(steps.items()):
        table.put(f"{number}/f/q", "java\n")
        fs.sh(f"cd {table}/{number}/f; {script}")
        in_row = {cell.split("/")[2]: value for cell, value in table.newest().items() if cell.startswith(f"{number}/")}
        assert in_row == expected, script
        for qualifier in {"q", *expected}:
            table.put(f"{number}/f/{qualifier}", "later")
            assert (fs.default / f"{table}/{number}/f/{qualifier}").read_text() == "later", script


def test_copies_and_moves_between_rows(fs, table):
    table.put("a/f/q", "1")
    table.put("a/h/q", "2")
    fs.sh(f"cd {table}; cp -r a b; cp -a a c; mv c d; mv a/f/q b/f/moved; rm -r a")
    assert table.newest() == {"b/f/moved": "1", "b/f/q": "1", "b/h/q": "2", "d/f/q": "1", "d/h/q": "2"}
    assert os.listdir(fs.default / table.name) == ["b", "d"]
    for cell in ["a/f/q", "b/f/q", "c/h/q"]:
        table.put(cell, "later")
        assert fs.sh(f"cat {table}/{cell}") == "later"


@pytest.mark.parametrize("save", [
    "sed -i s/two/three/ q",
    "vim -N -u NONE -i NONE -es -c 'set writebackup backupskip= updatecount=200' -c s/two/three/ -c wq q",
    "vim -N -u NONE -i NONE -es -c 'set writebackup backupskip= backupcopy=no' -c s/two/three/ -c wq q",
], ids=["sed", "vim", "vim-renaming"])
def test_a_save_keeps_versions_never_leaves_the_cell_absent_and_leaves_no_other(fs, table, save):
    table.put("r/h/q", "one\n", 1000)
    table.put("r/h/q", "two\n", 2000)
    table.watch("r/h/q")
    fs.sh(f"cd {table}/r/h; {save}")
    fs.unmount()
    assert table.watched() == ["two\n", "three\n"]
    assert [(it.qualifier, it.value) for it in table.cells()] == [(b"q", b"three\n"), (b"q", b"two\n"), (b"q", b"one\n")]


def test_a_write_after_a_delete_is_never_lost(fs, table):
    cell = fs.put(f"{table}/r/f/q", "first")
    for number in range(2000):
        cell.unlink()
        cell.write_text(str(number))
        assert cell.read_text() == str(number)
    assert table.newest() == {"r/f/q": "1999"}
    fs.sh(f'cd {table}/r/f; for i in $(seq 200); do rm q; echo $i > q; read -r x < q; [ "$x" = $i ]; done')


def test_writes_and_deletes_of_both_sides_never_hide_each_other(fs, table):
    cell = fs.put(f"{table}/r/f/q", "first")
    for number in range(200):
        cell.unlink()
        table.put("r/f/q", number)
        assert cell.read_text() == str(number)
        table.delete("r/f/q")
        (fs.default / f"{table}/@mutate").write_text('{"row":"r","put":{"f:q":"mount"}}')
        assert cell.read_text() == "mount"


@pytest.mark.parametrize("skew", [0, -3600, 3600])
def test_each_quick_write_is_a_version_with_the_servers_time(mount, new_table, skew):
    table = new_table("f,VERSIONS=1000")
    [faketime] = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
    shifted = {"LD_PRELOAD": faketime, "FAKETIME": f"{skew:+}", "FAKETIME_DONT_FAKE_MONOTONIC": "1"}
    fs = mount("rw", **(shifted if skew else {}))
    start = milliseconds()
    table.put("r/f/q", "java")
    table.put("r/f/gone", "java")
    fs.sh(f"""cd {table}; rm r/f/gone; for i in $(seq 100); do printf $i > r/f/q; done
              for i in $(seq 101 200); do echo '{{"row":"r","put":{{"f:q":"'$i'"}}}}'; done > @mutate
              for i in $(seq 50); do printf . >> r/f/log; done""")
    end = milliseconds()
    assert table.versions("r/f/q") == [*map(str, range(200, 0, -1)), "java"]
    assert table.versions("r/f/log") == ["." * it for it in range(50, 0, -1)]
    assert table.versions("r/f/gone") == []
    assert all(start <= it["ts"] <= end for it in fs.records(f"{table}/@raw.jsonl"))


def test_one_open_makes_one_version(fs, table):
    fs.sh(f"mkdir -p {table}/r/h; cd {table}/r/h; {{ echo a; /bin/echo b; /bin/echo c; }} > q; set -C; echo d > new")
    assert table.versions("r/h/q") == ["a\nb\nc\n"]
    assert table.versions("r/h/new") == ["d\n"]


def test_a_write_that_would_be_hidden_fails_and_says_why(fs, table):
    ahead = milliseconds() + HOUR
    table.put("r/h/future", "kept", ahead)
    table.put("r/h/micro", "kept", ahead * 1000)
    table.put("r/h/source", "kept")
    table.delete("r/h/buried", ahead)
    table.delete("r/h/past", 5000)
    table.ask("delete_family", "r", "f", ahead)
    before = fs.records(f"{table}/@raw.jsonl")
    for script, cause in {
        "echo x > r/h/future": "version dated in the future",
        "echo x >> r/h/micro": "version dated in the future",
        "mv r/h/source r/h/future": "version dated in the future",
        "echo x > r/h/buried": f"tombstone at {ahead}",
        "mv r/h/source r/h/buried": f"tombstone at {ahead}",
        "mkdir r/f; echo x > r/f/q": f"tombstone at {ahead}",
        "echo x > r/h/past@/5000": "tombstone at 5000",
        f"echo x > r/h/q@/{ahead}": "would hide other applications' puts",
        """echo '{"row":"r","put":{"h:a":"1","h:buried":"2"}}' > @mutate""": f"tombstone at {ahead}",
        """echo '{"row":"r","if":{"h:future":"kept"},"put":{"h:a":"1"}}' > @mutate""": "dated in the future",
    }.items():
        fs.fails(f"cd {table}; {script}", errno.EPERM)
        assert cause in fs.errors().splitlines()[-1], script
    assert fs.records(f"{table}/@raw.jsonl") == before


def test_a_plain_put_sees_what_hides_it_once_the_clock_is_known(fs, table):
    fs.put(f"{table}/r/f/first", "x")
    table.put("r/f/future", "kept", milliseconds() + HOUR)
    table.delete("r/f/buried", milliseconds() + HOUR)
    for qualifier in ["future", "buried"]:
        fs.fails(f"""echo '{{"row":"r","put":{{"f:{qualifier}":"x"}}}}' > {table}/@mutate""", errno.EPERM)
    table.put("r/f/soon", "java", milliseconds() + 700)
    fs.put(f"{table}/r/f/soon", "waited")
    assert table.newest() == {"r/f/first": "x", "r/f/future": "kept", "r/f/soon": "waited"}


def test_removing_versions_dated_in_the_future_harms_no_later_put(fs, table):
    for family in "fh":
        table.put(f"r/{family}/q", "past", 1000)
        table.put(f"r/{family}/q", "ahead", milliseconds() + HOUR)
        table.put(f"r/{family}/q", "microseconds", milliseconds() * 1000)
        table.put(f"r/{family}/q", "the end", 2**63 - 2)
    fs.sh(f"""cd {table}; rm r/f/q; echo '{{"row":"r","delete":["h"]}}' > @mutate""")
    assert table.cells() == []
    table.put("r/f/q", "later")
    assert table.increment("r/h/q", 1) == 1
    assert fs.sh(f"cat {table}/r/f/q") == "later"


def test_exclusive_creation_refuses_an_empty_cell_too(fs, table):
    table.put("r/f/empty", "")
    with refused(errno.EEXIST):
        (fs.default / f"{table}/r/f/empty").open("x")
    fs.fails(f"""echo '{{"row":"r","if":{{"f:empty":null}},"put":{{"f:empty":"x"}}}}' > {table}/@mutate""", errno.ECANCELED)


def mutate(fs, table, **mutation):
    with (fs.default / f"{table}/@mutate").open("r+b", buffering=0) as channel:
        channel.write(json.dumps(mutation).encode())
        return json.loads(channel.readline())["values"]


def test_mutations(fs, table):
    claim = {"row": "job", "if": {"h:owner": None}, "put": {"h:owner": "w3"}, "add": {"h:tries": 1}}
    assert mutate(fs, table, **claim) == {"h:tries": 1}
    assert table.versions("job/h/tries") == ["1"]
    with refused(errno.ECANCELED):
        mutate(fs, table, **claim)
    both = {"if": {"h:owner": "w3", "h:tries": "1", "h:done": None}}
    assert mutate(fs, table, row="job", append={"f:log": "a"}, add64={"f:n": -3}, **both) == {"f:n": -3}
    assert mutate(fs, table, row="job", append={"f:log": "b"}, add={"h:tries": 4}, **both) == {"h:tries": 5}
    assert table.versions("job/f/log") == ["ab"]
    with refused(errno.EINVAL):
        mutate(fs, table, row="job", add64={"f:log": 1})
    with refused(errno.ENOTSUP):
        mutate(fs, table, row="new", put={"f:a": "x"}, **{"if": {"f:a": None, "f:b": None}})

    for number in range(50):
        mutate(fs, table, row="job", delete=["f", "h:owner"], put={f"f:{number}": "only", "h:owner": str(number)})
    assert table.newest() == {"job/f/49": "only", "job/h/owner": "49", "job/h/tries": "5"}
    assert table.versions("job/h/owner") == ["49"]

    mutate(fs, table, row="brief", put={"f:q": "x"}, ttl="3s")
    wait_until(lambda: "brief/f/q" not in table.newest(), "the cell expires")


def test_racing_mounts_lose_no_count_and_no_append(mount, table):
    table.put("r/f/log", "")
    script = f"""cd {table}; for i in $(seq 60); do
        echo '{{"row":"r","add":{{"f:a":1,"f:b":2}},"add64":{{"f:n":1}}}}' > @mutate; printf . >> r/f/log; done"""
    for job in [mount("rw,timeout=120s").start(script) for _ in range(3)]:
        assert (result := job.finish()).returncode == 0, result.stderr
    assert table.increment("r/f/n", 0) == 180
    assert [table.versions(f"r/f/{it}") for it in ["a", "b", "log"]] == [["180"], ["360"], ["." * 180]]


def test_empty_directories_last_as_long_as_the_mount(fs, table):
    table.put("b/f/q", "x")
    fs.sh(f"cd {table}; mkdir -p a/f c; rm b/f/q")
    assert fs.lines(f"cd {table}; find . -mindepth 1") == ["./a", "./a/f", "./b", "./b/f", "./c"]
    fs.fails(f"rmdir {table}/a", errno.ENOTEMPTY)
    assert fs.sh(f"cd {table}; rmdir a/f a; ls; cat @count") == "b\nc\n0\n"
    fs.remount()
    assert os.listdir(fs.default / table.name) == []
    assert {it["row"] for it in fs.records(f"{table}/@raw.jsonl")} == {"b"}


def test_a_directory_never_vanishes_with_its_last_cell(mount, table):
    family = mount("rw").default / table.name / "r/f"
    family.mkdir(parents=True)

    def come_and_go():
        for _ in range(200):
            (family / "q").write_text("x")
            (family / "q").unlink()

    with concurrent.futures.ThreadPoolExecutor() as pool:
        writer = pool.submit(come_and_go)
        while not writer.done():
            assert os.listdir(family.parent) == ["f"]
        writer.result()
