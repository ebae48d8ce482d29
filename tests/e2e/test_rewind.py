"""@at=TIME, restore and purge."""

import datetime
import errno
import time

import pytest

from harness import describe, now, wait_until


@pytest.fixture
def past(fs):
    """A time, at which table t held rows with versions, attributes, a large value and an empty directory."""
    fs.sh("""mkdir -p t/{alice,bob,carol}/f t/alice/g t/empty
             for i in 1 2 3; do echo $i > t/alice/f/q; done
             echo bob > t/bob/f/q; chmod 600 t/bob/f/q; chown 1:2 t/bob; seq 100000 > t/carol/f/q""")
    return now()


def make_mistakes(fs):
    fs.sh("""for i in 4 5 6 7; do echo $i > t/alice/f/q; done
             rm -r t/bob t/empty; mv t/carol t/dave; chmod 700 t/alice; touch t/alice/g/new""")


def without_directory_times(described):
    return {path: (*rest, content is not None and mtime, content)
            for path, (*rest, mtime, content) in described.items()}


def test_the_past_is_exact_across_compactions_splits_and_restarts(fs, past):
    then = describe(fs.default / "t")
    make_mistakes(fs)
    for step in [lambda: None, fs.kill, lambda: fs.ctl("t", "split c", "compact")]:
        step()
        fs.remount()
        for table in [f"t/@at={past}", f"@at={past}/t", f"../@at={past}/default/t"]:
            assert describe(fs.default / table) == then
            assert fs.versions(f"{table}/alice/f/q") == ["3\n", "2\n", "1\n"]


def test_selections_and_exports_work_in_the_past(fs, past):
    reads = "cat @rows.csv @count @prefix=b/@rows.jsonl @sized/@rows.tsv; ls @reverse/@limit=2"
    then = fs.sh(f"cd t; {reads}")
    make_mistakes(fs)
    assert fs.sh(f"cd t/@at={past}; {reads}") == then


def test_the_past_is_read_only(fs, past):
    for change in ["echo x > alice/f/q", "rm alice/f/q", "mkdir new", "chmod 700 alice", "mv alice eve", "rmdir empty"]:
        fs.fails(f"cd t/@at={past}; {change}", errno.EROFS)
    fs.fails(f"echo truncate > t/@at={past}/@ctl")
    assert fs.sh("cat t/@count") == "3\n"


def test_a_time_is_a_timestamp_an_iso_time_or_an_age(fs, past):
    make_mistakes(fs)
    moment = datetime.datetime.fromtimestamp(0, datetime.timezone.utc) + datetime.timedelta(microseconds=past)
    zoned = moment.astimezone(datetime.timezone(datetime.timedelta(hours=5, minutes=30)))
    local = moment.astimezone().replace(tzinfo=None)
    for spelling in [f"{moment:%Y-%m-%dT%H:%M:%S.%f}Z", zoned.isoformat(), local.isoformat()]:
        assert fs.sh(f"cat t/@at={spelling}/alice/f/q") == "3\n"
    for spelling in ["yesterday", "2020-13-01", "", "-5x"]:
        fs.fails(f"ls t/@at={spelling}", errno.EINVAL)
    fs.fails(f"ls t/@at={now() + 10**10}")


def test_an_age_is_worked_out_afresh_at_each_use(fs):
    for value in ["first", "second, longer"]:
        fs.put("t/r/f/q", value)
        time.sleep(0.3)
        assert fs.sh("cat t/@at=-200ms/r/f/q; diff -r t/@at=-200ms t") == value


def test_a_time_before_the_window_is_refused_even_after_it_widens(fs, past):
    make_mistakes(fs)
    fs.sh("echo 0 > t/@settings/rewind")
    fs.fails(f"ls t/@at={past}", errno.ERANGE)
    assert "rewind" in fs.errors()
    fs.sh("echo compact > t/@ctl; echo 24h > t/@settings/rewind")
    fs.remount()
    for command in [f"ls t/@at={past}", f"cat @at={past}/t/bob/f/q", f"echo restore {past} > t/@ctl"]:
        fs.fails(command, errno.ERANGE)


def test_restore_returns_a_table_and_can_be_undone(fs, past):
    table = fs.default / "t"
    then = without_directory_times(describe(table))
    make_mistakes(fs)
    mistaken, undo = without_directory_times(describe(table)), now()
    fs.ctl("t", f"restore {past}")
    fs.kill()
    fs.mount()
    assert without_directory_times(describe(table)) == then
    assert fs.versions("t/alice/f/q") == ["3\n", "2\n", "1\n"]
    fs.ctl("t", f"restore {undo}")
    assert without_directory_times(describe(table)) == mistaken


def test_restore_of_a_prefix_touches_no_other_row(fs, past):
    make_mistakes(fs)
    fs.ctl("t", f"restore {past} b")
    assert fs.lines("ls t; cat t/{alice,bob}/f/q") == ["alice", "bob", "dave", "7", "bob"]


@pytest.mark.parametrize("mistake", ["rm -r t/bob", "rm -r t", "echo drop > t/@ctl", "echo truncate > t/@ctl",
                                     "echo drop-family f > t/@ctl", "mv t u"])
def test_a_mistake_is_undone_by_copying_from_higher_up(fs, past, mistake):
    then = describe(fs.default / "t")
    fs.sh(mistake)
    fs.remount()
    fs.sh(f"cp -a @at={past}/t .")
    assert describe(fs.default / "t") == then


@pytest.mark.xfail(strict=True, reason="only the last change of a table's rows is stored, so this is the time asked for")
def test_a_table_in_the_past_has_its_own_mtime_of_then(fs, past):
    then = (fs.default / "t").stat().st_mtime_ns
    fs.sh("rm -r t/bob")
    assert (fs.default / f"@at={past}/t").stat().st_mtime_ns == then


@pytest.mark.parametrize("command", ["truncate", "drop-family f"])
def test_restore_undoes_a_command(fs, past, command):
    then = fs.values("t")
    fs.ctl("t", command, "compact", f"restore {past}")
    assert fs.values("t") == then


def test_a_removed_namespace_is_found_from_the_root(fs):
    time = fs.sh("mkdir -p ../n/t/r/f && echo back > ../n/t/r/f/q && date +%s%6N && rm -r ../n").strip()
    fs.remount()
    assert fs.sh(f"cd ..; cp -a @at={time}/n .; cat n/t/r/f/q") == "back\n"


@pytest.mark.unused_store
def test_stats_show_the_space_that_history_holds(fs):
    fs.sh("mkdir -p t/r/f; for i in $(seq 100); do head -c 10000 /dev/urandom > t/r/f/q; done; echo compact > t/@ctl")
    assert fs.stat("cellfs_history_bytes", table="t") > 900_000
    fs.ctl("t", "purge")
    assert fs.stat("cellfs_history_bytes", table="t") == 0
    wait_until(lambda: fs.store_size("*.cells") < 100_000, "the files of history are deleted")


@pytest.mark.parametrize("removal", ["rm t/r/f/*", "for i in 1 2 3; do echo x | tee t/r/f/*; done",
                                     "mv t/r t/s; rm -r t/s", "echo truncate > t/@ctl", "echo drop-family f > t/@ctl"])
@pytest.mark.unused_store
def test_purge_erases_deleted_values_from_every_file(fs, removal):
    marker = b"a marker to be erased"
    fs.sh("mkdir -p t/@families/f; echo none > t/@families/f/compression")
    fs.put("t/r/f/flushed", marker)
    fs.put("t/r/f/large", marker * 10_000)
    fs.put("t/kept/g/large", "kept" * 50_000)
    fs.ctl("t", "flush")
    fs.put("t/r/f/logged", marker)
    fs.put("other/r/f/q", "shares the log")
    before = now()
    fs.sh(removal)
    assert fs.files_holding(marker)
    fs.ctl("t", "purge")
    assert fs.files_holding(marker) == []
    fs.fails(f"ls t/@at={before}", errno.ERANGE)
    fs.kill()
    assert fs.mount().sh("cat other/r/f/q") == "shares the log"
    if "truncate" not in removal:
        assert fs.sh("cat t/kept/g/large") == "kept" * 50_000
