"""Many processes at once."""

import pytest

from harness import together

pytestmark = pytest.mark.concurrent


@pytest.mark.parametrize("script", [
    'for i in $(seq 100); do echo "$me $i $pad" >> t/r/f/log; done',
    'for i in $(seq 100); do echo "$me $i $pad"; done >> t/r/f/log',
], ids=["an open a line", "one open each"])
def test_appends_are_neither_lost_nor_torn(fs, script):
    pad = "x" * 90
    fs.sh("mkdir -p t/r/f")
    together([fs], 16, f"pad={pad}; {script}")
    fs.kill()
    lines = fs.mount().lines("cat t/r/f/log")
    by_writer = sorted(lines, key=lambda line: int(line.split()[0]))
    assert by_writer == [f"{writer} {number} {pad}" for writer in range(16) for number in range(1, 101)]


def test_of_sixteen_exclusive_creators_one_wins(fs):
    fs.sh("mkdir -p t/r/f")
    wins = together([fs], 16, """set -o noclobber
                               for name in $(seq 100); do if echo $me > t/r/f/$name; then echo $name; fi; done""")
    winners = sorted((int(name), f"{me}\n") for me, names in enumerate(wins) for name in names.split())
    assert winners == [(name, (fs.default / f"t/r/f/{name}").read_text()) for name in range(1, 101)]


def test_a_reader_always_finds_a_whole_file_while_it_is_replaced(fs):
    fs.put("t/r/f/q", "0 0\n")
    outputs = together([fs], 4, """for i in $(seq 150); do
                                   if ((me < 2)); then echo "$i $i" > t/r/f/tmp$me; mv t/r/f/tmp$me t/r/f/q
                                   else read -r a b < t/r/f/q; echo $((a - b)); fi
                                 done""")
    assert "".join(outputs) == "0\n" * 300


def test_flushes_splits_and_merges_change_no_answer_under_load(mount):
    fs = mount("memory=16M")
    fs.load("t", {f"{row:03}": "0\n" for row in range(400)}, spread=False)
    together([fs], 6, """case $me in
        [0-3]) for round in 1 2 3; do for row in $(seq -w $me 4 399); do
                 read -r old < t/$row/f/q; echo $((old + 1)) > t/$row/f/q
               done; done;;
        4) for row in 100 200 300 150; do
             for command in flush "split $row" compact "merge $row" "split $row"; do echo $command > t/@ctl; done
           done;;
        5) for i in $(seq 20); do test "$(ls t | wc -l) $(cat t/@count)" = '400 400'; done;;
        esac""")
    fs.remount()
    assert fs.values("t") == {f"{row:03}": "3\n" for row in range(400)}
    assert len(fs.regions("t")) == 5


@pytest.mark.one_server
def test_trees_are_made_renamed_and_removed_side_by_side(fs):
    fs.sh("mkdir shared")
    together([fs], 6, """for i in $(seq 15); do
                         mkdir -p own$me/r/f && echo $i > own$me/r/f/q
                         mv own$me/r shared/$me-$i && rmdir own$me
                         if ((i % 3)); then rm -r shared/$me-$i; fi
                         ls shared > /dev/null
                       done""")
    fs.remount()
    assert fs.values("shared") == {f"{me}-{i}": f"{i}\n" for me in range(6) for i in range(3, 16, 3)}
    assert fs.lines("ls") == ["shared"]
