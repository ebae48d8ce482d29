"""Exports and selections."""

import csv
import errno
import io
import json
import os
import shutil

import pytest

from harness import refused, wait_until

ROWS = 20_000


@pytest.fixture
def big(fs):
    """A table whose export takes many reads."""
    fs.load("t", {f"{row:05}": f'value, "{row}" ' * 4 for row in range(ROWS)})
    return fs


@pytest.fixture
def small(fs):
    fs.sh("mkdir -p t/empty/f t/@families/g")
    for row, timestamp in [("a1", 10), ("a2", 20), ("a3", 30), ("b/1", 40)]:
        fs.put("t/@mutate", json.dumps({"row": row, "ts": timestamp, "put": {"f:q": timestamp}}))
    fs.put("t/@mutate", '{"row":"a2","ts":50,"put":{"f:q":"=new","g:x":"tab\\t"}}')
    return fs


def test_the_formats(small):
    assert small.sh("cat t/@rows.csv") == "row,f:q,g:x\na1,10,\na2,'=new,tab\t\na3,30,\nb/1,40,\n"
    assert small.sh("cat t/@rows.tsv") == "row\tf:q\tg:x\na1\t10\t\na2\t=new\t$'tab\\t'\na3\t30\t\nb/1\t40\t\n"
    assert small.lines("cat t/@rows.jsonl")[1] == '{"row":"a2","f:q":"=new","g:x":"tab\\t"}'
    assert small.sh("cat t/@count") == "4\n"


@pytest.mark.parametrize("selection, rows", [
    ("@prefix=a", ["a1", "a2", "a3"]),
    ("@prefix=b%2F", ["b/1"]),
    ("@prefix=z", []),
    ("@start=a2/@stop=b%2F1", ["a2", "a3"]),
    ("@prefix=a/@reverse/@limit=2", ["a3", "a2"]),
    ("@limit=2/@reverse/@prefix=a", ["a3", "a2"]),
    ("@limit=0", []),
    ("@limit=1/@columns=g", ["a2"]),
    ("@columns=g:absent,f:q/@start=a3", ["a3", "b/1"]),
    ("@since=20/@before=40", ["a2", "a3"]),
])
def test_a_selection_lists_exports_and_counts_the_same_rows(small, selection, rows):
    assert [record["row"] for record in small.records(f"t/{selection}/@rows.jsonl")] == rows
    assert small.sh(f"cat t/{selection}/@count") == f"{len(rows)}\n"
    assert os.listdir(small.default / "t" / selection) == [row.replace("/", "%2F") for row in rows]


def test_a_selection_filters_the_cells_of_its_rows(small):
    assert small.sh("cat t/@before=50/a2/f/q; ls t/@columns=g/a2") == "20g\n"
    assert small.sh("cat t/@columns=g/@rows.csv") == "row,g:x\na2,tab\t\n"
    assert small.sh("cat t/@before=50/@prefix=a2/@rows.csv") == "row,f:q\na2,20\n"
    small.fails("cat t/@prefix=a/b%2F1/f/q", errno.ENOENT)
    small.fails("echo x > t/@prefix=a/a1/f/q", errno.EROFS)
    for selection in ["@limit=1/@limit=2", "@limit=many", "@since=yesterday"]:
        small.fails(f"cat t/{selection}/@count")


def test_ordinary_tools_read_the_same_complete_bytes(big, scratch):
    whole = (big.default / "t/@rows.csv").read_text()
    assert {row: value for row, value in list(csv.reader(io.StringIO(whole)))[1:]} == big.values("t")
    for reader in ["cat", "head -c 1G", "tail -n +1", "grep ''"]:
        assert big.sh(f"{reader} t/@rows.csv") == whole, reader
    assert big.sh(f"cp t/@rows.csv {scratch}/copy; cat {scratch}/copy") == whole
    assert big.lines("head -2 t/@rows.csv; tail -1 t/@rows.csv") == whole.splitlines()[:2] + whole.splitlines()[-1:]
    assert big.sh("wc -c < t/@rows.csv; wc -l < t/@rows.csv") == f"{len(whole)}\n{ROWS + 1}\n"
    assert big.sh("jq -c . t/@rows.jsonl") == big.sh("cat t/@rows.jsonl")
    query = "SELECT count(*), max(row) FROM t"
    assert big.sh(f"sqlite3 :memory: '.import --csv t/@rows.csv t' '{query}'") == f"{ROWS}|19999\n"


def test_sized_exports_serve_tools_that_trust_the_size(big, scratch):
    whole = (big.default / "t/@rows.csv").read_bytes()
    assert big.sh("stat -c %s t/@rows.csv t/@sized/@rows.csv") == f"0\n{len(whole)}\n"
    big.sh(f"rsync t/@sized/@rows.csv {scratch}/synced; tar c t/@sized/@rows.csv | tar xO > {scratch}/untarred")
    shutil.copyfile(big.default / "t/@sized/@rows.csv", scratch / "sent")
    assert [(scratch / name).read_bytes() == whole for name in ["synced", "untarred", "sent"]] == [True] * 3
    big.load("t", {"zz": "new"})
    assert big.sh("tar c t/@sized/@rows.csv | tar xO | tail -1") == "zz,new\n"


def test_an_open_export_keeps_its_view(big):
    before = (big.default / "t/@rows.jsonl").read_bytes()
    with open(big.default / "t/@rows.jsonl", "rb") as export:
        start = export.read(100)
        big.sh("echo changed > t/19998/f/q; rm -r t/19999; mkdir -p t/zz/g; echo new > t/zz/g/q")
        big.ctl("t", "flush", "split", "compact")
        assert start + export.read() == before


@pytest.mark.concurrent
def test_exports_are_consistent_while_writers_run(big):
    writer = big.start("""for ((round = 1; ; ++round)); do
                            echo $round > t/00000/f/q; echo $round > t/19999/f/q; done""")
    wait_until(lambda: big.sh("cat t/19999/f/q").strip().isdigit(), "the writer starts")
    rounds = set()
    while len(rounds) < 10:
        assert writer.running()
        values = big.values("t")
        assert int(values["00000"]) - int(values["19999"]) in (0, 1) and len(values) == ROWS
        rounds.add(values["00000"])
    writer.kill()


def test_a_very_wide_row_needs_json_lines(fs):
    fs.sh("mkdir t")
    record = {"row": "r", **{f"f:{column:05}": "x" for column in range(20_000)}}
    fs.put("t/@import.jsonl", json.dumps(record) + "\n")
    with refused(errno.EFBIG):
        (fs.default / "t/@rows.csv").read_bytes()
    assert "@rows.jsonl" in fs.errors()
    assert fs.records("t/@rows.jsonl") == [record]


@pytest.mark.parametrize("selection, step", [("@limit=3", 1), ("@reverse/@limit=3", -1)])
def test_a_limit_opens_only_its_rows_in_any_order_and_follows_changes(fs, selection, step):
    rows = list("abcde")[::step]
    fs.load("t", {row: row for row in rows[1:]})

    def opened():
        return {row for row in [rows[2], rows[4], *rows] if (fs.default / "t" / selection / row).exists()}

    assert opened() == set(rows[1:4])
    fs.put(f"t/{rows[0]}/f/q", "first")
    wait_until(lambda: opened() == set(rows[:3]), "the new row pushes the last one out")
