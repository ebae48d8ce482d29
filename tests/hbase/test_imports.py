"""Imports, and tables on their way between HBase and an embedded store."""

import errno
import json
import time

from other_application import Table, filled


def test_a_table_moves_into_cellfs_and_back_with_every_version(fs, local, application, table, new_name):
    table.ask("fill", 5000, 2, 20)
    table.put((b"\xff\x00", "f", ""), bytes(range(256)) * 5000)
    for ts in [0, 1, 1_700_000_000_123]:
        table.put("r/h/q", f"at {ts}", ts)
    copy = Table(application, new_name())
    local.sh(f"mkdir t; cat {fs.default}/{table}/@cells.jsonl > t/@import.jsonl")
    assert local.lines("ls -U t/r/h/q@; cat t/@families/h/versions") == ["1700000000123000", "1000", "0", "5"]
    fs.sh(f"mkdir {copy}; cellfs import {copy} {local.default}/t/@cells.jsonl")
    assert copy.cells() == table.cells()
    assert "VERSIONS => '5'" in copy.ask("family", "h")


def test_versions_that_would_share_a_millisecond_are_refused(fs, local, table):
    local.sh("mkdir -p t/a/h t/b/h; cd t; printf x > a/h/q; printf 1 > b/h/q@/5001; printf 2 > b/h/q@/5999")
    assert "one would be lost" in fs.fails(f"cellfs import {table} {local.default}/t/@cells.jsonl")
    header, first, *colliding, end = local.lines("cat t/@cells.jsonl")
    apart = local.root.with_name("apart.jsonl")
    apart.write_text("\n".join([header, colliding[0], first, colliding[1], end, ""]))
    assert "one would be lost" in fs.fails(f"cellfs import {table} {apart}")
    assert table.cells() == []


def dump(*versions):
    header = {"format": "cellfs-cells", "version": 1, "timestamp_unit": "milliseconds", "families": []}
    cells = ({"row": row, "column": column, "ts": ts, "value": "v"} for row, column, ts in versions)
    return "".join(json.dumps(it) + "\n" for it in [header, *cells, {"end": True}])


def test_an_import_that_leaves_versions_hidden_says_which(fs, scratch, table):
    ahead = time.time_ns() // 1_000_000 + 3_600_000
    table.delete("a/h/q", 15)
    file = scratch / "dump.jsonl"
    file.write_text(dump(("a", "h:q", 20), ("a", "h:q", 10), ("b", "f:q", 2), ("b", "f:q", 1)))
    message = fs.fails(f"cellfs import {table} {file}")
    assert 'hides 2 of the imported versions, and has stored the others: "a" "h:q" at 10, "b" "f:q" at 1' in message
    assert [it.ts for it in table.cells()] == [20, 2]

    table.put("c/f/q", "future", ahead)
    table.delete("d/f/q", ahead)
    fs.fails(f"printf 'row,f:q\\nc,1\\nd,2\\ne,3\\n' | cat > {table}/@import.csv", errno.EPERM)
    assert '"c" "f:q", "d" "f:q"' in fs.errors()

    file.write_text(dump(("x", "f:q", 1), ("y", "f:q", ahead)))
    assert "would hide other applications' puts" in fs.fails(f"cellfs import {table} {file}")
    assert "x/f/q" not in table.newest()


def test_records(fs, scratch, table):
    fs.sh(f"echo split r020000 > {table}/@ctl")
    file = scratch / "rows.jsonl"
    rows = list(filled(40_000, 1, 1000))
    file.write_text("".join(json.dumps(row) + "\n" for row in reversed(rows)) + "{bad\n")
    assert "40001" in fs.fails(f"cellfs import {table} {file}")
    fs.fails(f"printf 'row,new:q\\na,1\\n' | cat > {table}/@import.csv", errno.EPERM)
    assert table.cells() == []

    fs.sh(f"head -n -1 {file} > {table}/@import.jsonl")
    assert fs.records(f"{table}/@rows.jsonl") == rows


def test_a_repeated_key_adds_a_version(fs, table):
    fs.sh(f"{{ echo row,h:q,f:q; for i in $(seq 5000); do echo a,$i,$i; done; }} | cat > {table}/@import.csv")
    assert table.versions("a/h/q") == ["5000", "4999", "4998", "4997", "4996"]
    assert table.versions("a/f/q") == ["5000"]
