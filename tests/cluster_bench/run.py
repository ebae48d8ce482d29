#!/usr/bin/python3 -B
"""Measures a cellfs cluster beside Apache HBase on the same HDFS, client library against client library.

Run it as root, after:
    cmake -B build -DCELLFS_BENCHMARKS=ON && cmake --build build

Each client program reads a command a line, and answers each with a line:
    load                        makes the table anew, with five cells of 100 bytes a row; answers cells a second
    rate WORK CLIENTS SECONDS   answers units of work a second
    flush, fill COUNT           writes the table to files; puts that many cells
    holder                      answers who serves the first row
    await                       answers once the first row can be read
For tests/hbase/bench.py, cluster_client also follows:
    load-into NAME              as load, into a new table
    share                       goes on with the table that another client has loaded
"""

import argparse
import collections
import contextlib
import itertools
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "e2e"))

from cluster import Cluster, ClusterMount  # noqa: E402
from harness import CELLFS, Mount  # noqa: E402
from services import SCRIPT, Services  # noqa: E402

PROGRAMS = CELLFS.parent / "tests"
PARTS = ["hdfs", "hbase", "cellfs", "mount"]
WORKS = [("scan-all", 1), ("scan-50", 1), ("get", 16), ("get", 1), ("put", 16), ("put", 1), ("put-synced", 16),
         ("put-synced", 1)]
MOUNT_WORKS = [("create", 0), ("read", 0), ("overwrite", 1), ("walk", 1), ("remove", 1)]
LOGGED_BEFORE_A_FAULT = 10_000


class Client(contextlib.AbstractContextManager):
    def __init__(self, *command, environment=None):
        self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True, env=os.environ | (environment or {}))

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()

    def ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline().strip()
        assert answer, f"the client failed at {words}"
        return answer


def peak_mib(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def use_heap(size):
    os.environ["SERVICES_JAVA_OPTIONS"] = f"-Xmx{size} -XX:+UseG1GC"


class Benchmark:
    """Each part is a method that notes its figures."""

    def __init__(self, options, services):
        self.options = options
        self.services = services
        self.samples = collections.defaultdict(lambda: collections.defaultdict(list))

    def note(self, system, title, figure):
        print(f"{system}: {title}: {figure:,.1f}", file=sys.stderr)
        self.samples[title][system].append(figure)

    def java_client(self):
        return Client(SCRIPT, self.services.folder, "java", "-Dservices.log=OFF", HERE / "HBaseClient.java", self.options.rows)

    def time_work(self, system, client, title, work, clients):
        """After a round that warms caches and compilers."""
        client.ask("rate", work, clients, self.options.warming)
        for _ in range(3):
            self.note(system, title, float(client.ask("rate", work, clients, self.options.seconds)))

    def time_works(self, system, client):
        client.ask("load")
        self.note(system, "load, cells/s", float(client.ask("load")))
        client.ask("flush")
        for work, clients in WORKS:
            self.time_work(system, client, f"{work}, {clients} at a time, /s", work, clients)

    def time_failovers(self, system, client, add_server, holder_pid, remove):
        for fault, number in [("killed", signal.SIGKILL), ("hung", signal.SIGSTOP)]:
            for _ in range(self.options.failovers):
                add_server()
                client.ask("flush")
                client.ask("fill", LOGGED_BEFORE_A_FAULT)
                pid = holder_pid(client.ask("holder"))
                start = time.monotonic()
                os.kill(pid, number)
                client.ask("await")
                self.note(system, f"rows of a {fault} server answer after, s", time.monotonic() - start)
                remove(pid)

    def hdfs(self):
        with self.java_client() as client:
            for work, like in [("hdfs-flush", "put"), ("hdfs-sync", "put-synced")]:
                self.time_work("HDFS alone", client, f"{like}, 1 at a time, /s", work, 1)

    def hbase(self):
        services, names, pids = self.services, (f"hbase-server{number}" for number in itertools.count(1)), {}

        def add_server(*others):
            name = next(names)
            services.start(*others, name)
            pids[services.address(name).split(":")[1]] = services.pid(name)

        def remove(pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

        use_heap("4g")
        add_server("hbase-master1")
        with self.java_client() as client:
            self.time_works("HBase", client)
            self.note("HBase", "the region server's peak memory, MiB", peak_mib(*pids.values()))
            self.note("HBase", "the master's peak memory, MiB", peak_mib(services.pid("hbase-master1")))
            self.time_failovers("HBase", client, add_server, pids.get, remove)
        services.stop(*(file.stem for file in services.folder.glob("hbase-*.pid")))

    def new_cluster(self, name):
        return Cluster(self.services, self.services.folder / name, hdfs=True, java={})

    def cellfs(self):
        with self.new_cluster("cellfs") as cluster:
            [server] = cluster.start(servers=1).servers
            with Client(PROGRAMS / "cluster_bench/cluster_client", cluster.zookeeper, self.options.rows,
                        environment=cluster.environment) as client:
                self.time_works("cellfs", client)
                self.note("cellfs", "the region server's peak memory, MiB", peak_mib(server.process.pid))
                self.note("cellfs", "the master's peak memory, MiB", peak_mib(cluster.leader().process.pid))
                self.time_failovers(
                    "cellfs", client, lambda: cluster.launch("regionserver").await_listed(),
                    lambda name: next(it.process.pid for it in cluster.servers if it.name == name),
                    lambda pid: next(it for it in cluster.servers if it.process.pid == pid).kill())

    def mount(self):
        folder, cells = self.services.folder, self.options.cells
        with self.new_cluster("mounted") as cluster:
            mounts = {"cellfs": ClusterMount(cluster.start(servers=1), folder / "mnt"),
                      "embedded": Mount(folder / "store", folder / "mnt")}
            for system, fs in mounts.items():
                with contextlib.closing(fs.mount()):
                    for turn, clients in enumerate([16, 16, 1]):
                        (table := fs.default / str(turn)).mkdir()
                        for work, edition in MOUNT_WORKS:
                            command = [PROGRAMS / "bench/mount_bench", table, work, cells, clients, edition, 0]
                            seconds = float(subprocess.check_output(list(map(str, command)), timeout=600).split()[0])
                            if turn > 0:
                                self.note(system, f"mount: {work}, {clients} at a time, cells/s", cells / seconds)

    def print_table(self):
        systems = list(dict.fromkeys(system for figures in self.samples.values() for system in figures))
        print("| |", " | ".join(systems), "| cellfs / HBase |")
        print("|---" * (len(systems) + 2) + "|")
        for title, figures in self.samples.items():
            middle = {system: statistics.median(samples) for system, samples in figures.items()}
            cells = [f"{middle[it]:,.{int(middle[it] < 100)}f}" if it in middle else "" for it in systems]
            ratio = f"{middle['cellfs'] / middle['HBase']:.2f}" if {"cellfs", "HBase"} <= middle.keys() else ""
            print("|", " | ".join([title, *cells, ratio]), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", type=int, default=400_000)
    parser.add_argument("--seconds", type=float, default=1, help="of each of three rounds, whose middle one counts")
    parser.add_argument("--warming", type=float, default=4, help="seconds of each work before those rounds")
    parser.add_argument("--failovers", type=int, default=3, choices=range(5), help="of each kind")
    parser.add_argument("--cells", type=int, default=5000, help="for the mount")
    parser.add_argument("--dir", type=Path, default="/var/tmp", help="where the data goes (default: /var/tmp)")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="cellfs-bench-", dir=options.dir) as folder, \
            Services(Path(folder)) as services:
        use_heap("1g")
        services.start("zookeeper", "namenode", "datanode1")
        benchmark = Benchmark(options, services)
        for part in options.parts:
            getattr(benchmark, part)()
        benchmark.print_table()


if __name__ == "__main__":
    main()
