"""Import: the command, the hidden files and dumps."""

import base64
import csv
import errno
import json
import os
import pty
import random
import signal
import subprocess
from pathlib import Path

import pytest

from harness import CELLFS, TIMEOUT, now, refused, wait_until

UNICODE_COLUMNS = ("code,name,category,combining,bidi,decomposition,decimal,digit,numeric,mirrored,old_name,comment,"
                   "upper,lower,title")


@pytest.fixture
def table(fs):
    fs.sh("mkdir t")
    return fs.default / "t"


def spelled(data):
    return {"base64": base64.b64encode(data).decode()}


def versions_of(records, key):
    """What a table should hold after these records: each cell's last three values, from the newest down."""
    cells = {}
    for record in records:
        row = record.pop(key)
        for column, value in record.items():
            if value:
                cells[row, f"d:{column}"] = [value, *cells.get((row, f"d:{column}"), [])][:3]
    return cells


def stored_versions(fs):
    cells = {}
    for record in fs.records("t/@cells.jsonl")[1:-1]:
        cells.setdefault((record["row"], record["column"]), []).append(record["value"])
    return cells


def test_oui_csv_agrees_with_python(fs, table):
    source = "/usr/share/ieee-data/oui.csv"
    with open(source, newline="", encoding="utf-8") as file:
        records = list(csv.DictReader(file))
    rows = len({record["Assignment"] for record in records})
    summary = fs.sh(f"cellfs import t {source} --key Assignment")
    assert f"{rows} rows" in summary and f"{len(records) - rows} repeated keys" in summary
    assert stored_versions(fs) == versions_of(records, "Assignment")


def test_unicode_data_agrees_with_python(fs, table):
    source = "/usr/share/unicode/UnicodeData.txt"
    fs.sh(f"cellfs import t {source} --delimiter ';' --columns {UNICODE_COLUMNS}")
    with open(source, newline="", encoding="utf-8") as file:
        records = csv.DictReader(file, UNICODE_COLUMNS.split(","), delimiter=";")
        assert stored_versions(fs) == versions_of(records, "code")
    assert fs.sh("cat t/0041/d/name") == "LATIN CAPITAL LETTER A"


@pytest.mark.parametrize("copy", ["cat t/@cells.jsonl > u/@import.jsonl", "cellfs import u < t/@cells.jsonl"])
def test_a_dump_makes_an_identical_table(fs, table, copy):
    fs.sh("mkdir u t/@families/{f,unused}")
    fs.sh("cd t/@families/f; echo 5 > versions; echo 30d > ttl; echo none > compression")
    keys = [b"\xff\x00/\n", b"k" * 32767, b"plain"]
    start = now()
    for key in keys:
        for version in range(5):
            mutation = {"row": spelled(key), "ts": start - version, "ttl": f"{version + 1}h",
                        "put": {"f:empty": "", "f:": spelled(key + bytes([version])), "f:" + "q" * 32767: "long"}}
            fs.put("t/@mutate", json.dumps(mutation))
    large = random.Random(1).randbytes(70 << 20)
    fs.put("t/plain/f/large", large)
    fs.sh("cd t/plain/f; echo x > %FF; chmod 600 %FF; chown 12:34 %FF; touch -d 2001-02-03 %FF")

    fs.sh(copy)
    fs.remount()
    fs.sh("cmp t/@cells.jsonl u/@cells.jsonl; diff -r t u; diff -r t/@families u/@families")
    assert (fs.default / "u/plain/f/large").read_bytes() == large
    assert fs.sh("stat -c '%a %u %g %Y' u/plain/f/%FF") == fs.sh("stat -c '%a %u %g %Y' t/plain/f/%FF")
    assert fs.versions("u/plain/f/%") == [f"plain{chr(version)}" for version in range(5)]
    assert fs.sh("grep -c '\"ttl\":\"5h\"' u/@cells.jsonl") == f"{3 * len(keys)}\n"


def test_a_dump_that_is_cut_short_is_refused(fs, table):
    fs.load("source", {"a": "1", "b": "2"})
    fs.fails("sed '$d' source/@cells.jsonl | cat > t/@import.jsonl")
    assert "end record" in fs.errors()
    assert "end record" in fs.fails("sed '$d' source/@cells.jsonl | cellfs import t")
    assert fs.sh("ls t t/@families") == "t:\n\nt/@families:\n"
    fs.sh("cat source/@start=b/@cells.jsonl > t/@import.jsonl")
    assert fs.values("t") == {"b": "2"}


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl"])
def test_an_export_imports_as_the_same_rows(fs, table, extension):
    generator = random.Random(2)
    pieces = [b"$'", "é".encode(), *(bytes([byte]) for byte in b"'\"=-5,;\t\r\n \\\xff\0")]

    def text():
        return b"".join(generator.choices(pieces, k=generator.randint(1, 6)))

    columns = [":base64:" + spelled(b"f:" + qualifier)["base64"] for qualifier in sorted({text() for _ in range(20)})]
    records = [{"row": spelled(text()), **{column: spelled(text()) for column in generator.sample(columns, 5)}}
               for _ in range(500)]
    records.append({"row": "large", "f:q": spelled(text() * 100_000)})
    fs.put("t/@import.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    fs.sh(f"mkdir u; cat t/@rows.{extension} > u/@import.{extension}; cmp t/@rows.jsonl u/@rows.jsonl")
    assert int(fs.sh("cat u/@count")) > 300


@pytest.mark.parametrize("others", [1, 2000], ids=["few columns", "too many to list"])
def test_a_header_names_the_selected_columns_that_only_the_last_row_has(fs, table, others):
    records = [{"row": f"{row:04}", "f:first": "x", f"f:other{row % others}": "x"} for row in range(3000)]
    records.append({"row": "last", "f:late": "y", "g:late": "z"})
    (fs.default / "t/@import.jsonl").write_text("".join(json.dumps(it) + "\n" for it in records))
    for _ in ["in memory", "in files"]:
        for selected, header, last in [("f:first,f:late", "row,f:first,f:late", "last,,y"),
                                       ("f:first,f:first,f:none,g", "row,f:first,g:late", "last,,z"),
                                       ("g:late", "row,g:late", "last,z")]:
            assert fs.lines(f"sed -n '1p;$p' t/@columns={selected}/@rows.csv") == [header, last]
        fs.sh("echo flush > t/@ctl")


def test_a_bad_record_in_any_file_stores_nothing(fs, table, scratch):
    (scratch / "good.csv").write_text("id,a\nx,1\n")
    (scratch / "bad.csv").write_text("id,a\ny,1\nz,1,2\n")
    assert "bad.csv: line 3: the record has 3 fields" in fs.fails(f"cellfs import t {scratch}/{{good,bad}}.csv")
    assert "absent.csv" in fs.fails(f"cellfs import t {scratch}/good.csv {scratch}/absent.csv")
    assert "not a table" in fs.fails(f"cellfs import {scratch} {scratch}/good.csv")
    assert os.listdir(table) == os.listdir(table / "@families") == []


def test_rejects_are_set_aside(fs, table, scratch):
    fs.sh("mkdir t/@families/f; echo fixed > t/@settings/families")
    source, rejects = scratch / "in.jsonl", scratch / "rejects"
    source.write_text('{"row":"a","q":1}\n{"row":"b","typo:q":2}\nnonsense\n{"row":"a","q":3}\n')
    result = fs.run(f"cellfs import t {source} --rejects {rejects}")
    assert (result.returncode, result.stdout) == (2, "imported 1 rows, 2 cells, 1 repeated keys, 2 rejected records\n")
    assert fs.versions("t/a/f/q") == ["3", "1"]
    rejected = [json.loads(line) for line in rejects.read_text().splitlines()]
    assert [(entry["line"], entry["record"]) for entry in rejected] == [(2, '{"row":"b","typo:q":2}'), (3, "nonsense")]
    assert "fixed" in rejected[0]["cause"]
    assert "overwrite" in fs.fails(f"cellfs import t {source} --rejects {source}")
    assert source.stat().st_size > 0


def test_a_dry_run_only_counts(fs, table):
    assert fs.sh(r"printf 'id,a,b\nx,1,2\nx,3,\n' | cellfs import t - --dry-run") == (
        "would import 1 rows, 3 cells, 1 repeated keys, 0 rejected records\n")
    assert os.listdir(table) == os.listdir(table / "@families") == []


def test_keys_families_and_importtsv_columns(fs, table):
    fs.sh(r"printf 'a;b;c\n1;2;3\n' | cellfs import t --key c,a --family f")
    fs.sh(r"""printf '"x\tr\t7\n' | cellfs import t --columns g:q,HBASE_ROW_KEY,HBASE_TS_KEY""")
    assert fs.sh("cat t/3#1/f/b t/r/g/q@7") == '2"x'
    assert "--family" in fs.fails(r"printf 'id,a\nx,1\n' | cellfs import t")


def test_progress_shows_only_on_a_terminal(fs, table):
    command = [CELLFS, "import", table]
    assert subprocess.run(command, input=b"id,a\nx,1\n", capture_output=True, timeout=TIMEOUT, check=True).stderr == b""
    ends = pty.openpty()
    with open(ends[0], "rb", buffering=0) as screen, open(ends[1], "wb") as terminal:
        subprocess.run(command, input=b"id,a\nx,1\n", stderr=terminal, timeout=TIMEOUT, check=True)
        assert b"standard input: 0 MiB" in screen.read(4096)


def test_each_close_by_a_writer_commits_a_batch(fs, table):
    fs.sh("""exec 3> t/@import.csv; /bin/echo row,f:q >&3; /bin/echo a,1 >&3; cat t/a/f/q
             /bin/echo b,2 >&3; ! /bin/echo c >&3""")
    assert fs.values("t") == {"a": "1", "b": "2"}
    assert "line 4" in fs.errors()


def test_a_bad_record_fails_its_write_and_all_later_ones(fs, table):
    descriptor = os.open(table / "@import.csv", os.O_WRONLY)
    os.write(descriptor, b"row,f:q\na,1\n")
    for data in [b"b,1,2\n", b"c,3\n"]:
        with refused(errno.EINVAL):
            os.write(descriptor, data)
    with refused(errno.EINVAL):
        os.close(descriptor)
    assert os.listdir(table) == []


@pytest.mark.parametrize("writer", ["exec cat > t/@import.csv", "exec cellfs import t"])
@pytest.mark.parametrize("victim", ["writer", "daemon"])
def test_a_kill_commits_nothing(mount, writer, victim):
    fs = mount("memory=32M")
    fs.load("t", {"old": "kept"})
    size_before = fs.store_size()
    with subprocess.Popen(["bash", "-c", f'cd "{fs.default}"; PATH="{CELLFS.parent}:$PATH"; {writer}'],
                          stdin=subprocess.PIPE) as process:
        generator = random.Random(3)
        process.stdin.write(b"row,f:q\n")
        process.stdin.writelines(f"{row},{generator.randbytes(200).hex()}\n".encode() for row in range(100_000))
        process.stdin.flush()
        # A cluster's import waits in the mount's temporary files.
        if isinstance(fs.store, Path):
            wait_until(lambda: fs.store_size() > size_before + (4 << 20), "the import spills to disk")
        if victim == "writer":
            process.kill()
        else:
            fs.kill()
    assert process.returncode == -signal.SIGKILL if victim == "writer" else process.returncode != 0
    fs.remount()
    assert fs.values("t") == {"old": "kept"}


def test_a_large_import_survives_a_kill_once_it_has_returned(mount):
    fs = mount("memory=32M")
    fs.sh("mkdir t; { echo row,f:q; seq 300000 | sed 's/.*/&,value of &/' | shuf; } | cellfs import t")
    fs.kill()
    fs.remount()
    assert fs.sh("cat t/@count t/299999/f/q") == "300000\nvalue of 299999"
