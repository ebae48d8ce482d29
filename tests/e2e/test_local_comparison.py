"""Applies the same random file calls to a mount and to a local directory: results and errnos must agree."""

import errno
import os
import random
import stat

import pytest

from harness import describe, rename_no_replace

STEPS = 3000
NAMES = [["t", "u"], ["r", "s", "a b", "z"], ["f", "g"], ["p", "q", "q~", "é"]]
CELL_DEPTH = len(NAMES)
# Times that the test sets lie before this one. The clock's own differ between the two sides.
CLOCK_TIMES_NS = 10**18


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("seeds")))


def summary(status):
    of_a_file = (status.st_size, status.st_nlink) if stat.S_ISREG(status.st_mode) else None
    return oct(status.st_mode), status.st_uid, status.st_gid, min(status.st_mtime_ns, CLOCK_TIMES_NS), of_a_file


class Side:
    """One of the two trees, with its open files. Each method is a call whose outcome is compared."""

    def __init__(self, root):
        self.root = root
        self.files = []

    def mkdir(self, path, mode):
        os.mkdir(self.root / path, mode)

    def rmdir(self, path):
        os.rmdir(self.root / path)

    def unlink(self, path):
        os.unlink(self.root / path)

    def rename(self, source, destination, replace):
        (os.rename if replace else rename_no_replace)(self.root / source, self.root / destination)

    def stat(self, path):
        return summary(os.stat(self.root / path))

    def listdir(self, path):
        return sorted(os.listdir(self.root / path))

    def chmod(self, path, mode):
        os.chmod(self.root / path, mode)

    def chown(self, path, uid, gid):
        os.chown(self.root / path, uid, gid)

    def utime(self, path, time):
        os.utime(self.root / path, ns=(time, time))

    def truncate(self, path, size):
        os.truncate(self.root / path, size)

    def slurp(self, path):
        return (self.root / path).read_bytes()

    def spill(self, path, data):
        (self.root / path).write_bytes(data)

    def open(self, path, flags, mode):
        self.files.append(os.open(self.root / path, flags, mode))

    def close(self, file):
        os.close(self.files.pop(file))

    def dup(self, file):
        self.files.append(os.dup(self.files[file]))

    def fstat(self, file):
        return summary(os.fstat(self.files[file]))

    def on_file(self, function, file, *arguments):
        return getattr(os, function)(self.files[file], *arguments)

    def close_all(self):
        while self.files:
            self.close(0)

    def everything(self):
        return {path: (*owner, min(mtime, CLOCK_TIMES_NS), content)
                for path, (*owner, mtime, content) in describe(self.root).items()}

    def outcome(self, name, *arguments):
        try:
            return getattr(self, name)(*arguments)
        except OSError as error:
            return errno.errorcode[error.errno]


class Caller(random.Random):
    """Invents calls that stay within the shape of the tree, mostly on things that exist."""

    def path(self, local, depth, fresh=0.1):
        parts = []
        for level in range(depth):
            present = [name for name in NAMES[level] if local.root.joinpath(*parts, name).exists()]
            use_any = not present or self.random() < (fresh if level == depth - 1 else 0.03)
            parts.append(self.choice(NAMES[level] if use_any else present))
        return "/".join(parts)

    def size(self):
        return self.randrange(self.choice([10, 10, 10, 5000, 5000, 200_000]))

    def data(self):
        return self.randbytes(self.size())

    def flags(self):
        access = self.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR, os.O_RDWR])
        extras = [(os.O_CREAT, 0.7), (os.O_EXCL, 0.15), (os.O_TRUNC, 0.3), (os.O_APPEND, 0.25)]
        return access | sum(flag for flag, chance in extras if self.random() < chance)

    def call_on_path(self, local):
        depth = self.choice([1, 2, 2, 3, 3, 4, 4, 4, 4])
        path, cell = self.path(local, depth), self.path(local, CELL_DEPTH, fresh=0.5)
        mode = self.choice([0o600, 0o644, 0o700, 0o755, 0o777])
        return self.choice([
            *[("mkdir", self.path(local, self.randint(1, CELL_DEPTH - 1), fresh=1), mode)] * 2,
            ("rmdir", path),
            *[("unlink", path)] * 2,
            *[("rename", path, self.path(local, depth, fresh=1), self.random() < 0.8)] * 3,
            ("stat", path),
            ("listdir", path),
            ("chmod", path, mode),
            ("chown", path, self.choice([-1, 0, 7]), self.choice([-1, 0, 8])),
            ("utime", path, self.randrange(CLOCK_TIMES_NS)),
            ("truncate", path, self.size()),
            ("slurp", path),
            ("spill", cell, self.data()),
            *[("open", cell, self.flags(), mode)] * 3,
        ])

    def call_on_file(self, local):
        file = self.randrange(len(local.files))
        return self.choice([
            *[("close", file)] * 3,
            ("dup", file),
            ("fstat", file),
            *[("on_file", "write", file, self.data())] * 2,
            ("on_file", "pwrite", file, self.data(), self.size()),
            ("on_file", "read", file, self.size()),
            ("on_file", "pread", file, self.size(), self.size()),
            ("on_file", "ftruncate", file, self.size()),
            ("on_file", "fchmod", file, self.choice([0o600, 0o644])),
            ("on_file", "fsync", file),
            ("on_file", "posix_fadvise", file, 0, 0, os.POSIX_FADV_DONTNEED),
        ])

    def call(self, local):
        return self.call_on_file(local) if self.random() < len(local.files) / 6 else self.call_on_path(local)


def brief(call):
    return repr([f"{len(part)} bytes" if isinstance(part, bytes) else part for part in call])


@pytest.mark.one_server
def test_a_mount_behaves_as_a_local_directory(fs, scratch, seed):
    (scratch / "local").mkdir()
    local, mounted = Side(scratch / "local"), Side(fs.default)
    caller = Caller(seed)
    try:
        for step in range(1, STEPS + 1):
            call = caller.call(local)
            expected = local.outcome(*call)
            print(step, brief(call), brief([expected]))
            assert mounted.outcome(*call) == expected, f"step {step}: {brief(call)}"
            if step % 70 == 0:
                for table in local.listdir(""):
                    fs.ctl(table, caller.choice(["flush", "flush", "compact"]))
            if step % 250 == 0:
                local.close_all()
                mounted.close_all()
                assert mounted.everything() == local.everything(), f"after step {step}"
                fs.remount()
                assert mounted.everything() == local.everything(), f"after step {step} and a remount"
    finally:
        local.close_all()
        mounted.close_all()
