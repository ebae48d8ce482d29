"""@help and @errors."""

import errno
import re


def test_every_directory_has_help_on_what_can_be_done_there(fs):
    fs.put("t/r/f/q", "x")
    fs.sh("mkdir t/@snapshots/s")
    topics = {"..": "@errors", ".": "mkdir", "t": "@ctl", "t/r": "famil", "t/r/f": "version", "t/r/f/q@": "version",
              "t/@families": "famil", "t/@families/f": "ttl", "t/@settings": "region_size", "t/@snapshots": "mkdir",
              "t/@snapshots/s": "@", "t/@prefix=r": "@", "t/@sized": "@", "../hbase": "table"}
    for folder, topic in topics.items():
        assert topic in fs.sh(f"cat {folder}/@help"), folder
    fs.fails("echo mine > t/@help")
    fs.fails("rm t/r/f/@help")


def test_errors_give_time_path_cause_and_remedy(fs):
    fs.sh("mkdir -p t/r/f")
    fs.fails("echo x > t/r/misplaced", errno.EPERM)
    fs.fails("echo soon > t/@families/f/ttl", errno.EINVAL)
    errors = fs.errors()
    assert len(re.findall(r"\d{4}-\d\d-\d\d.\d\d:\d\d:\d\d", errors)) == 2
    for part in ["/default/t/r/misplaced", "/default/t/@families/f/ttl", "soon", "7d"]:
        assert part in errors


def test_errors_keep_only_the_recent_and_leave_out_missing_names(fs):
    fs.sh("for i in $(seq 2000); do ! echo x > file$i.; test ! -e absent$i; done")
    errors = fs.errors()
    assert "file2000." in errors and "file1." not in errors and "absent" not in errors
