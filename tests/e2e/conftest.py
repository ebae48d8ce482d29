"""Fixtures that give each test a fresh store on a real mount, and leave nothing behind."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import CELLFS, TIMEOUT, Mount, Shell, mounts_below  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--kill-rounds", type=int, default=5, help="rounds of kill -9 under concurrent writers")
    parser.addoption("--seeds", type=int, default=3, help="seeds of the comparison with a local directory")
    parser.addoption("--patience", type=int, default=300, help="seconds after which a test counts as hung")


def pytest_sessionstart():
    os.umask(0o022)


@pytest.fixture(scope="session", autouse=True)
def prerequisites():
    if not CELLFS.is_file():
        pytest.fail(f"{CELLFS} is missing: build it, or name the binary in $CELLFS", pytrace=False)
    if os.geteuid() != 0:
        pytest.fail("these tests mount file systems and act as other users: run them as root", pytrace=False)
    if not shutil.which("fusermount3"):
        pytest.fail("FUSE is missing: install the fuse3 package", pytrace=False)
    try:
        os.close(os.open("/dev/fuse", os.O_RDWR))
    except OSError as error:
        pytest.fail(f"FUSE is missing: {error}. A container needs /dev/fuse and CAP_SYS_ADMIN", pytrace=False)


def kill_daemons_in(folder):
    """Kills each daemon that holds a store in `folder`, which also frees whoever waits on its mount."""
    for descriptor in Path("/proc").glob("[0-9]*/exe"):
        with contextlib.suppress(OSError):
            if Path(os.readlink(descriptor)).name != CELLFS.name:
                continue
            process = descriptor.parent
            if any(folder in Path(os.readlink(file)).parents for file in (process / "fd").iterdir()):
                os.kill(int(process.name), signal.SIGKILL)


@pytest.fixture
def scratch(request):
    """A local directory that other users can reach. All that is mounted or served in it ends with the test."""
    folder = Path(tempfile.mkdtemp(prefix="cellfs-test-"))
    folder.chmod(0o755)
    hung = threading.Event()
    # A file call of this process on a hung mount returns only when the daemon dies.
    watchdog = threading.Timer(request.config.getoption("patience"), lambda: (hung.set(), kill_daemons_in(folder)))
    watchdog.start()
    yield folder
    watchdog.cancel()
    kill_daemons_in(folder)
    for point in mounts_below(folder):
        subprocess.run(["umount", "--lazy", "--no-canonicalize", point], check=True, timeout=TIMEOUT)
    shutil.rmtree(folder)
    assert not hung.is_set(), "the test hung, so its daemons were killed"


@pytest.fixture
def shell(scratch):
    """Runs scripts in the scratch directory."""
    shell = Shell(scratch)
    yield shell
    shell.kill_jobs()


@pytest.fixture
def mount(scratch):
    """Mounts a store: a fresh one unless `store` is given. The test fails if its daemon crashes."""
    with contextlib.ExitStack() as cleanup:
        mounts = []

        def mount_store(options="", store=None):
            suffix = str(len(mounts) or "")
            mounts.append(Mount(store or scratch / f"store{suffix}", scratch / f"mnt{suffix}", options))
            cleanup.callback(mounts[-1].close)
            return mounts[-1].mount()

        yield mount_store


@pytest.fixture
def fs(mount):
    """A fresh store, mounted with the default options."""
    return mount()
