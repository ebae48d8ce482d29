"""Two mounts of one cluster."""

import json
import os

import pytest

from harness import describe, together

pytestmark = pytest.mark.concurrent


@pytest.fixture
def pair(cluster, mount):
    one, other = mount(store=cluster), mount(store=cluster)
    one.spread("t", ["h", "p"])
    return one, other


def test_an_open_sees_every_earlier_close_on_the_other_mount(pair):
    values = [b"first", b"other", b"", b"large " * 40_000, b"LARGE " * 40_000, b"short"]
    for row in "ajz":
        for turn, value in enumerate(values * 3):
            writer, reader = pair if turn % 5 else reversed(pair)
            writer.put(f"t/{row}/f/q", value)
            assert (reader.default / f"t/{row}/f/q").read_bytes() == value


def test_names_come_and_go_on_the_other_mount_at_once(pair):
    one, other = pair
    for cell in ["t/a/f/q", "t/a/f/q", "t/z/new/q", "u/r/f/q", "../n/u/r/f/q"]:
        seen = other.default / cell
        with pytest.raises(FileNotFoundError):
            seen.read_text()
        written = one.put(cell, cell)
        assert seen.read_text() == cell and os.listdir(seen.parent) == ["q"]
        written.unlink()
        assert os.listdir(seen.parent) == []
    one.sh("echo kept > u/r/f/q; mv u v; mkdir u; echo 7 > v/@families/f/versions")
    assert other.lines("ls u; cat v/r/f/q v/@families/f/versions") == ["kept", "7"]


def test_the_other_mount_sees_no_write_that_is_under_way(pair):
    one, other = pair
    with one.put("t/a/f/q", "old").open("wb", buffering=0) as file:
        file.write(b"new" * 100_000)
        assert (other.default / "t/a/f/q").read_text() == "old"
    assert (other.default / "t/a/f/q").read_text() == "new" * 100_000


def test_of_exclusive_creators_on_both_mounts_one_wins(pair):
    pair[0].sh("mkdir -p t/j/f")
    wins = together(pair, 6, """set -o noclobber
                               for name in $(seq 100); do if echo $me > t/j/f/$name; then echo $name; fi; done""")
    winners = sorted((int(name), f"{me}\n") for me, names in enumerate(wins) for name in names.split())
    assert winners == [(name, (pair[1].default / f"t/j/f/{name}").read_text()) for name in range(1, 101)]


def test_of_those_who_make_one_directory_one_wins(pair):
    wins = together(pair, 4, "for name in {,t/}{a..z}x; do if mkdir $name 2> /dev/null; then echo $name; fi; done")
    made = "".join(wins).split()
    assert len(made) == len(set(made)) == 52


@pytest.mark.parametrize("script", [
    'for i in $(seq 100); do echo "$me $i" >> t/j/f/log; done',
    'for i in $(seq 100); do echo "$me $i"; done >> t/j/f/log',
], ids=["an open a line", "one open each"])
def test_appends_from_both_mounts_are_neither_lost_nor_torn(pair, script):
    pair[0].sh("mkdir -p t/j/f")
    together(pair, 6, script)
    for fs in pair:
        by_writer = sorted(fs.lines("cat t/j/f/log"), key=lambda line: int(line.split()[0]))
        assert by_writer == [f"{writer} {number}" for writer in range(6) for number in range(1, 101)]


def test_a_counter_gives_each_number_once(pair):
    pair[0].sh("mkdir t/@families/f")
    outputs = together(pair, 6, """exec 3<> t/@mutate
        for i in $(seq 100); do echo '{"row":"z","add":{"f:n":1}}' >&3; read -r result <&3; echo "$result"; done""")
    assert sorted(json.loads(line)["values"]["f:n"] for line in "".join(outputs).splitlines()) == list(range(1, 601))
    assert [int(fs.sh("cat t/z/f/n")) for fs in pair] == [600, 600]


def test_the_past_and_snapshots_span_servers_and_mounts(pair):
    one, other = pair
    past = one.sh("""for row in a j z; do mkdir -p t/$row/f; echo $row > t/$row/f/q; done
                     mkdir t/@snapshots/s; date +%s%6N""").strip()
    then = describe(one.default / "t")
    other.sh("rm -r t/a t/z; echo changed > t/j/f/q")
    for row, server in zip("jza", one.cluster.servers):
        one.cluster.move("t", row, server)
    assert describe(other.default / f"t/@at={past}") == describe(other.default / "t/@snapshots/s") == then
    other.ctl("t", "restore s")
    assert one.values("t") == {row: f"{row}\n" for row in "ajz"}
