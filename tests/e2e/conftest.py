"""Fixtures that give each test a fresh store on a real mount, and leave nothing behind.

With --store=cluster or --store=hdfs that store is a cluster, and the tests of clusters run too.
"""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest

pytest.register_assert_rewrite("cluster", "harness")

from cluster import Cluster, ClusterMount  # noqa: E402
from harness import CELLFS, TIMEOUT, Mount, Shell, mounts_below  # noqa: E402
from services import Services  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--store", choices=["embedded", "cluster", "hdfs"], default="embedded",
                     help="what is mounted: a directory, a cluster on a local root, or a cluster on HDFS")
    parser.addoption("--kill-rounds", type=int, default=5, help="rounds of kill -9 under concurrent writers")
    parser.addoption("--seeds", type=int, default=3, help="seeds of the comparison with a local directory")
    parser.addoption("--patience", type=int, default=300, help="seconds after which a test counts as hung")


def pytest_sessionstart():
    os.umask(0o022)


def pytest_collection_modifyitems(config, items):
    embedded = config.getoption("store") == "embedded"

    def belongs(item):
        if "new_cluster" in item.fixturenames:
            return not embedded
        # The heavy tests of a mount are sized for one process.
        return embedded or ("mount" in item.fixturenames and not item.get_closest_marker("heavy"))

    config.hook.pytest_deselected(items=[item for item in items if not belongs(item)])
    items[:] = filter(belongs, items)
    for item in items:
        if not embedded and (mark := item.get_closest_marker("embedded")):
            item.add_marker(pytest.mark.skip(reason=f"embedded store only: {mark.args[0]}"))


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


@pytest.fixture(scope="session")
def services(request):
    """One ZooKeeper, and with --store=hdfs one HDFS, for the whole run."""
    with tempfile.TemporaryDirectory(prefix="cellfs-services-") as folder, Services(Path(folder)) as services:
        services.start("zookeeper", *(["namenode", "datanode1"] if request.config.getoption("store") == "hdfs" else []))
        yield services


@pytest.fixture
def new_cluster(request, services, scratch):
    """Makes a cluster, which has no members yet."""
    with contextlib.ExitStack() as cleanup:
        numbers = itertools.count(1)
        hdfs = request.config.getoption("store") == "hdfs"
        yield lambda **how: cleanup.enter_context(Cluster(services, scratch / f"cluster{next(numbers)}", hdfs, **how))


@pytest.fixture
def cluster(new_cluster):
    """A master and three region servers, whose sessions expire soon."""
    return new_cluster(options=["--zk-timeout", "3s"]).start()


@pytest.fixture(scope="session")
def lasting_cluster(services):
    with Cluster(services, services.folder / "cluster", hdfs=True) as cluster:
        yield cluster.start()


@pytest.fixture
def emptied_cluster(lasting_cluster, scratch):
    """Each server on HDFS starts Java, which takes longer than most tests. So they take turns on one cluster."""
    fs = ClusterMount(lasting_cluster, scratch / "emptying").mount()
    with contextlib.closing(fs):
        for namespace in (path for path in fs.root.iterdir() if path.name != "hbase"):
            for table in namespace.iterdir():
                for snapshot in (table / "@snapshots").iterdir():
                    snapshot.rmdir()
                (table / "@ctl").write_text("drop\n")
            if namespace != fs.default:
                namespace.rmdir()
        os.chown(fs.default, 0, 0)
        fs.default.chmod(0o755)
    return lasting_cluster


@pytest.fixture
def mount(request, scratch):
    """Mounts a store: a fresh one unless `store` is given. The test fails if its daemon crashes."""
    kind = request.config.getoption("store")
    with contextlib.ExitStack() as cleanup:
        mounts = []

        def fresh_store(suffix):
            if kind == "embedded":
                return scratch / f"store{suffix}"
            one_server = request.node.get_closest_marker("one_server")
            if kind == "hdfs" and not (mounts or one_server or request.node.get_closest_marker("unused_store")):
                return request.getfixturevalue("emptied_cluster")
            cluster = Cluster(request.getfixturevalue("services"), scratch / f"store{suffix}", kind == "hdfs")
            return cleanup.enter_context(cluster).start(servers=1 if one_server else 3)

        def mount_store(options="", store=None):
            suffix = str(len(mounts) or "")
            store = store or fresh_store(suffix)
            mounts.append((ClusterMount if isinstance(store, Cluster) else Mount)(store, scratch / f"mnt{suffix}", options))
            cleanup.callback(mounts[-1].close)
            return mounts[-1].mount()

        yield mount_store


@pytest.fixture
def fs(mount):
    """A fresh store, mounted with the default options."""
    return mount()
