"""@families, @settings, @ctl, @regions, @stats and hbase/meta."""

import errno
import random
import re
import resource

import pytest

from harness import wait_until

DEFAULTS = {"@families/f/versions": "3", "@families/f/min_versions": "0", "@families/f/ttl": "forever",
            "@families/f/compression": "zstd", "@settings/families": "open", "@settings/region_size": "256M",
            "@settings/rewind": "24h"}
ROWS = {f"{number:04}": random.Random(number).randbytes(100).hex() for number in range(2000)}


def settings(fs):
    return dict(zip(DEFAULTS, fs.lines("cd t; cat " + " ".join(DEFAULTS))))


@pytest.fixture
def loaded(fs):
    fs.load("t", ROWS, spread=False)
    return fs


def test_settings_have_defaults_and_keep_changes(fs):
    fs.sh("mkdir -p t/@families/f")
    assert settings(fs) == DEFAULTS
    assert sorted(fs.lines("cd t; ls -d @families/f/* @settings/*")) == sorted(DEFAULTS)
    changed = dict(zip(DEFAULTS, ["10", "2", "7d", "none", "fixed", "64K", "90s"]))
    fs.sh("; ".join(f"echo {value} > t/{name}" for name, value in changed.items()))
    assert settings(fs) == changed
    fs.kill()
    assert settings(fs.mount()) == changed


def test_a_bad_setting_fails_its_write_and_changes_nothing(fs):
    fs.sh("mkdir -p t/@families/f")
    bad = [["0", "-1", "three", "99999999999"], ["4", "x"], ["soon", "-5s", "1.5.h"], ["gzip"], ["closed"],
           ["0", "12Q", "9" * 30], ["always", "9" * 30 + "d"]]
    for name, values in zip(DEFAULTS, bad):
        for value in values:
            fs.fails(f"echo {value} > t/{name}", errno.EINVAL)
        assert name in fs.errors()
    for command in ["echo 1 > t/@settings/colour", "rm t/@settings/rewind", "mv t/@families/f/{ttl,versions}"]:
        fs.fails(command)
    assert settings(fs) == DEFAULTS


def test_a_lower_version_limit_holds_at_once_and_a_higher_revives_nothing(fs):
    fs.sh("mkdir -p t/r/f; for i in 1 2 3 4 5; do printf $i > t/r/f/q; done; echo 9 > t/@families/f/versions")
    assert fs.versions("t/r/f/q") == ["5", "4", "3"]
    fs.sh("echo 1 > t/@families/f/versions")
    assert fs.versions("t/r/f/q") == ["5"]
    fs.sh("echo 9 > t/@families/f/versions; printf 6 > t/r/f/q")
    fs.remount()
    assert fs.versions("t/r/f/q") == ["6", "5"]


def test_compression_changes_on_a_live_table(fs):
    rows = {str(row): "compressible " * 200 for row in range(500)}
    fs.sh("mkdir -p t/@families/f; echo none > t/@families/f/compression")
    fs.load("t", rows)
    fs.ctl("t", "flush")
    plain = fs.stat("cellfs_store_bytes", table="t")
    fs.sh("echo zstd > t/@families/f/compression; echo compact > t/@ctl")
    assert fs.stat("cellfs_store_bytes", table="t") < plain / 10
    assert fs.values("t") == rows


def test_split_and_merge_move_only_the_boundaries(loaded):
    fs = loaded
    header, region = (line.split("\t") for line in fs.lines("cat t/@regions"))
    assert len(header) == len(region) == 5
    fs.ctl("t", "split 0500", "split 1500")
    assert fs.regions("t") == [("", "0500"), ("0500", "1500"), ("1500", "")]
    assert fs.sh("ls ../hbase/meta | wc -l; cat ../hbase/meta/@count") == "3\n3\n"
    assert "1500" in fs.sh("cat ../hbase/meta/@rows.jsonl")
    fs.ctl("t", "merge 0500")
    fs.kill()
    assert fs.mount().regions("t") == [("", "1500"), ("1500", "")]
    fs.ctl("t", "merge 1500", "split")
    assert 500 < int(fs.regions("t")[1][0]) < 1500
    assert fs.values("t") == ROWS


def test_regions_split_on_their_own(loaded):
    fs = loaded
    fs.sh("echo 16K > t/@settings/region_size")
    fs.put("t/0000/f/q", ROWS["0000"])
    fs.ctl("t", "flush")
    wait_until(lambda: len(fs.regions("t")) >= 8, "the table splits")
    regions = fs.regions("t")
    assert [start for start, _ in regions] + [""] == [""] + [end for _, end in regions]
    assert fs.values("t") == ROWS


def test_compact_without_a_rewind_window_drops_what_is_dead(fs):
    fs.sh("""mkdir -p t/r/f && echo 0 > t/@settings/rewind && cd t
             for i in 1 2 3 4 5; do printf $i > r/f/q; echo flush > @ctl; done
             echo x > r/f/gone && rm r/f/gone && echo compact > @ctl""")
    assert [(entry["type"], entry["value"]) for entry in fs.records("t/@raw.jsonl")] == [("Put", v) for v in "543"]


def test_drop_family_truncate_and_drop(loaded):
    fs = loaded
    fs.put("t/0001/g/q", "other")
    fs.ctl("t", "drop-family f")
    assert fs.lines("ls t/@families; mkdir t/@families/f; grep -r . t") == ["g", "t/0001/g/q:other"]
    fs.ctl("t", "truncate")
    fs.kill()
    assert fs.mount().lines("ls t; ls t/@families") == ["f", "g"]
    fs.put("t/r/f/q", "x")
    fs.ctl("t", "drop")
    assert fs.sh("ls; ls ../hbase/meta; mkdir t; ls t; ls t/@families") == ""


def test_a_bad_command_is_refused_with_its_cause(loaded):
    fs = loaded
    for command in ["explode", "drop now", "truncate 0001", "merge", "drop-family", "restore"]:
        fs.fails(f"echo {command} > t/@ctl", errno.EINVAL)
    for command in ["merge 0500", "drop-family absent", "restore absent"]:
        fs.fails(f"echo {command} > t/@ctl")
    assert "explode" in fs.errors() and "absent" in fs.errors()
    fs.fails("echo truncate > ../hbase/meta/@ctl")
    assert fs.values("t") == ROWS


def test_stats_are_prometheus_text_and_count_requests(loaded):
    fs = loaded
    before = fs.stat("cellfs_requests_total", op="mkdir")
    fs.sh("mkdir t/{a,b,c} && echo flush > t/@ctl")
    assert fs.stat("cellfs_requests_total", op="mkdir") == before + 3
    assert fs.stat("cellfs_store_bytes", namespace="default", table="t") > 200_000

    fs.sh("""mkdir -p 'quo"te\\'/r/f""")
    text = fs.sh("cat ../@stats")
    types = dict(re.findall(r"^# TYPE (\w+) (counter|gauge|histogram)$", text, re.MULTILINE))
    assert "histogram" in types.values()
    for line in text.splitlines():
        sample = re.fullmatch(r'(\w+)(\{(\w+="([^"\\]|\\.)*",?)+\})? [-+.e\d]+', line)
        assert line.startswith("#") or {sample[1], re.sub("_(bucket|sum|count)$", "", sample[1])} & set(types), line


@pytest.mark.embedded("a mount of a cluster has no log, and finds no orphans")
def test_old_logs_and_orphaned_files_are_removed(fs):
    fs.sh("mkdir -p t/@families/f; echo none > t/@families/f/compression")
    fs.put("t/r/f/q", "in the log")
    fs.ctl("t", "flush")
    [stored] = fs.files_holding(b"in the log", "*.cells")
    fs.remount()
    wait_until(lambda: not fs.files_holding(b"in the log", "*.log"), "the flushed log is deleted")
    content = stored.read_bytes()
    fs.put("t/r/f/q", "newer")
    fs.ctl("t", "compact")
    fs.unmount()
    stored.write_bytes(content)
    fs.mount()
    wait_until(lambda: not stored.exists(), "the orphaned file is deleted")
    assert fs.versions("t/r/f/q") == ["newer", "in the log"]


@pytest.mark.heavy
def test_a_thousand_tables_stay_within_memory_and_open_files(mount):
    fs = mount("memory=64M")
    resource.prlimit(fs.daemon.pid, resource.RLIMIT_NOFILE, (1024, 1024))
    fs.sh("""mkdir -p {1..1000}/r/{f,g}
             for t in {1..1000}; do echo $t > $t/r/f/q; echo $t > $t/r/g/q; echo flush > $t/@ctl; done""")
    assert fs.lines("cat {1..1000}/@rows.tsv | wc -l") == ["2000"]
    assert fs.process_figure("status", "VmHWM") < 64 << 10
    fs.remount()
    resource.prlimit(fs.daemon.pid, resource.RLIMIT_NOFILE, (1024, 1024))
    assert fs.lines("cat {1..1000}/r/{f,g}/q | uniq") == [str(table) for table in range(1, 1001)]
