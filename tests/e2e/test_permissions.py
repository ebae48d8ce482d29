"""Other users: what they may see and change, and mounting as one of them."""

import errno
import shutil

import pytest

from harness import CELLFS, NOBODY, Shell

STRANGER = 1
TABLE_WIDE = ["@rows.csv", "@rows.tsv", "@rows.jsonl", "@cells.jsonl", "@raw.jsonl", "@count", "@regions",
              "@sized/@rows.csv", "@prefix=r/@rows.csv"]


@pytest.fixture
def shared(mount):
    """A mount that all can use, with a table of root's that holds an open cell and a secret one."""
    fs = mount("allow_other")
    fs.sh("""chmod 1777 . && mkdir -p t/r/f
             echo earlier > t/r/f/open && echo public > t/r/f/open
             echo earlier > t/r/f/secret && echo private > t/r/f/secret && chmod 600 t/r/f/secret""")
    return fs


def test_a_mount_and_its_store_are_private_by_default(fs, shell):
    fs.put("t/r/f/q", "private")
    fs.ctl("t", "flush")
    shell.fails("cat mnt/default/t/r/f/q", errno.EACCES, user=NOBODY)
    assert shell.run(f"find {fs.folder} -type f ! -name LOCK -exec cat {{}} +", user=NOBODY).stdout == ""


def test_modes_are_enforced_on_a_second_user(shared):
    assert shared.sh("cat t/r/f/open", user=NOBODY) == "public\n"
    for command in ["cat t/r/f/secret", "echo x > t/r/f/open", "rm -f t/r/f/open", "touch t/r/f/new", "mkdir t/s",
                    "mv t/r t/s", "mkdir ../space"]:
        shared.fails(command, errno.EACCES, user=NOBODY)
    for command in ["chmod 666 t/r/f/open", f"chown {NOBODY} t/r/f/open", "mv t u"]:
        shared.fails(command, errno.EPERM, user=NOBODY)
    shared.sh("chmod 700 t/r")
    shared.fails("cat t/r/f/open", errno.EACCES, user=NOBODY)


@pytest.mark.one_server
@pytest.mark.parametrize("script", [
    "echo mine > t/r/f/mine; mv -f t/r/f/mine t/r/f/secret",
    """/usr/bin/python3 -c 'import os; os.rename("t/r/f/secret", "t/r/f/away"); open("t/r/f/secret", "w").close()'""",
    "mkdir -p own/r/f; ! mv t/r/f/secret own/r/f/; ! mv t/r/f own/r/g; ! mv t/r own/s",
], ids=["replaced", "made again", "moved"])
def test_renaming_shows_nobody_a_cell_that_they_cannot_read(shared, script):
    shared.sh("chmod 777 t t/r t/r/f")
    shared.sh(script, user=NOBODY)
    seen = shared.run("cat t/r/f/secret@/* own/@raw.jsonl", user=NOBODY).stdout
    assert "private" not in seen and ("own" in script or "earlier" not in seen)


def test_versions_need_the_present_permissions_of_their_cell(shared):
    oldest = shared.lines("ls t/r/f/open@")[0]
    reads = [f"cat t/r/f/open@{oldest}", f"cat t/r/f/open@/{oldest}"]
    assert shared.sh(";".join(reads), user=NOBODY) == "earlier\n" * 2
    for change in [f"rm -f t/r/f/open@{oldest}", f"rm -f t/r/f/open@/{oldest}", "echo x > t/r/f/open@/5",
                   "echo x > t/r/f/new@/5"]:
        shared.fails(change, errno.EACCES, user=NOBODY)
    shared.sh("chmod 600 t/r/f/open")
    for read in reads:
        shared.fails(read, errno.EACCES, user=NOBODY)
    assert shared.versions("t/r/f/open") == ["public\n", "earlier\n"]


def test_no_hidden_name_shows_a_secret_to_a_second_user(shared):
    time = shared.sh("echo leaked > t/r/f/later; mkdir t/@snapshots/s; date +%s%6N; chmod 600 t/r/f/later").strip()
    views = ["t/@prefix=r", "t/@snapshots/s", f"t/@at={time}", f"@at={time}/t", f"../@at={time}/default/t"]
    cells = [f"{view}/r/f/{cell}" for cell in ["secret", "later"] for view in views]
    for path in [*cells, *(f"t/{name}" for name in TABLE_WIDE), "../hbase/meta/@rows.jsonl"]:
        shared.sh(f"cat {path}")
        shared.fails(f"cat {path}", errno.EACCES, user=NOBODY)
    shared.fails("ls ../hbase/meta", errno.EACCES, user=NOBODY)


def test_only_the_owner_runs_a_table_even_if_all_may_write_in_it(shared):
    shared.sh("chmod 777 t")
    for command in ["echo truncate > t/@ctl", "echo 1 > t/@families/f/versions", "echo 0 > t/@settings/rewind",
                    "mkdir t/@families/g", "mkdir t/@snapshots/s", ": > t/@import.csv", ": > t/@mutate"]:
        shared.fails(command, errno.EACCES, user=NOBODY)


def test_a_user_owns_what_they_make_and_can_export_all_of_their_table(shared):
    shared.sh("mkdir -p mine/r/f && echo own > mine/r/f/q && echo flush > mine/@ctl", user=NOBODY)
    shared.sh("umask 077; echo root > mine/r/f/q2")
    shared.remount()
    assert set(shared.lines("stat -c %u:%g mine mine/r mine/r/f mine/r/f/q")) == {f"{NOBODY}:{NOBODY}"}
    assert "root" in shared.sh("cat mine/@rows.csv", user=NOBODY)
    shared.fails("cat mine/@rows.csv", errno.EACCES, user=STRANGER)
    shared.sh(f"chown {STRANGER} mine")
    shared.sh("cat mine/@rows.csv", user=STRANGER)
    shared.fails("cat mine/@rows.csv", errno.EACCES, user=NOBODY)


def test_each_user_sees_only_their_own_errors(shared):
    shared.fails("touch by-root")
    shared.fails("touch by-nobody", user=NOBODY)
    assert "by-root" in shared.errors()
    assert "by-nobody" in shared.errors(NOBODY)
    assert "by-root" not in shared.errors(NOBODY)
    assert "by-" not in shared.errors(STRANGER)


def test_a_second_user_cannot_back_up_the_store(shared, scratch):
    shutil.copy(CELLFS, scratch)
    shared.sh(f"install -d -o {NOBODY} {scratch}/theirs")
    shared.fails(f"{scratch}/cellfs backup {shared.root} {scratch}/theirs/copy", user=NOBODY)
    assert shared.run(f"grep -r private {scratch}/theirs").stdout == ""


def test_an_ordinary_user_can_mount(scratch):
    shutil.copy(CELLFS, scratch)
    (scratch / "as-user.sh").write_text("""
        ../cellfs mount store mnt > /dev/null
        mkdir -p mnt/default/t/r/f && echo mine > mnt/default/t/r/f/q
        kill -9 "$(pgrep --ns $$ --nslist mnt -x cellfs)"
        while cat mnt/@stats; do sleep 0.05; done > /dev/null
        ../cellfs mount store mnt > /dev/null
        cat mnt/default/t/r/f/q && stat -c %u mnt mnt/default/t/r/f/q && ls mnt/hbase/meta | wc -l
        ../cellfs unmount mnt > /dev/null && ls mnt""")
    # A namespace of its own gets a FUSE device that all may open, as on a desktop, whatever this machine's is.
    shown = Shell(scratch).sh(f"""mkdir dev && install -d -o {NOBODY} home
        unshare --mount --propagation private bash -ec '
          mount -t tmpfs none dev && mknod -m 666 dev/fuse c 10 229 && mount --bind dev/fuse /dev/fuse
          cd home && setpriv --reuid {NOBODY} --regid {NOBODY} --clear-groups bash -e ../as-user.sh'""")
    assert shown.split() == ["mine", str(NOBODY), str(NOBODY), "1"]
