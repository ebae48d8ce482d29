"""One real HBase on HDFS for the whole run, with access control on, and mounts of it."""

import contextlib
import importlib.util
import itertools
import sys
import tempfile
import time
from pathlib import Path

import pytest

E2E = Path(__file__).resolve().parents[1] / "e2e"
sys.path.append(str(E2E))
specification = importlib.util.spec_from_file_location("e2e_conftest", E2E / "conftest.py")
e2e = importlib.util.module_from_spec(specification)
specification.loader.exec_module(e2e)
prerequisites, scratch, shell, pytest_addoption = e2e.prerequisites, e2e.scratch, e2e.shell, e2e.pytest_addoption

from harness import Mount  # noqa: E402
from other_application import OtherApplication, Table  # noqa: E402
from services import Services  # noqa: E402


class HBase(Services):
    SERVERS = ["hbase-server1", "hbase-server2"]
    SCANNER_LEASE = 5

    def start_all(self):
        access_control = "org.apache.hadoop.hbase.security.access.AccessController"
        self.run("set", "hbase.security.authorization=true",
                 *(f"hbase.coprocessor.{host}.classes={access_control}" for host in ["master", "region", "regionserver"]),
                 f"hbase.client.scanner.timeout.period={self.SCANNER_LEASE * 1000}",
                 "hbase.server.thread.wakefrequency=1000", "hbase.balancer.period=86400000")
        self.start("zookeeper", "namenode", "datanode1", "hbase-master1", *self.SERVERS)

    def url(self):
        return f"hbase://{self.address('hbase-master1')},{self.address('hbase-master2')}"

    def port(self, name):
        return self.address(name).split(":")[1]


@pytest.fixture(scope="session")
def hbase():
    with tempfile.TemporaryDirectory(prefix="cellfs-hbase-") as folder, HBase(Path(folder)) as services:
        services.start_all()
        yield services


@pytest.fixture(scope="session")
def application(hbase):
    with contextlib.closing(OtherApplication(hbase)) as other:
        yield other


@pytest.fixture(scope="session")
def new_name():
    numbers = itertools.count(time.time_ns() // 1000)
    return lambda: f"t{next(numbers)}"


@pytest.fixture
def new_table(application, new_name):
    """Has the other application create a table. A family has HBase's defaults unless it reads NAME,SETTING=VALUE."""
    def create(*families):
        table = Table(application, new_name())
        table.ask("create", *families)
        return table

    return create


@pytest.fixture
def table(new_table):
    """With the default family f, and h, which keeps five versions."""
    return new_table("f", "h,VERSIONS=5")


@pytest.fixture
def mount(hbase, scratch):
    """Mounts HBase, or another store. The test fails if its daemon crashes."""
    with contextlib.ExitStack() as cleanup:
        numbers = itertools.count()

        def mount_store(options="", store=None, **environment):
            fs = Mount(store or hbase.url(), scratch / f"mnt{next(numbers)}", options)
            fs.environment = environment
            cleanup.callback(fs.close)
            return fs.mount()

        yield mount_store


@pytest.fixture
def fs(mount):
    return mount("rw,timeout=120s")


@pytest.fixture
def local(mount, scratch):
    """An embedded store."""
    return mount(store=scratch / "store")
