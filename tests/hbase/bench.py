#!/usr/bin/python3 -B
"""Measures our client of Apache HBase beside HBase's own, on one region server.

Run it as root, after:
    cmake -B build -DCELLFS_BENCHMARKS=ON && cmake --build build
"""

import argparse
import os
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path

PEERS = Path(__file__).resolve().parents[1] / "cluster_bench"
sys.path.append(str(PEERS))

from run import PROGRAMS, SCRIPT, Client, Services, use_heap  # noqa: E402  It also finds the harness.
from harness import Shell  # noqa: E402

WORKS = [("scan-all", 1), ("scan-50", 1), ("get", 1), ("get", 16), ("put", 1), ("put", 16)]


def cpu_seconds(client):
    user, system = Path(f"/proc/{client.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def measure(client, *command, units=None):
    """Units of work a second, and microseconds of the client's CPU for each."""
    cpu, start = cpu_seconds(client), time.monotonic()
    rate = float(client.ask(*command))
    return rate, 1e6 * (cpu_seconds(client) - cpu) / (units or rate * (time.monotonic() - start))


def print_row(title, java_rounds, our_rounds):
    (java, java_cpu), (ours, our_cpu) = (map(statistics.median, zip(*it)) for it in [java_rounds, our_rounds])
    print(f"| {title} | {java:,.0f} | {ours:,.0f} | {ours / java:.2f} | {java_cpu:.3g} | {our_cpu:.3g} |"
          f" {our_cpu / java_cpu:.2f} |", flush=True)


def time_first_cat(folder, url):
    seconds = []
    for _ in range(11):
        start, end = map(float, Shell(folder).lines(f"""
            echo $EPOCHREALTIME; cellfs mount {url} mnt > /dev/null; trap 'cellfs unmount mnt' EXIT
            cat mnt/default/bench/0000000000000000/f/q0 > /dev/null; echo $EPOCHREALTIME"""))
        seconds.append(end - start)
    print(f"\nFrom the mount command to the first cat: {statistics.median(seconds) * 1000:.0f} ms,"
          f" at most {max(seconds) * 1000:.0f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=400_000)
    parser.add_argument("--seconds", type=float, default=1, help="of each of three rounds, whose middle one counts")
    parser.add_argument("--dir", type=Path, default="/var/tmp", help="where the data goes (default: /var/tmp)")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="cellfs-bench-", dir=options.dir) as folder, \
            Services(Path(folder)) as services:
        use_heap("4g")
        services.start("zookeeper", "namenode", "datanode1", "hbase-master1", "hbase-server1")
        url = f"hbase://{services.address('hbase-master1')}"
        with Client(SCRIPT, folder, "java", PEERS / "HBaseClient.java", options.rows) as java, \
                Client(PROGRAMS / "cluster_bench/cluster_client", url, options.rows) as ours:
            print("| | Java, /s | cellfs, /s | Ratio | Java, µs of CPU | cellfs, µs of CPU | Ratio |", "|---" * 7 + "|",
                  sep="\n")
            # Each first load warms the compilers. Each table is flushed, so that it weighs on no later figure.
            for name in ["warm", "timed"]:
                our_load = measure(ours, "load-into", name, units=options.rows * 5)
                ours.ask("flush")
                java_load = measure(java, "load", units=options.rows * 5)
                java.ask("flush")
            print_row("load", [java_load], [our_load])
            ours.ask("share")
            for work, clients in WORKS:
                rounds = [[measure(it, "rate", work, clients, seconds) for it in [java, ours]]
                          for seconds in [2 * options.seconds] + 3 * [options.seconds]]
                print_row(f"{work}, {clients} at a time", *zip(*rounds[1:]))
        time_first_cat(Path(folder), url)


if __name__ == "__main__":
    main()
