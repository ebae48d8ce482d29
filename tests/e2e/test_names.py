"""Keys as names."""

import base64
import errno
import json
import os
import random
import shlex

import pytest

from harness import refused

PIECES = [b"a", b"/", b"%", b"2F", b"%2F", b"%25", b"@", b"7", b".", b" ", b"\0", b"\n", b"\xff", b"\xe8",
          "赵".encode()]


def key_of(field):
    return base64.b64decode(field["base64"]) if isinstance(field, dict) else field.encode()


@pytest.mark.parametrize("key, name", [
    ("alice@example.com", "alice@example.com"), ("a b", "a b"), ("100%", "100%"), ("a%20b", "a%20b"), ("赵", "赵"),
    (".hidden", ".hidden"), ("a/b", "a%2Fb"), ("a%2Fb", "a%252Fb"), ("1%/", "1%25%2F"), ("@home", "%40home"),
    ("tab\there", "tab%09here"),
])
def test_cellfs_name_spells_a_key_and_goes_back(shell, key, name):
    assert shell.sh(f"cellfs name {shlex.quote(key)}") == name + "\n"
    assert shell.sh(f"cellfs name --decode {shlex.quote(name)}") == key + "\n"


def test_cellfs_name_takes_bytes(shell):
    assert shell.sh(r"cellfs name --hex 6100ff; cellfs name --shell 'a\x00\xFF'") == "a%00%FF\n" * 2
    assert shell.sh("cellfs name --decode --hex a%00%FF").lower() == "6100ff\n"
    assert shell.sh("cellfs name --decode --shell a%00%FF") == "a\\x00\\xFF\n"
    assert "6g" in shell.fails("cellfs name --hex 6g")


def test_any_key_has_one_name_that_opens_it(fs):
    generator = random.Random(1)
    keys = {b"".join(generator.choices(PIECES, k=generator.randint(1, 5))) for _ in range(500)} | {b".", b".."}
    keys |= {piece * size + end for piece in [b"k", b"/"] for size in [84, 85, 254, 255, 32766] for end in [b"1", b"2"]}
    records = [{"row": {"base64": base64.b64encode(key).decode()}, "f:q": key.hex()} for key in keys]
    fs.put("t/@import.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    names = os.listdir(fs.default / "t")
    fs.remount()
    assert [bytes.fromhex((fs.default / "t" / name / "f/q").read_text()) for name in names] == sorted(keys)
    assert max(len(name.encode()) for name in names) <= 255


def test_every_name_that_can_be_created_lists_as_typed(fs):
    generator = random.Random(2)
    pieces = ["a", "%", "2F", "2f", "%25", "%00", "%40", "%2E", "%FF", "%41", "@", "7", ".", " ", "赵"]
    names = {"".join(generator.choices(pieces, k=generator.randint(1, 4))) for _ in range(600)} - {".", ".."}
    family = fs.put("t/r/f/a", "a").parent
    created = {"a"}
    for name in sorted(names - created):
        try:
            with (family / name).open("x") as cell:
                cell.write(name)
            created.add(name)
        except OSError as error:
            # `a@` is the folder of the versions of `a`.
            assert "@" in name and error.errno in (errno.EINVAL, errno.EEXIST), name
    fs.remount()
    assert {name: (family / name).read_text() for name in os.listdir(family)} == {name: name for name in created}


def test_escaped_names_store_their_keys(fs):
    fs.put("t/a%2Fb%FF/f/%", "empty")
    fs.put("t/a%2Fb%FF/f/backup%402024", "kept")
    [record] = fs.records("t/@rows.jsonl")
    assert key_of(record.pop("row")) == b"a/b\xff"
    assert record == {"f:": "empty", "f:backup@2024": "kept"}


@pytest.mark.parametrize("raw, spelling", [(b"a\nb", "a%0Ab"), (b"caf\xe9", "caf%E9")])
def test_raw_bytes_are_refused_with_their_spelling(fs, raw, spelling):
    fs.sh("mkdir -p t/r/f")
    with refused(errno.EILSEQ):
        os.mkdir(bytes(fs.default) + b"/t/" + raw)
    with refused(errno.EILSEQ):
        open(bytes(fs.default) + b"/t/r/f/" + raw, "w")
    assert spelling in fs.errors()
    assert fs.lines("find t") == ["t", "t/r", "t/r/f"]


def test_a_file_named_like_a_version_never_vanishes_into_history(fs):
    cell = fs.put("t/r/f/q", "x")
    fs.fails("cp t/r/f/q t/r/f/backup@2024", errno.EINVAL)
    with refused(errno.EINVAL):
        cell.rename(cell.with_name("q@2024"))
    assert fs.lines("ls t/r/f") == ["q"]
    assert fs.versions("t/r/f/q") == ["x"]


def test_a_long_qualifier_can_be_written_and_removed_by_its_short_name(fs):
    column = "f:" + "q" * 32767
    fs.put("t/@import.jsonl", json.dumps({"row": "r", column: "old"}) + "\n")
    [cell] = (fs.default / "t/r/f").iterdir()
    cell.write_text("new")
    assert fs.records("t/@rows.jsonl") == [{"row": "r", column: "new"}]
    cell.unlink()
    assert fs.sh("cat t/@count") == "0\n"
