"""The kernel keeps what it has read for long, and never shows it once it is stale."""

import os

import pytest

MUTATE = """echo '{{"row":"{}",{}}}' > t/@mutate"""
# Each change bypasses the paths of the cells. Rows a and b start as "old a" and "old b", after an earlier "first".
CHANGES = {
    "import": ("printf 'row,f:q\\na,a longer value\\nc,new\\n' | cat > t/@import.csv",
               {"a": "a longer value", "b": "old b", "c": "new"}),
    "put of the same size": (MUTATE.format("a", '"put":{"f:q":"new a"}'), {"a": "new a", "b": "old b"}),
    "put of a row": (MUTATE.format("c", '"put":{"f:q":"new"}'), {"a": "old a", "b": "old b", "c": "new"}),
    "append": (MUTATE.format("a", '"append":{"f:q":"+"}'), {"a": "old a+", "b": "old b"}),
    "delete": (MUTATE.format("a", '"delete":["f"]'), {"b": "old b"}),
    "put at a timestamp": ("printf later > t/a/f/q@/9000000000000000", {"a": "later", "b": "old b"}),
    "removal of a version": ("rm t/a/f/q@$(ls t/a/f/q@ | tail -1)", {"a": "first", "b": "old b"}),
    "shorter ttl": ("echo 1us > t/@families/f/ttl", {}),
    "truncate": ("echo truncate > t/@ctl", {}),
    "drop-family": ("echo drop-family f > t/@ctl", {}),
    "drop": ("echo drop > t/@ctl; mkdir t", {}),
    "restore": ('echo "restore $EARLY" > t/@ctl', {"a": "first", "c": "first"}),
}


def look(table):
    """Finds the cells by name, and checks that listings and sizes agree."""
    cells = {row: table / row / "f/q" for row in "abc"}
    found = {row: cell.read_text() for row, cell in cells.items() if cell.exists()}
    assert {row: cells[row].stat().st_size for row in found} == {row: len(value) for row, value in found.items()}
    listed = [os.path.join(folder, name) for folder, _, names in os.walk(table) for name in names]
    assert listed == [str(cells[row]) for row in found]
    return found


@pytest.mark.parametrize("view", ["t", "t/@start=a"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_change_that_bypasses_the_path_shows_at_once(fs, change, view):
    fs.load("t", {"a": "first", "c": "first"})
    early = fs.sh("date +%s%6N; rm -r t/c").strip()
    fs.load("t", {"a": "old a", "b": "old b"})
    assert look(fs.default / view) == {"a": "old a", "b": "old b"}
    script, expected = CHANGES[change]
    fs.sh(f"EARLY={early}; {script}")
    assert look(fs.default / view) == expected


def test_an_open_reader_sees_a_change_that_bypassed_it(fs):
    with fs.put("t/a/f/q", "old").open("rb", buffering=0) as reader:
        assert reader.read() == b"old"
        fs.load("t", {"a": "new, and longer"})
        assert os.pread(reader.fileno(), 100, 0) == b"new, and longer"


def test_hidden_names_follow_writes_through_the_path(fs):
    fs.sh("mkdir -p t/r/f; echo 1 > t/r/f/q@/1")
    read = "cat t/@count t/@limit=1/r/f/q t/@sized/@rows.tsv; ls t/r/f/q@ | wc -l; test -e t/r/f/q@1 && echo kept || :"
    before = fs.sh(read)
    fs.sh("for i in 2 3 44; do echo $i > t/r/f/q; done; mkdir -p t/s/f; echo 5 > t/s/f/q")
    cached = fs.sh(read)
    fs.remount()
    assert before != cached == fs.sh(read)


@pytest.mark.embedded("an open must see the closes of other mounts")
def test_a_second_reading_asks_the_daemon_for_no_names_or_bytes(fs):
    fs.load("t", {f"{row:03}": "value" for row in range(200)})
    read = "cat $(seq -f t/%03g/f/q 0 199)"

    def requests():
        return sum(fs.stat("cellfs_requests_total", op=op) for op in ["lookup", "getattr", "read"])

    fs.sh(read)
    before = requests()
    assert fs.sh(read) == "value" * 200
    assert before > 200 and requests() - before < 50
