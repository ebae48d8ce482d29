"""Damaged files: what a mount answers, and cellfs check and dump."""

import errno

import pytest

from harness import describe, refused

pytestmark = pytest.mark.embedded("these damage and salvage the files of a local store")
ROWS = {f"row{number:04}": f"new value of {number:04} " + "." * 200 for number in range(2000)}
VICTIM = "row1000"


def flip_a_bit(file, marker):
    content = bytearray(file.read_bytes())
    content[content.index(marker) + len(marker) // 2] ^= 1
    file.write_bytes(content)


def readable(fs):
    """The rows that can be read, with their values. Every other row must give EIO."""
    found = {}
    for row in ROWS:
        try:
            found[row] = (fs.default / "t" / row / "f/q").read_text()
        except OSError as error:
            assert error.errno == errno.EIO, row
    return found


@pytest.fixture
def plain(fs):
    """A mount with a family whose values can be found in the store's files."""
    fs.sh("mkdir -p t/@families/f; echo none > t/@families/f/compression")
    return fs


@pytest.fixture
def damaged(plain):
    """The sorted file that is damaged at the newest value of one row. An older file holds an older value."""
    for values in [dict.fromkeys(ROWS, "old"), ROWS]:
        plain.load("t", values)
        plain.ctl("t", "flush")
    plain.unmount()
    [file] = plain.files_holding(ROWS[VICTIM].encode(), "*.cells")
    flip_a_bit(file, ROWS[VICTIM].encode())
    return file


@pytest.fixture
def log(plain):
    """The log of a killed daemon, which holds three synced writes."""
    for name in ["first", "second", "third"]:
        plain.put(f"t/r/f/{name}", f"the {name} value")
        plain.sh(f"sync t/r/f/{name}")
    plain.kill()
    [file] = plain.files_holding(b"the second value")
    return file


def test_a_damaged_block_gives_eio_for_its_rows_alone(fs, damaged):
    found = readable(fs.mount())
    assert VICTIM not in found and len(found) > 0.8 * len(ROWS)
    assert found.items() <= ROWS.items()
    assert damaged.name in fs.errors()
    for command in ["cat t/@rows.jsonl", "echo compact > t/@ctl"]:
        fs.fails(command, errno.EIO)
    assert readable(fs) == found
    assert fs.put("t/zebra/f/q", "still writable").read_text() == "still writable"


def test_check_names_the_damage_and_salvages_the_rest(fs, shell, mount, scratch, damaged):
    found = readable(fs.mount())
    fs.unmount()
    before = describe(fs.store)
    result = shell.run("cellfs check store")
    report = result.stdout + result.stderr
    assert result.returncode != 0 and damaged.name in report and "default/t" in report and "row" in report

    shell.run("cellfs check store --salvage saved")
    assert {**describe(fs.store), "LOCK": None} == {**before, "LOCK": None}
    shell.sh("cellfs check saved")
    saved = mount(store=scratch / "saved").values("t")
    assert found.items() <= saved.items()
    assert saved.get(VICTIM) is None, "an older value must not pass for the newest"


def test_a_damaged_large_value_gives_eio(plain, shell):
    cell = plain.put("t/r/f/large", b"a" * 3_000_000 + b"the middle" + b"z" * 3_000_000)
    plain.ctl("t", "flush")
    plain.unmount()
    [pack] = plain.files_holding(b"the middle", "*.pack")
    flip_a_bit(pack, b"the middle")
    assert pack.name in shell.sh("! cellfs check store 2>&1")
    assert plain.mount().sh("head -c 3 t/r/f/large; tail -c 3 t/r/f/large") == "aaazzz"
    with refused(errno.EIO):
        cell.read_bytes()


@pytest.mark.parametrize("harm", ["rm", "truncate -s 100"])
def test_a_lost_file_is_reported_and_never_read_as_empty(fs, shell, damaged, harm):
    shell.sh(f"{harm} {damaged}")
    assert damaged.name in shell.sh("! cellfs check store 2>&1")
    assert readable(fs.mount()) == {}


def test_a_torn_log_tail_is_dropped(fs, log):
    content = log.read_bytes()
    log.write_bytes(content[:content.index(b"third value")])
    assert fs.mount().lines("grep -rh . t") == ["the first value", "the second value"]
    fs.put("t/r/f/third", "written again")
    fs.kill()
    assert fs.mount().sh("cat t/r/f/third") == "written again"


def test_damage_in_the_middle_of_a_log_is_reported_and_never_skipped(fs, shell, mount, scratch, log):
    flip_a_bit(log, b"the second value")
    content = log.read_bytes()
    assert log.name in shell.fails("cellfs mount store mnt")
    assert log.name in shell.sh("! cellfs check store --salvage saved 2>&1")
    assert log.read_bytes() == content
    assert mount(store=scratch / "saved").sh("cat t/r/f/first") == "the first value"


def test_a_damaged_root_is_named_and_then_mended_from_its_spare(plain, shell):
    plain.put("t/r/f/q", "x")
    plain.unmount()
    root = plain.store / "ROOT"
    flip_a_bit(root, root.read_bytes())
    assert "ROOT" in shell.sh("! cellfs check store 2>&1")
    assert plain.mount().sh("cat t/r/f/q") == "x"
    plain.unmount()
    shell.sh("cellfs check store")


def test_two_damaged_roots_are_refused_untouched(plain, shell):
    plain.put("t/r/f/q", "x")
    plain.unmount()
    for root in plain.store.glob("ROOT*"):
        flip_a_bit(root, root.read_bytes())
    before = describe(plain.store)
    assert "ROOT" in shell.fails("cellfs mount store mnt")
    assert {**describe(plain.store), "LOCK": None} == {**before, "LOCK": None}


@pytest.mark.parametrize("kind", ["log", "cells"])
def test_dump_prints_each_entry(plain, shell, kind):
    plain.sh("mkdir -p t/alice/f; printf Paris > t/alice/f/city@/12345; rm t/alice/f/city")
    if kind == "cells":
        plain.ctl("t", "flush")
    files = " ".join(str(file) for file in plain.files_holding(b"city", f"*.{kind}"))
    entries = shell.lines(f"for file in {files}; do cellfs dump $file; done")
    assert any(all(part in entry for part in ["alice", "f", "city", "12345", "Put", "Paris"]) for entry in entries)
    assert any("city" in entry and "DeleteColumn" in entry for entry in entries)


def test_check_and_dump_refuse_what_is_not_theirs(fs, shell):
    fs.unmount()
    shell.sh("mkdir papers; seq 1000 | tee papers/notes papers/1.log > papers/1.cells")
    for command in ["check absent", "check papers", "check store --salvage papers", "dump absent", "dump papers/notes",
                    "dump papers/1.log", "dump papers/1.cells"]:
        assert command.split()[-1] in shell.fails(f"cellfs {command}")
    assert shell.lines("ls papers; test ! -e absent") == ["1.cells", "1.log", "notes"]
