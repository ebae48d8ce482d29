"""What another application wrote, through the tree, selections and exports."""

import base64
import errno
import os
import struct

from harness import refused, wait_until
from other_application import filled


def test_binary_keys_empty_qualifiers_versions_and_counters_read_back(mount, table):
    table.put((b"\x00\xff/a", "f", b"\xfe@"), b"\x00\x01\xff")
    table.put("plain/f/", "no name")
    table.put("plain/f/empty", "")
    for ts in [1000, 2000, 3000]:
        table.put("plain/h/q", f"at {ts}", ts)
    table.increment("plain/f/count", 7)
    long_key = "k" * 32000
    table.put((long_key, "f", long_key), "long")

    fs = mount()
    folder = fs.default / table.name
    first, shortened, last = os.listdir(folder)
    assert (first, last) == ("%00%FF%2Fa", "plain")
    assert (folder / first / "f/%FE%40").read_bytes() == b"\x00\x01\xff"
    assert fs.sh(f"cat {table}/{shortened}/f/*") == "long"
    assert os.listdir(folder / "plain") == ["f", "h"]
    assert os.listdir(folder / "plain/f") == ["%", "count", "empty"]
    assert (folder / "plain/f/%").read_text() == "no name"
    assert (folder / "plain/f/empty").read_text() == ""
    assert (folder / "plain/f/count").read_bytes() == struct.pack(">q", 7)
    assert os.listdir(folder / "plain/h/q@") == ["3000", "2000", "1000"]
    assert (folder / "plain/h/q@2000").read_text() == "at 2000"
    assert (folder / "plain/h/q").stat().st_mtime == 3
    assert fs.records(f"{table}/@rows.jsonl")[0]["row"] == {"base64": base64.b64encode(b"\x00\xff/a").decode()}
    for absent in ["nobody", "plain/g", "plain/f/q", "plain/h/q@1500", "../no_such_table", "../../no_such_namespace"]:
        assert not (folder / absent).exists()


def test_rows_larger_than_one_response_are_whole(mount, table):
    table.ask("fill", 3, 3000, 2000)
    fs = mount()
    expected = list(filled(3, 3000, 2000))
    assert fs.records(f"{table}/@rows.jsonl") == expected
    assert fs.records(f"{table}/@reverse/@limit=2/@rows.jsonl") == expected[:0:-1]
    assert os.listdir(fs.default / f"{table}/r000001/f") == [f"q{it:05}" for it in range(3000)]
    assert fs.sh(f"cat {table}/@count; head -1 {table}/@rows.csv | tr , '\\n' | wc -l") == "3\n3001\n"


def test_selections_span_regions(mount, table):
    table.ask("fill", 30, 2, 13)
    table.ask("split", "r000010")
    table.put("r000012/h/q", "old", 1000)
    table.put("r000012/h/q", "new", 5000)
    fs = mount()
    rows = [f"r{it:06}" for it in range(30)]

    def listed(selection):
        return os.listdir(fs.default / table.name / selection)

    assert listed("@reverse") == rows[::-1]
    assert listed("@prefix=r00001") == rows[10:20]
    assert listed("@start=r000008/@limit=4") == rows[8:12]
    assert listed("@stop=r000010/@reverse/@limit=2") == [rows[9], rows[8]]
    assert listed("@start=r000009/@stop=r000011/@reverse") == [rows[10], rows[9]]
    assert listed("@columns=h") == listed("@before=6000") == ["r000012"]
    assert fs.sh(f"cat {table}/@before=5000/@rows.csv {table}/@before=5000/r000012/h/q") == "row,h:q\nr000012,old\nold"
    assert fs.sh(f"cat {table}/@since=5001/@columns=h/@count {table}/@sized/@count") == "0\n30\n"


def test_raw_shows_tombstones_and_what_they_hide(mount, table):
    table.put("r/h/q", "hidden", 10)
    table.delete("r/h/q", 20)
    table.ask("delete_family", "r", "h", 5)
    entries = [(it["column"], it["ts"], it["type"], it.get("value")) for it in mount().records(f"{table}/@raw.jsonl")]
    assert entries == [("h:", 5, "DeleteFamily", None), ("h:q", 20, "DeleteColumn", None), ("h:q", 10, "Put", "hidden")]


def test_a_timestamp_too_late_to_hold_is_never_given_wrong(mount, table):
    table.put("r/f/q", "value", 2**63 - 2)
    fs = mount()
    assert fs.sh(f"cat {table}/r/f/q {table}/@rows.tsv") == "valuerow\tf:q\nr\tvalue\n"
    fs.fails(f"cat {table}/@cells.jsonl", errno.ERANGE)


def test_schema_regions_and_meta(hbase, mount, new_table):
    table = new_table("f", "g,VERSIONS=7,MIN_VERSIONS=2,TTL=3600")
    table.put("a/f/q", "x")
    table.ask("flush")
    fs = mount()
    assert fs.lines(f"cd {table}/@families; ls; cat f/versions f/ttl g/versions g/min_versions g/ttl") == [
        "f", "g", "1", "forever", "7", "2", "1h"]
    assert fs.sh(f"cat {table}/@settings/families") == "fixed\n"
    start, end, server, files, _ = fs.lines(f"cat {table}/@regions")[1].split("\t")
    assert (start, end, files) == ("", "", "1") and server.split(":")[1] in map(hbase.port, hbase.SERVERS)
    assert fs.sh(f"cat ../hbase/meta/{table},,*/info/server") == server
    assert table.name in os.listdir(fs.default)


def test_lookups_do_not_scan_and_long_scans_spare_the_cache_and_stop(mount, table):
    rows = 40_000
    table.ask("fill", rows, 1, 1000)
    table.ask("flush")
    fs = mount("max_list=500")

    def rows_read_by(script):
        before = int(table.ask("rows_read"))
        fs.sh(script)
        return int(table.ask("rows_read")) - before

    assert rows_read_by(f"cat {table}/r030000/f/q00000; ls -l {table}/r000007/*; ! stat {table}/r030000x") < 30
    assert rows_read_by(f"! ls {table}") < 3000
    assert "@prefix=" in fs.errors()
    with refused(errno.EFBIG):
        os.listdir(fs.default / table.name)
    assert len(os.listdir(fs.default / f"{table}/@prefix=r001")) == 1000

    table.ask("evict")
    assert rows_read_by(f"cat {table}/@rows.jsonl {table}/@count > /dev/null") >= 2 * rows
    assert int(table.ask("evict")) < 10
    fs.sh(f"cat {table}/@limit=1000/@rows.jsonl > /dev/null")
    assert int(table.ask("evict")) >= 10

    closed = fs.stat("cellfs_hbase_calls_total", method="Scan")
    with (fs.default / f"{table}/@rows.jsonl").open() as export:
        export.readline()
        assert int(table.ask("open_files")) > 0
        opened = fs.stat("cellfs_hbase_calls_total", method="Scan")
    wait_until(lambda: fs.stat("cellfs_hbase_calls_total", method="Scan") > opened, "the scanner is closed")
    wait_until(lambda: table.ask("open_files") == "0", "the server lets go of its files")
    assert fs.stat("cellfs_hbase_calls_total", method="Scan") - closed < 6


def test_a_table_that_is_disabled_or_dropped_says_so(mount, table):
    table.put("r/f/q", "x")
    fs = mount()
    assert fs.sh(f"cat {table}/r/f/q") == "x"
    table.ask("disable")
    fs.fails(f"cat {table}/r/f/q", errno.EBUSY)
    assert "is disabled" in fs.errors()
    table.ask("drop")
    fs.fails(f"cat {table}/r/f/q", errno.ENOENT)
