"""A cellfs cluster whose masters and region servers are children of this process."""

import contextlib
import itertools
import os
import re
import secrets
import signal
import socket
import subprocess
from pathlib import Path, PurePosixPath

from harness import CELLFS, ENVIRONMENT, SANITIZER_REPORT, TIMEOUT, Mount, decode, sizes_below, wait_until
from services import fetch

QUICK_JAVA = {"CELLFS_JAVA_OPTIONS": "-XX:TieredStopAtLevel=1"}


def reserve_port():
    """A socket that keeps a free port from others, except for a server that asks for it by number."""
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    for option in [socket.SO_REUSEADDR, socket.SO_REUSEPORT]:
        reserved.setsockopt(socket.SOL_SOCKET, option, 1)
    return reserved


def write_credential(file):
    file.touch(0o600)
    file.write_text(secrets.token_hex(32) + "\n")
    return file


class Server:
    """A master or a region server. With `skewable`, its wall clock can be set apart from the machine's."""

    def __init__(self, cluster, role, options, skewable):
        self.cluster = cluster
        self.role = role
        self._ports = [reserve_port(), reserve_port()]
        self.address, self.metrics_address = ("%s:%d" % port.getsockname() for port in self._ports)
        self.log_file = cluster.folder / f"{role}-{next(cluster.numbers)}.log"
        self._skew_file = self.log_file.with_suffix(".skew")
        environment = {**ENVIRONMENT, **cluster.environment}
        if skewable:
            self.skew(0)
            environment |= {
                "LD_PRELOAD": str(next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))),
                "FAKETIME_TIMESTAMP_FILE": str(self._skew_file), "FAKETIME_CACHE_DURATION": "1",
                "FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0", "NO_FAKE_STAT": "1"}
        command = [CELLFS, role, "--zk", cluster.zookeeper, "--root", cluster.root, "--listen", self.address,
                   "--metrics", self.metrics_address, *options]
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)

    def log(self):
        return decode(self.log_file.read_bytes())

    def check_alive(self):
        assert self.process.poll() is None, f"{self.log_file} ended with {self.process.returncode}: {self.log()}"

    def status(self):
        return self.cluster.status().get(self.address)

    def await_listed(self):
        wait_until(self.status, f"{self.log_file} is listed", TIMEOUT)
        return self

    @property
    def name(self):
        """It takes a new one whenever it has been fenced."""
        return wait_until(self.status, f"{self.log_file} is listed", TIMEOUT)[1]

    def metrics(self):
        return fetch(f"http://{self.metrics_address}/metrics").decode()

    def skew(self, seconds):
        draft = self._skew_file.with_suffix(".draft")
        draft.write_text(f"{seconds:+.3f}\n")
        draft.rename(self._skew_file)

    @contextlib.contextmanager
    def paused(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            # Its other threads go on serving until the one that takes the signal gets a core.
            os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def kill(self):
        self._end(signal.SIGKILL, -signal.SIGKILL)

    def stop(self):
        self._end(signal.SIGTERM, 0)

    def _end(self, number, status):
        self.process.send_signal(number)
        self.process.wait(TIMEOUT)
        self.cluster.members.remove(self)
        for port in self._ports:
            port.close()
        log = self.log()
        assert self.process.returncode == status and not SANITIZER_REPORT.search(log), \
            f"{self.log_file} ended with {self.process.returncode}: {log}"


class Cluster:
    """Has a path in ZooKeeper, a root and a credential of its own. The `with` block fails if a member has crashed."""

    def __init__(self, services, folder, hdfs=False, options=(), server_options=(), skewable=False, java=QUICK_JAVA):
        folder.mkdir()
        name = f"cellfs-{secrets.token_hex(4)}"
        self.services = services
        self.folder = folder
        self.options = {"master": options, "regionserver": [*options, *server_options]}
        self.skewable = skewable
        self.zookeeper = f"{services.address('zookeeper')}/{name}"
        self.url = f"zk://{self.zookeeper}"
        self.credential = write_credential(folder / "credential")
        self.environment = {"CELLFS_CREDENTIAL": str(self.credential)}
        self.hdfs_folder = PurePosixPath("/", name) if hdfs else None
        self.root = f"hdfs://{services.address('namenode')}{self.hdfs_folder}" if hdfs else folder / "root"
        if hdfs:
            self.environment |= services.environment | java
        self.members = []
        self.numbers = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        with contextlib.ExitStack() as cleanup:
            for member in list(self.members):
                cleanup.callback(member.kill)

    def __str__(self):
        return self.url

    def launch(self, role):
        self.members.append(Server(self, role, self.options[role], self.skewable))
        return self.members[-1]

    def start(self, masters=1, servers=3):
        for role in ["master"] * masters + ["regionserver"] * servers:
            self.launch(role)
        wait_until(self.lists_all, "every member is listed", TIMEOUT)
        return self

    def status(self):
        """The words of each member's line in `cellfs status`, by its address."""
        for member in self.members:
            member.check_alive()
        lines = (line.split() for line in self.run("status", self.url).stdout.splitlines())
        return {words[2]: words for words in lines if len(words) > 2}

    def lists_all(self):
        return {member.address for member in self.members} <= self.status().keys()

    @property
    def masters(self):
        return [member for member in self.members if member.role == "master"]

    @property
    def servers(self):
        return [member for member in self.members if member.role == "regionserver"]

    def leader(self):
        def leading():
            return next((it for it in self.masters if (it.status() or [None])[0] == "master"), None)

        return wait_until(leading, "a master leads", TIMEOUT)

    def run(self, *arguments, timeout=TIMEOUT, **environment):
        """Runs cellfs with the cluster's credential."""
        result = subprocess.run([CELLFS, *arguments], env={**ENVIRONMENT, **self.environment, **environment},
                                stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout)
        assert not SANITIZER_REPORT.search(result.stderr), result.stderr
        return result

    def must(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, f"cellfs {arguments}: {result.stdout}{result.stderr}"
        return result.stdout

    def move(self, table, row, server):
        self.must("move", self.url, f"default/{table}", row, server.name)


class ClusterMount(Mount):
    def __init__(self, cluster, root, options=""):
        super().__init__(cluster, root, options)
        self.cluster = cluster
        self.folder = cluster.root
        self.environment = cluster.environment

    def load(self, table, values, spread=True):
        if spread and not (self.default / table).exists():
            rows = sorted(values)
            self.spread(table, {rows[len(rows) * part // 3] for part in [1, 2]})
        super().load(table, values)

    def spread(self, table, rows):
        """Splits a table, new or not, at these rows, and deals its regions out to the servers."""
        (self.default / table).mkdir(exist_ok=True)
        rows = sorted(row for row in rows if re.fullmatch(r"\w+", row, re.ASCII))
        self.ctl(table, *(f"split {row}" for row in rows))
        for row, server in zip(["0", *rows], itertools.cycle(self.cluster.servers)):
            self.cluster.move(table, row, server)

    def holders(self, table):
        """The name of each region's server."""
        return [line.split("\t")[2] for line in (self.default / table / "@regions").read_text().splitlines()[1:]]

    def store_files(self, pattern):
        if not self.cluster.hdfs_folder:
            return sizes_below(self.cluster.root, pattern)
        found = self.cluster.services.hdfs_files(self.cluster.hdfs_folder)
        return {file: size for file, size in found if file.match(pattern)}

    def read_store_file(self, file):
        return self.cluster.services.hdfs_bytes(file) if self.cluster.hdfs_folder else file.read_bytes()
