"""What a new user does first."""

import errno
import json
import os

from harness import REPOSITORY, now


def test_a_first_look(shell, scratch):
    assert "@help" in shell.sh("cellfs mount data mnt 2>&1")
    shell.cwd = scratch / "mnt/default"
    started = now()
    shell.sh("""mkdir -p users/alice/info
                echo Paris > users/alice/info/city
                echo Tokyo > users/alice/info/city""")
    older, newer = map(int, shell.lines("ls users/alice/info/city@"))
    assert started <= older < newer <= now()
    assert shell.sh(f"cat users/alice/info/city@{older} users/alice/info/city") == "Paris\nTokyo\n"

    shell.sh("rm users/alice/info/city")
    shell.fails("cat users/alice/info/city", errno.ENOENT)
    stored = [json.loads(line) for line in shell.lines("cat users/@raw.jsonl")]
    assert {(entry["row"], entry["column"]) for entry in stored} == {("alice", "info:city")}
    assert sorted(entry["type"] for entry in stored) == ["DeleteColumn", "Put", "Put"]
    assert {e["ts"]: e["value"] for e in stored if e["type"] == "Put"} == {older: "Paris\n", newer: "Tokyo\n"}

    shell.cwd = scratch
    shell.sh("cellfs unmount mnt && cellfs check data")
    assert not os.path.ismount(scratch / "mnt")


def test_the_tour_of_the_quick_start_runs_twice(fs):
    for _ in range(2):
        shown = fs.sh(f"'{REPOSITORY}/mount-scripts/tour.sh' '{fs.root}'")
        assert "tour/alice/info/city:Paris" in shown
        assert shown.endswith("$ cat tour/alice/info/city\nTokyo\n")


def test_the_tour_of_the_readme(shell, scratch):
    tour = (REPOSITORY / "README.md").read_text().split("```sh\n")[1].split("```")[0]
    shown = shell.lines(f"export HOME='{scratch}'\n{tour}")
    assert shown[-2:] == ['{"row":"bob","info:city":"Oslo"}', "Tokyo"]
    assert not os.path.ismount(scratch / "mnt")
