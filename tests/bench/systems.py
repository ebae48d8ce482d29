"""Starts and stops the file systems that are measured."""

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
TIMEOUT = 3600


def output(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, text=True, stdout=subprocess.PIPE, timeout=TIMEOUT).stdout


def expect(found, wanted):
    if found != wanted:
        raise RuntimeError(f"found {found!r:.200} instead of {wanted!r:.200}")


def timed(action, *arguments):
    """The seconds that a call takes."""
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def drop_caches():
    os.sync()
    Path("/proc/sys/vm/drop_caches").write_text("3")


def add_place_options(parser):
    parser.add_argument("--build", type=Path, default=BUILD, help="where cellfs was built (default: build)")
    parser.add_argument("--dir", type=Path, default="/var/tmp", help="where the data goes (default: /var/tmp)")


def cellfs_command(build, *options):
    return shlex.join([str(build.resolve() / "cellfs"), "mount", "-f", *options]) + " {store} {mount}"


class System:
    """A FUSE daemon, whose command names {mount} and perhaps {store}. Without a command, the disk itself."""

    def __init__(self, command, folder, store=None):
        self.command = command
        self.store = store or folder / "store"
        self.root = folder / "mnt" if command else self.store
        self.table = self.root / "default/t"
        self.daemon = None

    def start(self):
        if self.command:
            command = self.command.format(store=shlex.quote(str(self.store)), mount=shlex.quote(str(self.root)))
            self.daemon = subprocess.Popen(["bash", "-c", command], stdout=subprocess.DEVNULL)
            deadline = time.monotonic() + 60
            while not self.root.is_mount():
                if self.daemon.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"this did not mount in the foreground: {command}")
                time.sleep(0.002)
        self.table.mkdir(parents=True, exist_ok=True)

    def stop(self):
        if self.daemon:
            output("umount", self.root)
            self.daemon.wait(TIMEOUT)
            self.daemon = None

    def kill(self):
        if self.daemon:
            self.daemon.kill()
            self.daemon.wait(TIMEOUT)
            self.daemon = None
            output("umount", "--lazy", "--no-canonicalize", self.root)

    def restart(self):
        self.stop()
        self.start()

    def sh(self, script):
        return output("bash", "-ec", script, cwd=self.table)

    def ctl(self, command):
        (self.table / "@ctl").write_text(command + "\n")

    def disk_bytes(self):
        return int(output("du", "-sB1", self.store).split()[0])

    def memory_mib(self, figure):
        """VmRSS for the daemon's present memory, or VmHWM for its peak."""
        return int(re.search(rf"{figure}:\s*(\d+)", Path(f"/proc/{self.daemon.pid}/status").read_text())[1]) / 1024

    def cpu_seconds(self):
        threads = Path(f"/proc/{self.daemon.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


@contextlib.contextmanager
def fresh_system(command, parent, store=None):
    """A started system, on a new store unless one is given."""
    with tempfile.TemporaryDirectory(prefix="cellfs-bench-", dir=parent.resolve()) as folder:
        system = System(command, Path(folder), store)
        system.store.mkdir(exist_ok=True)
        system.root.mkdir(exist_ok=True)
        try:
            system.start()
            yield system
        finally:
            system.kill()
