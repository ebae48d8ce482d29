"""cellfs backup."""

import pytest

from harness import describe, now, wait_until


@pytest.mark.concurrent
def test_a_backup_under_load_holds_a_prefix_of_the_writes(mount, shell, scratch):
    fs = mount("memory=16M")
    fs.sh("mkdir -p {even,odd}/r/f")
    writer = fs.start(f"""tables=(even odd)
                          for ((i = 0; i < 1000000; i++)); do
                            echo $i > ${{tables[i % 2]}}/r/f/$i
                            if ((i % 150 == 0)); then echo compact > even/@ctl; fi
                            if [ -e {scratch}/stop ]; then break; fi
                          done""")
    for least in [300, 1000]:
        wait_until(lambda: (fs.default / f"even/r/f/{least}").exists(), "the writer makes progress")
        shell.sh("cellfs backup mnt copy && cellfs check copy")
        copy = mount("ro", store=scratch / "copy")
        numbers = sorted(map(int, copy.lines("grep -rh .")))
        assert numbers == list(range(max(len(numbers), least)))
        copy.unmount()
    assert writer.running()
    (scratch / "stop").touch()
    assert writer.finish().returncode == 0


def test_a_backup_holds_history_and_a_second_run_copies_only_new_files(fs, shell, mount, scratch):
    fs.sh("mkdir -p t/r/f; head -c 3M /dev/urandom > t/r/f/large; echo old > t/r/f/q; mkdir t/@snapshots/s")
    past = now()
    assert shell.sh("cellfs backup mnt copy 2>&1") != ""

    def identities():
        return {file.name: (file.stat().st_ino, file.stat().st_ctime_ns) for file in (scratch / "copy").glob("*.pack")}

    first = identities()
    fs.put("t/r/f/q", "new\n")
    shell.sh("cellfs backup mnt copy")
    assert first and first.items() <= identities().items()
    copy = mount(store=scratch / "copy")
    assert describe(copy.default) == describe(fs.default)
    assert copy.sh(f"cat t/@snapshots/s/r/f/q t/@at={past}/r/f/q; echo own > t/r/f/q; cat t/r/f/q") == "old\nold\nown\n"


@pytest.mark.embedded("it offers stores as the destination")
def test_a_backup_never_overwrites_what_is_not_its_own(fs, shell, mount, scratch):
    other = mount()
    other.put("t/r/f/q", "another store")
    other.unmount()
    fs.put("t/r/f/q", "mine")
    shell.sh("mkdir papers; echo notes > papers/notes")
    before = describe(scratch / "papers")
    for destination in ["papers", other.store, fs.store, "mnt/inside"]:
        assert str(destination) in shell.fails(f"cellfs backup mnt {destination}")
    assert "papers" in shell.fails("cellfs backup papers copy")
    assert describe(scratch / "papers") == before
    assert other.mount().values("t") == {"r": "another store"}
    assert fs.values("t") == {"r": "mine"}


def test_a_backup_that_was_written_to_is_never_mixed_with_its_source(fs, shell, mount, scratch):
    fs.put("t/r/f/q", "shared")
    shell.sh("cellfs backup mnt copy")
    copy = mount(store=scratch / "copy")
    fs.remount()
    for store, value in [(copy, "copy's"), (fs, "source")]:
        store.put("t/r/f/q", value)
        store.ctl("t", "flush")
    shell.fails("cellfs backup mnt copy")
    copy.unmount()
    assert "written to" in shell.fails("cellfs backup mnt copy")
    shell.sh("cellfs check copy")
    assert copy.mount().values("t") == {"r": "copy's"}
