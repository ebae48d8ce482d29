"""Reads and writes while regions move and split, and servers die."""

import json
import os
import time

import pytest
from harness import wait_until
from other_application import filled


class SlowReader:
    """Reads an export a part at a time, and compares it."""

    def __init__(self, path, expected):
        self._file = path.open()
        self._expected = iter(expected)

    def read(self, rows):
        for _ in range(rows):
            assert json.loads(self._file.readline()) == next(self._expected)

    def finish(self):
        with self._file:
            assert [json.loads(line) for line in self._file] == list(self._expected)


def server_of(fs, hbase, table, region):
    port = fs.lines(f"cat {table}/@regions")[1:][region].split("\t")[2].split(":")[1]
    return next(name for name in hbase.SERVERS if hbase.port(name) == port)


def other_than(hbase, server):
    return next(name for name in hbase.SERVERS if name != server)


def test_exports_and_writes_go_on_through_a_split_a_move_and_a_death(fs, hbase, table):
    rows = list(filled(12_000, 5, 1000))
    table.ask("fill", 12_000, 5, 1000)
    readers = [SlowReader(fs.default / f"{table}/@stop=s/@rows.jsonl", rows),
               SlowReader(fs.default / f"{table}/@stop=s/@reverse/@rows.jsonl", rows[::-1])]
    writer = fs.start(f"""cd {table}; mkdir -p w/f; i=0; while [ ! -e {fs.root}.stop ]; do
        i=$((i + 1)); echo $i > w/f/$i; echo '{{"row":"w","add64":{{"h:n":1}}}}' > @mutate; sleep 0.02; done; echo $i""")

    def read_on():
        for reader in readers:
            reader.read(2000)

    read_on()
    table.ask("split", "r006000")
    read_on()
    victim = other_than(hbase, server_of(fs, hbase, table, 0))
    for row in ["r000000", "r006000"]:
        table.ask("move", row, hbase.port(victim))
    read_on()
    hbase.stop(victim)
    try:
        for reader in readers:
            reader.finish()
        fs.sh(f"touch {fs.root}.stop")
        assert (result := writer.finish()).returncode == 0, result.stderr + fs.errors()
    finally:
        hbase.start(victim)
    count = int(result.stdout)
    assert table.increment("w/h/n", 0) == count
    [written] = fs.records(f"{table}/@prefix=w/@columns=f/@rows.jsonl")
    assert written == {"row": "w"} | {f"f:{it}": f"{it}\n" for it in range(1, count + 1)}


@pytest.mark.parametrize("rows, columns", [(5000, 5), (2, 12_000)], ids=["between-rows", "within-a-row"])
def test_a_reader_may_pause_past_the_lease(fs, hbase, table, rows, columns):
    table.ask("fill", rows, columns, 1000)
    table.ask("flush")
    with (fs.default / f"{table}/@rows.jsonl").open() as export:
        start = export.read(100_000)
        assert int(table.ask("open_files")) > 0
        time.sleep(hbase.SCANNER_LEASE)
        wait_until(lambda: table.ask("open_files") == "0", "the lease ends")
        assert [json.loads(line) for line in (start + export.read()).splitlines()] == list(filled(rows, columns, 1000))


def test_the_mount_follows_a_change_of_master_and_of_metas_server(mount, hbase, application, table, new_name):
    table.put("r/f/q", "x")
    fs = mount("rw,timeout=120s", store=f"hbase://{hbase.address('hbase-master1')}")
    assert table.name in os.listdir(fs.default)
    hbase.stop("hbase-master1")
    try:
        assert fs.sh(f"cd {table}; ls r; printf y > r/f/q; cat r/f/q @count") == "f\ny1\n"
    finally:
        hbase.start("hbase-master2")
    name = new_name()
    fs.sh(f"mkdir -p {name}/r/f; echo z > {name}/r/f/q; echo split r > {name}/@ctl")
    assert name in os.listdir(fs.default)

    holder = server_of(fs, hbase, "../hbase/meta", 0)
    application.ask("move", "hbase:meta", "", hbase.port(other_than(hbase, holder)))
    table.ask("move", "r", hbase.port(other_than(hbase, server_of(fs, hbase, table, 0))))
    assert fs.sh(f"cat {table}/r/f/q {name}/r/f/q") == "yz\n"
