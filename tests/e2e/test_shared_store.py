"""Two mounts of a store that tells neither of the other's changes."""

import contextlib
import errno
import json
import os
import subprocess
import threading

import pytest

from harness import CELLFS, NOBODY, TIMEOUT, Mount, now, refused, wait_until
from test_editors import SAVES

pytestmark = pytest.mark.concurrent

SET_UP = "mkdir -p t/r/f && echo 100 > t/@families/f/versions"


@contextlib.contextmanager
def twin_mounts(scratch, kind):
    """Two mounts, each with the family t/r/f. With the kind "checked", the kernel checks permissions."""
    for name in ["store", "a", "b", "faults"]:
        (scratch / name).mkdir()
    command = [CELLFS.parent / "tests/fuse/twin_mounts", "store", "a", "b", "faults", kind]
    with subprocess.Popen(command, cwd=scratch, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as daemon:
        watchdog = threading.Timer(TIMEOUT, daemon.kill)
        watchdog.start()
        try:
            assert daemon.stdout.readline() == b"ready\n"
            a, b = (Mount(scratch / "store", scratch / name) for name in "ab")
            a.sh(SET_UP)
            yield a, b
            daemon.stdin.close()
            assert daemon.wait(TIMEOUT) == 0
        finally:
            watchdog.cancel()
            daemon.kill()


@pytest.fixture(params=["cluster", "checked"])
def mock_twins(request, scratch):
    with twin_mounts(scratch, request.param) as mounts:
        yield mounts


@pytest.fixture(params=["cluster", "checked"])
def twins(request, scratch, mount):
    """The same, on a real cluster if the run has one."""
    if request.config.getoption("store") == "embedded":
        with twin_mounts(scratch, request.param) as mounts:
            yield mounts
        return
    options = "allow_other" if request.param == "checked" else ""
    first = mount(options)
    first.sh(SET_UP)
    yield first, mount(options, first.cluster)


@pytest.fixture
def hbase(scratch):
    with twin_mounts(scratch, "hbase") as mounts:
        yield mounts[0]


def cells(twins, name="q"):
    return [fs.default / "t/r/f" / name for fs in twins]


def test_an_open_sees_every_earlier_close(twins):
    here, there = cells(twins)
    for size in [5, 3, 3, 0, 70_000, 70_000, 4096, 1] * 5:
        value = os.urandom(size)
        here.write_bytes(value)
        assert there.read_bytes() == value and there.stat().st_size == size
        assert os.listdir(there.parent) == ["q"]
        if size == 4096:
            there.unlink()
            assert not here.exists() and os.listdir(here.parent) == []
        here, there = there, here


def test_an_open_sees_new_permissions(scratch):
    with twin_mounts(scratch, "checked") as (a, b):
        for _ in range(3):
            a.sh("echo x > t/r/f/q; chmod 644 t/r/f/q")
            b.sh("cat t/r/f/q", user=NOBODY)
            a.sh("chmod 600 t/r/f/q")
            b.fails("cat t/r/f/q", errno.EACCES, user=NOBODY)


def test_a_close_that_only_created_or_truncated_is_seen_at_once(twins):
    here, there = cells(twins)
    for _ in range(200):
        os.close(os.open(here, os.O_WRONLY | os.O_CREAT))
        assert there.read_text() == ""
        there.write_text("x")
        os.close(os.open(here, os.O_WRONLY | os.O_TRUNC))
        assert there.read_text() == ""
        there.unlink()


def test_a_redirection_shows_no_empty_value_before_it_writes(twins):
    a, b = twins
    a.put("t/r/f/q", "old\n")
    assert a.sh(f"{{ cat {b.default}/t/r/f/q >&2; echo new; }} 2>&1 > t/r/f/q") == "old\n"
    assert b.versions("t/r/f/q") == ["new\n", "old\n"]


def test_a_process_may_exec_with_a_truncated_file_open(twins):
    a, b = twins
    a.put("t/r/f/q", "old")
    a.sh("""/usr/bin/python3 -c 'import os; f = open("t/r/f/q", "w"); os.execv("/bin/true", ["true"])'""", timeout=20)
    assert b.versions("t/r/f/q") == ["", "old"]


@pytest.mark.parametrize("gone", ["t/r/f/q", "t/r/f", "t/r", "t"])
def test_a_cached_name_that_was_removed_or_made_again(twins, gone):
    a, b = twins
    here, there = cells(twins)
    b.put("t/r/f/q", "first")
    a.sh(f"rm -r {gone}")
    with refused(errno.ENOENT):
        there.read_text()
    if gone != "t/r/f/q":
        with refused(errno.ENOENT):
            there.write_text("orphan")
        with refused(errno.ENOENT):
            os.listdir(b.default / gone)
        b.sh("mkdir -p t/r/f")
    there.write_text("second")
    assert here.read_text() == "second"
    a.sh(f"rm -r {gone}; mkdir -p t/r/f; printf third > t/r/f/q")
    assert there.read_text() == "third" and b.sh("cat t/@count") == "1\n"


def test_a_table_that_is_replaced_while_its_removal_has_not_returned(twins):
    a, b = twins
    b.put("t/r/f/q", "old")
    removal = a.start("echo drop > t/@ctl")
    wait_until(lambda: "t" not in os.listdir(b.default), "the table is dropped")
    a.put("t/r/f/q", "new")
    assert (b.default / "t/r/f/q").read_text() == "new"
    assert removal.finish().returncode == 0


def test_tables_that_change_names_are_seen_at_once(twins):
    a, b = twins
    a.put("u/r/f/q", "from u")
    b.put("t/r/f/q", "from t")
    assert a.sh(f"cat {b.default}/t/r/f/q > /dev/null; mv t old; mv u t; cat {b.default}/t/r/f/q") == "from u"


def test_racing_mounts_make_directories_claim_cells_and_append(twins):
    script = """for i in $(seq 60); do
                  mkdir -p ../n$((i % 3))/t/r$i/f
                  if (set -C; : > t/r/f/claim$i) 2> /dev/null; then echo $i; fi
                  echo {0}-$i >> t/r/f/log
                done"""
    jobs = [fs.start(script.format(number)) for number, fs in enumerate(twins * 2)]
    results = [job.finish() for job in jobs]
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 4
    assert sorted(int(line) for result in results for line in result.stdout.split()) == list(range(1, 61))
    assert sorted(twins[0].lines("cat t/r/f/log")) == sorted(f"{n}-{i}" for n in range(4) for i in range(1, 61))


def test_appends_of_a_long_open_go_behind_those_of_others(twins):
    here, there = cells(twins)
    with here.open("ab", buffering=0) as log:
        log.write(b"1")
        os.fsync(log.fileno())
        log.write(b"3")
        with there.open("ab") as other:
            other.write(b"2")
        assert here.read_text() == "123" and there.read_text() == "12"
    assert twins[1].versions("t/r/f/q") == ["123", "12", "1"]


def test_a_later_close_replaces_only_its_own_version(twins):
    here, there = cells(twins)
    with here.open("wb", buffering=0) as mine:
        mine.write(b"a")
        os.fsync(mine.fileno())
        there.write_text("other")
        mine.write(b"b")
    assert twins[1].versions("t/r/f/q") == ["ab", "other", "a"]


@pytest.mark.parametrize("size", [10, 300_000])
def test_a_reader_keeps_its_value_and_follows_appends(twins, size):
    here, there = cells(twins)
    here.write_bytes(b"a" * size)
    with there.open("rb", buffering=0) as reader:
        assert reader.read(5) == b"aaaaa"
        with here.open("ab") as log:
            log.write(b"more")
        wait_until(lambda: os.fstat(reader.fileno()).st_size == size + 4, "the reader sees the append")
        here.write_bytes(b"b" * 2 * size)
        assert there.read_bytes() == b"b" * 2 * size
        assert reader.read() == b"a" * (size - 5) + b"more"


def test_readers_see_only_whole_values(twins):
    here, there = cells(twins)
    values = {bytes([65 + n]) * size for n, size in enumerate([1, 100, 5000, 20_000])}
    here.write_bytes(b"A")
    seen, done = set(), threading.Event()

    def read():
        while not done.is_set():
            try:
                seen.add(there.read_bytes())
            except OSError as error:
                seen.add(error.errno)

    readers = [threading.Thread(target=read) for _ in range(3)]
    for reader in readers:
        reader.start()
    for value in [*values] * 100:
        here.write_bytes(value)
    done.set()
    for reader in readers:
        reader.join()
    assert seen <= values and len(seen) > 1


@pytest.mark.parametrize("tool", ["vim renaming", "emacs", "sed"])
@pytest.mark.parametrize("kind", ["cluster", "hbase"])
def test_a_save_keeps_the_earlier_versions(scratch, kind, tool):
    with twin_mounts(scratch, kind) as (a, b):
        a.sh(f"cd t/r/f; echo first > q; echo second > q; export HOME='{scratch}'; {SAVES[tool]}")
        assert b.versions("t/r/f/q") == ["third\n", "second\n", "first\n"]
        assert b.sh("ls -A t/r/f") == "q\n"
        if kind == "hbase":
            assert all(entry["type"] == "Put" for entry in b.records("t/@raw.jsonl") if entry["column"] == "f:q")


def test_calls_take_few_round_trips(mock_twins, request):
    # To check permissions, the kernel asks again for the status of a directory that has changed.
    again = int(request.node.callspec.params["mock_twins"] == "checked")
    fs = mock_twins[0]
    path = cells(mock_twins)[0]

    def trips(call):
        """The fewest reads and writes of several tries, since directories are looked up again now and then."""
        def counts():
            return [int(line.split()[1]) for line in (fs.root / "@stats").read_text().splitlines() if line[:5] == "test_"]

        tries = []
        for number in range(10):
            before = counts()
            call(number)
            tries.append([after - earlier for after, earlier in zip(counts(), before)])
        return min(tries)

    assert trips(lambda n: path.with_name(f"new{n}").write_text("x")) == [2 + again, 1]
    path.write_text("x")
    assert trips(lambda _: path.write_text("y")) == [1, 1]
    assert trips(lambda _: path.read_text()) == [1, 0]
    assert trips(lambda _: path.stat()) == [1, 0]
    reads, writes = trips(lambda n: path.with_name(f"new{n}").unlink())
    assert reads <= 1 + again and writes <= 1


@pytest.mark.parametrize("fault, value", [("down", "1"), ("deaf", "12")])
def test_a_timeout_leaves_nothing_wrong_behind(mock_twins, scratch, fault, value):
    here, there = cells(mock_twins)
    here.write_text("1")
    with here.open("rb"):
        log = os.open(here, os.O_WRONLY | os.O_APPEND)
        os.write(log, b"2")
        (scratch / "faults" / fault).touch()
        with refused(errno.ETIMEDOUT):
            os.close(log)
        with refused(errno.ETIMEDOUT):
            os.close(os.open(here.with_name("new"), os.O_CREAT | os.O_EXCL))
        (scratch / "faults" / fault).unlink()
        assert here.read_text() == there.read_text() == value
        assert os.listdir(here.parent) == os.listdir(there.parent)
    assert mock_twins[0].sh("printf 3 >> t/r/f/q; cat t/r/f/q") == value + "3"


def test_a_sized_export_is_the_one_that_was_measured(twins):
    a, b = twins
    a.load("t", {f"r{n}": "x" * 100 for n in range(5000)})
    before = (b.default / "t/@rows.jsonl").read_bytes()
    with (b.default / "t/@sized/@rows.jsonl").open("rb") as export:
        a.ctl("t", "truncate")
        assert os.fstat(export.fileno()).st_size == len(before) and export.read() == before


def test_without_attributes_their_changes_succeed_and_do_nothing(hbase):
    hbase.sh("umask 077; mkdir t/s; echo x > t/r/f/q")
    show = "stat -c '%a %u %Y' t/r/f/q; stat -c '%a %u' t t/s t/r/f"
    before = hbase.sh(show)
    hbase.sh("for it in t t/s t/r/f t/r/f/q; do chmod 700 $it; chown 1:1 $it; touch -d 2001-01-01 $it; done")
    assert hbase.sh(show) == before and before.startswith("644 0 ")
    assert hbase.versions("t/r/f/q") == ["x\n"]


def test_a_backup_rename_removes_the_cell_unless_it_comes_back(hbase, scratch):
    assert hbase.sh("cd t/r/f; echo x > q; mv q q~; test ! -e q; ls; cat q~") == "q~\nx\n"
    wait_until(lambda: os.listdir(scratch / "b/default/t/r/f") == ["q~"], "the removal is carried out")
    assert hbase.sh("cd t/r/f; echo y > q; mv q q~; echo z >> q; cat q; mv q q~; cd ..; rm -r f; ls") == "z\n"


def test_timestamps_are_in_the_unit_of_the_back_end(hbase):
    started = now() // 1000
    hbase.sh("""echo a > t/r/f/q@/1000; echo '{"row":"r","put":{"f:q":"b"},"ts":2000}' > t/@mutate; echo c > t/r/f/q
                printf 'r\\td\\t3000\\n' | cellfs import t --columns HBASE_ROW_KEY,f:q,HBASE_TS_KEY""")
    newest, *older = map(int, hbase.lines("ls -U t/r/f/q@"))
    assert started <= newest <= now() // 1000 and older == [3000, 2000, 1000]
    assert hbase.sh("cat t/r/f/q@1000 t/@since=2000/@before=3000/r/f/q; stat -c %Y t/r/f/q@2000") == "a\nb2\n"
    assert [entry["ts"] for entry in hbase.records("t/@raw.jsonl")].count(2000) == 1
    hbase.sh("""rm t/r/f/q@3000; echo '{"row":"r","delete":["f:q"],"ts":1000}' > t/@mutate""")
    header, *versions, _ = hbase.records("t/@cells.jsonl")
    assert header["timestamp_unit"] == "milliseconds" and [it["ts"] for it in versions] == [newest, 2000]
    hbase.fails(f"echo x > t/r/f/q@/{2**62}", errno.EINVAL)
    hbase.fails(f"""echo '{{"row":"r","put":{{"f:q":"b"}},"ts":{2**62}}}' > t/@mutate""", errno.EINVAL)


def dump(unit, *timestamps):
    header = {"format": "cellfs-cells", "version": 1, "timestamp_unit": unit, "families": []}
    versions = [{"row": "r", "column": "f:q", "ts": ts, "value": str(ts)} for ts in timestamps]
    return "".join(json.dumps(record) + "\n" for record in [header, *versions, {"end": True}])


@pytest.mark.parametrize("load", ["cellfs import t {}", "cat {} > t/@import.jsonl"])
def test_dumps_are_converted_unless_versions_would_collide(hbase, scratch, load):
    file = scratch / "dump.jsonl"
    file.write_text(dump("microseconds", 7999, 5000, 7001))
    message = hbase.fails(load.format(file)) + hbase.errors()
    assert "7999 and 7001" in message and hbase.sh("cat t/@count") == "0\n"
    file.write_text(dump("microseconds", 7999, 5000))
    hbase.sh(load.format(file))
    assert hbase.lines("ls -U t/r/f/q@") == ["7", "5"]


def test_a_dump_in_milliseconds_is_converted_unless_it_overflows(fs, scratch):
    (scratch / "good.jsonl").write_text(dump("milliseconds", 7, 5))
    (scratch / "bad.jsonl").write_text(dump("milliseconds", 2**63 - 2))
    assert "at most" in fs.fails(f"cellfs import t {scratch}/bad.jsonl")
    assert fs.lines(f"cellfs import t {scratch}/good.jsonl > /dev/null; ls -U t/r/f/q@") == ["7000", "5000"]


def test_a_whole_table_is_listed_only_up_to_a_limit(hbase):
    hbase.load("t", {f"s{n:02}": "x" for n in range(19)})
    assert len(hbase.lines("ls t")) == 20
    hbase.load("t", {"z": "x"})
    hbase.fails("ls t", errno.EFBIG)
    assert "@prefix=" in hbase.errors()
    assert len(hbase.lines("ls t/@limit=100")) == 20 and hbase.sh("cat t/@count") == "20\n"


def test_a_value_past_the_limit_of_the_back_end_is_refused_at_the_write(hbase):
    hbase.put("t/r/f/q", "old")
    for grow in ["head -c 1048577 /dev/zero > q", "head -c 1M /dev/zero >> q", "truncate -s 2M q", "fallocate -l 2M q"]:
        hbase.fails(f"cd t/r/f; {grow}", errno.EFBIG)
    assert hbase.versions("t/r/f/q") == ["old"]


def test_a_new_cell_that_two_mounts_write_holds_one_whole_value(twins):
    here, there = cells(twins)
    with here.open("wb") as mine:
        there.write_text("the other's")
        assert here.exists()
        mine.write(b"mine")
    assert twins[1].versions("t/r/f/q") == ["mine", "the other's"]


def test_help_tells_only_of_what_the_back_end_has(hbase):
    text = hbase.sh("cat ../@help @help t/@help t/r/@help t/r/f/@help t/@families/@help")
    assert "milliseconds" in text and "-o rw" in text
    for absent in ["microseconds", "@at=", "@snapshots", "purge", "restore", "all or nothing", "\n+", "\n-"]:
        assert absent not in text
