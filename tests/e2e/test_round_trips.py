"""Real trees go in and come out whole."""

import os
import random
from pathlib import Path

import pytest

from harness import describe, wait_until

COPIES = {
    "cp": "cp -a {source}/t {destination}/",
    "tar": "tar -C {source} --format=posix -c t | tar -C {destination} -xp",
    "rsync": "rsync -a {source}/t {destination}/",
}


@pytest.fixture
def original(scratch):
    """A local table with unusual modes, owners and times, and with empty directories."""
    generator = random.Random(1)
    folder = scratch / "original"
    for row in ["alice@example.com", "a b", "100%", "赵", ".hidden", *map(str, range(25))]:
        for family in generator.sample(["f", "g"], generator.randint(0, 2)):
            (folder / "t" / row / family).mkdir(parents=True)
            for name in generator.sample(["p", "q", ".r"], generator.randint(0, 3)):
                size = generator.choice([0, 10, 5000, 300_000])
                (folder / "t" / row / family / name).write_bytes(generator.randbytes(size))
    for path in sorted(folder.rglob("*")):
        os.chown(path, generator.choice([0, 1]), generator.choice([0, 2]))
        path.chmod(generator.choice([0o755, 0o700, 0o2775, 0o555] if path.is_dir() else [0o644, 0o400, 0o4755]))
        os.utime(path, ns=(0, generator.randrange(10**18)))
    return folder


@pytest.mark.parametrize("tool", COPIES)
def test_a_table_is_copied_in_and_out_with_its_attributes(fs, shell, scratch, original, tool):
    shell.sh(COPIES[tool].format(source="original", destination="mnt/default"))
    fs.remount()
    assert describe(fs.default) == describe(original)
    assert shell.sh("rsync -ai original/t mnt/default/") == ""
    assert shell.lines("find mnt/default -type f -printf '%p@\\0' | xargs -0 -n 1 ls | wc -l; "
                       "find original -type f | wc -l") == [str(sum(p.is_file() for p in original.rglob("*")))] * 2
    shell.sh("mkdir copy; " + COPIES[tool].format(source="mnt/default", destination="copy"))
    assert describe(scratch / "copy") == describe(original)


@pytest.mark.heavy
def test_unicode_data_survives_splits_and_a_kill(mount, shell, scratch):
    for line in Path("/usr/share/unicode/UnicodeData.txt").read_text().splitlines():
        code_point, name, category, *_ = line.split(";")
        family = scratch / "unicode" / code_point / "info"
        family.mkdir(parents=True)
        (family / "name").write_text(name + "\n")
        (family / "category").write_text(category + "\n")
    fs = mount("memory=16M")
    fs.sh(f"mkdir unicode && echo 128K > unicode/@settings/region_size && cp -r {scratch}/unicode .")
    wait_until(lambda: len(fs.regions("unicode")) >= 4, "the table splits several times")
    fs.kill()
    fs.mount()
    assert shell.sh("diff -r unicode mnt/default/unicode") == ""
    assert fs.sh("cat unicode/00E9/info/name") == "LATIN SMALL LETTER E WITH ACUTE\n"
