"""Time to live."""

import errno
import os
import random
import time

import pytest

from harness import now, wait_until

HOUR = 3600 * 10**6


def sleep_past(timestamp):
    """The kernel rounds the life of what it caches up to its own ticks."""
    time.sleep(max(0, timestamp - now()) / 1e6 + 0.25)


def test_expired_cells_leave_with_their_directories_cached_or_not(fs):
    fs.sh("mkdir -p t/@families/f t/lasting/g && echo stays > t/lasting/g/q && echo 3s > t/@families/f/ttl")
    fs.load("t", {"cold": "x", "imported": "x"})
    fs.sh("for row in lasting made; do mkdir -p t/$row/f && echo x > t/$row/f/q; done")
    written = now()
    assert fs.sh("cat t/{imported,lasting,made}/f/q; ls t t/lasting t/made/f/q@ > /dev/null") == "xx\nx\n"
    sleep_past(written + 3 * 10**6)
    for path in ["t/made/f/q", "t/made/f", "t/made", "t/imported/f/q", "t/imported", "t/cold", "t/lasting/f"]:
        fs.fails(f"stat {path}", errno.ENOENT)
    assert fs.lines("find t; cat t/@count") == ["t", "t/lasting", "t/lasting/g", "t/lasting/g/q", "1"]
    fs.put("t/made/f/q", "again")
    assert fs.versions("t/made/f/q") == ["again"]


def test_a_version_with_its_own_ttl_uncovers_no_older_one(fs):
    cell = fs.put("t/r/f/q", "older")
    fs.put("t/r/f/other", "stays")
    fs.put("t/@mutate", '{"row":"r","put":{"f:q":"brief"},"ttl":"2s"}\n')
    written = now()
    assert cell.read_text() == "brief"
    sleep_past(written + 2 * 10**6)
    assert not cell.exists()
    fs.ctl("t", "compact")
    fs.remount()
    assert os.listdir(cell.parent) == ["other"]


def test_min_versions_outlive_the_ttl(fs):
    fs.sh("""mkdir -p t/r/f && cd t/@families/f && echo 1000 > versions && echo 2 > min_versions && echo 1h > ttl
             for ts in 1 2 3 4; do printf $ts > ../../r/f/q@/$ts; done""")
    assert fs.versions("t/r/f/q") == ["4", "3"]
    fs.ctl("t", "compact")
    assert fs.versions("t/r/f/q") == ["4", "3"]


def test_a_longer_ttl_revives_nothing(fs):
    fs.put("t/r/f/fresh", "x")
    fs.put(f"t/r/f/stale@/{now() - 2 * HOUR}", "x")
    fs.sh("echo 1h > t/@families/f/ttl; echo forever > t/@families/f/ttl")
    assert fs.lines("ls t/r/f") == ["fresh"]
    fs.remount()
    assert fs.lines("ls t/r/f") == ["fresh"]


@pytest.mark.unused_store
def test_the_space_of_expired_cells_comes_back_without_a_command(fs):
    generator = random.Random(1)
    fs.sh("mkdir -p t/@families/f && echo 0 > t/@settings/rewind && echo 8s > t/@families/f/ttl")
    fs.load("t", {str(row): generator.randbytes(2000).hex() for row in range(1000)})
    fs.put("t/large/f/q", generator.randbytes(2_000_000))
    fs.ctl("t", "flush")

    def stored():
        return fs.store_size("*.cells") + fs.store_size("*.pack")

    assert stored() > 2_000_000
    wait_until(lambda: stored() < 100_000, "the files of expired cells are deleted")
