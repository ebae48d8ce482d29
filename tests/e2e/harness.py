"""Runs the cellfs binary, its mounts and shell commands, each within a time limit."""

import contextlib
import ctypes
import json
import os
import re
import select
import signal
import stat
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
CELLFS = Path(os.environ.get("CELLFS", REPOSITORY / "build/cellfs")).resolve()
TIMEOUT = 120
NOBODY = 65534
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|runtime error:")
ENVIRONMENT = {**os.environ, "PATH": f"{CELLFS.parent}:{os.environ['PATH']}:/usr/sbin:/sbin", "LC_ALL": "C.UTF-8"}


def decode(output):
    return output.decode(errors="surrogateescape")


class Job:
    """A bash script in a process group of its own. It stops at the first command that fails."""

    def __init__(self, script, cwd, user, environment):
        self.script = script
        self._stdout = tempfile.TemporaryFile()
        self._stderr = tempfile.TemporaryFile()
        identity = {} if user is None else {"user": user, "group": user, "extra_groups": []}
        # Bash changes directory itself: Popen would wait without a limit for a chdir into a hung mount.
        self._process = subprocess.Popen(
            ["bash", "-eu", "-o", "pipefail", "-c", f'cd "$1"; shift; {script}', "bash", cwd],
            stdin=subprocess.DEVNULL, stdout=self._stdout, stderr=self._stderr,
            env=ENVIRONMENT | environment, umask=0o022, start_new_session=True, **identity)

    def running(self):
        return self._process.poll() is None

    def kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def finish(self, timeout=TIMEOUT):
        """Waits for the script, and gives its returncode, stdout and stderr."""
        try:
            self._process.wait(timeout)
        finally:
            self.kill()
        with self._stdout, self._stderr:
            self._stdout.seek(0)
            self._stderr.seek(0)
            result = subprocess.CompletedProcess(
                self.script, self._process.returncode, decode(self._stdout.read()), decode(self._stderr.read()))
        assert not SANITIZER_REPORT.search(result.stdout + result.stderr), result.stdout + result.stderr
        return result

    def succeed(self, timeout=TIMEOUT):
        """The output of a script that must succeed."""
        result = self.finish(timeout)
        assert result.returncode == 0, f"{self.script}\nexit {result.returncode}: {result.stderr}"
        return result.stdout


class Shell:
    """Runs scripts in one directory, with cellfs on the PATH."""

    def __init__(self, cwd):
        self.cwd = cwd
        self.environment = {}
        self._jobs = []

    def start(self, script, user=None):
        self._jobs.append(Job(script, self.cwd, user, self.environment))
        return self._jobs[-1]

    def run(self, script, user=None, timeout=TIMEOUT):
        return self.start(script, user).finish(timeout)

    def sh(self, script, user=None, timeout=TIMEOUT):
        return self.start(script, user).succeed(timeout)

    def lines(self, script, **how):
        return self.sh(script, **how).splitlines()

    def fails(self, script, code=None, **how):
        """The error output of a script that must fail, with the errno `code` if one is given."""
        result = self.run(script, **how)
        assert result.returncode != 0, f"{script}\nsucceeded: {result.stdout}"
        if code is not None:
            assert os.strerror(code) in result.stderr, f"{script}\nwanted {os.strerror(code)!r}: {result.stderr}"
        return result.stderr

    def kill_jobs(self):
        for job in self._jobs:
            if job.running():
                job.kill()


class Mount(Shell):
    """A store, and the daemon that serves it as a child of this process. Scripts run in the default namespace."""

    def __init__(self, store, root, options=""):
        super().__init__(root / "default")
        self.store = store
        self.folder = store
        self.root = root
        self.default = self.cwd
        self.options = options
        self.daemon = None
        self._log = root.with_suffix(".stderr")

    def mount(self):
        command = [CELLFS, "mount", "-f", str(self.store), self.root, *(["-o", self.options] if self.options else [])]
        with self._log.open("wb") as log:
            self.daemon = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log,
                                           env=ENVIRONMENT | self.environment, umask=0o022)
        answered, _, _ = select.select([self.daemon.stdout], [], [], TIMEOUT)
        assert answered and self.daemon.stdout.readline(), f"cellfs did not mount: {self.log()}"
        return self

    def unmount(self):
        Shell("/").sh(f"cellfs unmount '{self.root}'")
        self.expect_exit(0)

    def kill(self):
        """Kills the daemon as kill -9 does, which leaves a dead mount."""
        self.daemon.kill()
        self.expect_exit(-signal.SIGKILL)

    def remount(self, options=None):
        """Mounts again, after a clean stop if the daemon is still running."""
        if self.daemon:
            self.unmount()
        if options is not None:
            self.options = options
        self.mount()

    def expect_exit(self, status):
        self.daemon.wait(TIMEOUT)
        daemon, self.daemon = self.daemon, None
        daemon.stdout.close()
        log = self.log()
        assert daemon.returncode == status and not SANITIZER_REPORT.search(log), f"exit {daemon.returncode}: {log}"

    def close(self):
        """Stops the daemon, whatever state it is in, and fails unless it stopped cleanly."""
        self.kill_jobs()
        try:
            if self.daemon:
                self.daemon.terminate()
                self.expect_exit(0)
        finally:
            if self.daemon:
                self.daemon.kill()
                self.daemon.wait(TIMEOUT)

    def check(self):
        Job(f"cellfs check '{self.store}'", "/", None, self.environment).succeed()

    def log(self):
        return decode(self._log.read_bytes())

    def errors(self, user=None):
        return self.sh("cat ../@errors", user=user)

    def put(self, cell, value):
        """Writes a cell, making the directories above it."""
        path = self.default / cell
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(value.encode() if isinstance(value, str) else value)
        return path

    def load(self, table, values, spread=True):
        """Stores each row's value in the column f:q, in one import. A cluster spreads a new table over its servers."""
        (self.default / table).mkdir(exist_ok=True)
        records = (json.dumps({"row": row, "f:q": value}) + "\n" for row, value in values.items())
        (self.default / table / "@import.jsonl").write_text("".join(records))

    def values(self, table):
        """The newest value of f:q in each row, from an export."""
        return {record["row"]: record["f:q"] for record in self.records(f"{table}/@rows.jsonl")}

    def records(self, export):
        return [json.loads(line) for line in (self.default / export).read_bytes().splitlines()]

    def ctl(self, table, *commands):
        for command in commands:
            (self.default / table / "@ctl").write_text(command + "\n")

    def regions(self, table):
        """The start and end key of each region."""
        lines = (self.default / table / "@regions").read_text().splitlines()
        return [tuple(line.split("\t")[:2]) for line in lines[1:]]

    def store_files(self, pattern):
        """The size of each of the store's files."""
        return sizes_below(self.store, pattern)

    def read_store_file(self, file):
        return file.read_bytes()

    def files_holding(self, marker, pattern="*"):
        """The files of the store in which these bytes occur."""
        found = []
        for file in self.store_files(pattern):
            with contextlib.suppress(FileNotFoundError):
                found += [file] if marker in self.read_store_file(file) else []
        return found

    def store_size(self, pattern="*"):
        return sum(self.store_files(pattern).values())

    def process_figure(self, file, name):
        """A number from one of the daemon's files in /proc."""
        return int(re.search(rf"^{name}:\s*(\d+)", Path(f"/proc/{self.daemon.pid}/{file}").read_text(), re.M)[1])

    def versions(self, cell):
        """The values of a cell, from the newest down."""
        folder = self.default / f"{cell}@"
        return [decode((folder / name).read_bytes()) for name in os.listdir(folder)]

    def stat(self, metric, **labels):
        """The sum of a metric's samples in @stats that have these labels."""
        samples = re.findall(rf"^{metric}(\{{.*\}})? (\S+)$", self.sh("cat ../@stats"), re.MULTILINE)
        assert samples, f"@stats lacks {metric}"
        return sum(float(value) for has, value in samples if all(f'{k}="{v}"' in has for k, v in labels.items()))


def sizes_below(folder, pattern):
    sizes = {}
    for file in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with contextlib.suppress(FileNotFoundError):
            sizes |= {file: file.stat().st_size} if file.match(pattern) else {}
    return sizes


def mounts_below(folder):
    """The mount points in a folder, the innermost and latest first."""
    points = [line.split()[4] for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    points = [Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point)) for point in points]
    return [point for point in reversed(points) if folder in point.parents]


def together(mounts, count, script):
    """Runs a script in `count` processes, which take the mounts in turn, and gives their outputs. $me numbers them."""
    jobs = [mounts[number % len(mounts)].start(f"me={number}; {script}") for number in range(count)]
    results = [job.finish() for job in jobs]
    assert [result.stderr for result in results if result.returncode != 0] == []
    return [result.stdout for result in results]


def wait_until(condition, what, timeout=60):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {timeout} s for this: {what}"
        time.sleep(0.05)
    return value


def now():
    """The present, as a timestamp."""
    return time.time_ns() // 1000


@contextlib.contextmanager
def refused(code):
    """The block must fail with this errno."""
    with pytest.raises(OSError) as failure:
        yield
    assert failure.value.errno == code, f"wanted {os.strerror(code)!r}: {failure.value}"


def describe(folder):
    """All below a folder, by relative path: its mode, owner and mtime, and a file's bytes."""
    found = {}
    for path in folder.rglob("*"):
        status = path.stat()
        content = path.read_bytes() if stat.S_ISREG(status.st_mode) else None
        found[str(path.relative_to(folder))] = status.st_mode, status.st_uid, status.st_gid, status.st_mtime_ns, content
    return found


def rename_no_replace(source, destination):
    current_directory, no_replace = -100, 1
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.renameat2(current_directory, bytes(source), current_directory, bytes(destination), no_replace) != 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
