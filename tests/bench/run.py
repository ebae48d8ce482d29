#!/usr/bin/python3
"""Measures cellfs beside bindfs over ext4, ext4 itself and any other FUSE daemon, in turns, and prints the ratios.

Run it as root, since it drops the kernel's caches, after:
    mount-scripts/install-packages.sh build bench
    cmake -B build -DCELLFS_BENCHMARKS=ON && cmake --build build
"""

import argparse
import collections
import functools
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import report
from report import Work
from systems import add_place_options, cellfs_command, drop_caches, fresh_system, output, timed

IDLE_SECONDS = 3
SCENARIOS = ["cells", "list", "large", "disk", "latency", "idle"]


class Scenarios:
    """Each yields the figures that it measures on a fresh system."""

    def __init__(self, options):
        self.options = options

    def selected(self):
        for name in self.options.only:
            if name == "cells":
                yield from (functools.partial(self.cells, count=count, clients=clients)
                            for count in self.options.cells for clients in self.options.clients)
            else:
                yield getattr(self, name)

    def client(self, system, work, size, clients=1, edition=0):
        """The seconds of the whole work, and of its 99.9th percentile item."""
        arguments = map(str, [system.table, work, size, clients, edition])
        return [float(figure) for figure in output(self.options.build / "tests/bench/mount_bench", *arguments).split()]

    def cells(self, system, count, clients):
        steps = [("create", "create", 0, True), ("cold read", "read", 0, True), ("warm read", "read", 0, False),
                 ("overwrite", "overwrite", 1, False), ("walk and read", "walk", 1, True),
                 ("remove", "remove", 1, False)]
        for name, work, edition, cold in steps:
            if cold:
                drop_caches()
            seconds, _ = self.client(system, work, count, clients, edition)
            yield Work(f"{name}, {count:,} cells, {clients} client{'s' * (clients > 1)}", "cells/s"), count / seconds

    def list(self, system):
        rows = self.options.rows
        self.client(system, "make-rows", rows)
        drop_caches()
        system.sh("ls -d . | wc -l")  # The programs themselves are not to be cold.
        for state in ["cold", "warm"]:
            seconds = timed(system.sh, f"[ $(ls -U | wc -l) = {rows} ]")
            yield Work(f"ls -U, {rows:,} rows, {state}", "rows/s"), rows / seconds

    def large(self, system):
        size = self.options.large
        for verb in ["write", "read"]:
            drop_caches()
            seconds, _ = self.client(system, f"{verb}-large", size)
            yield Work(f"{verb} a value of {size:,} MiB", "MiB/s"), size / seconds

    def disk(self, system):
        count = max(self.options.cells)
        self.client(system, "create", count)
        system.stop()
        if any(system.store.iterdir()):
            yield Work(f"disk used, {count:,} cells", "bytes a cell"), system.disk_bytes() / count

    def latency(self, system):
        count = max(self.options.cells)
        self.client(system, "create", count)
        with ThreadPoolExecutor() as pool:
            puts = pool.submit(self.client, system, "overwrite", count, edition=1)
            while (system.table / "@ctl").exists() and not puts.done():
                system.ctl("compact")
        yield Work("p99.9 of a put, while cellfs compacts", "ms"), puts.result()[1] * 1000

    def idle(self, system):
        if system.daemon:
            self.client(system, "create", 500)
            time.sleep(IDLE_SECONDS)
            before = system.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            yield Work("idle CPU", "% of a core"), max(0, system.cpu_seconds() - before) / IDLE_SECONDS * 100
            yield Work("idle memory", "MiB"), system.memory_mib("VmRSS")


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_place_options(parser)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=SCENARIOS)
    parser.add_argument("--cells", nargs="+", type=int, default=[20_000], help="table sizes, in multiples of five")
    parser.add_argument("--clients", nargs="+", type=int, default=[1, 4])
    parser.add_argument("--rows", type=int, default=1_000_000, help="for ls -U")
    parser.add_argument("--large", type=int, default=1024, metavar="MIB", help="the size of the large value")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of this many")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND",
                        help="another daemon, which stays in the foreground; COMMAND names {mount} and perhaps {store}")
    parser.add_argument("--svg", type=Path, help="draw the speed ratios into this file")
    options = parser.parse_args()
    if output("findmnt", "-no", "FSTYPE", "-T", options.dir).split()[-1] != "ext4":
        parser.error(f"{options.dir} is not on ext4: choose another with --dir")
    if any(count <= 0 or count % 5 for count in options.cells):
        parser.error("--cells takes multiples of five")
    return options


def main():
    options = parse_options()
    peers = {"bindfs": "bindfs -f {store} {mount}", "ext4": None} | dict(peer.split("=", 1) for peer in options.peer)
    turns = collections.deque([("cellfs", cellfs_command(options.build)), *peers.items()])
    samples = collections.defaultdict(lambda: collections.defaultdict(list))
    for _ in range(options.rounds):
        for scenario in Scenarios(options).selected():
            for name, command in turns:
                with fresh_system(command, options.dir) as system:
                    for work, figure in scenario(system):
                        print(f"{name}: {work.name}: {figure:,.2f} {work.unit}", file=sys.stderr)
                        samples[work][name].append(figure)
        turns.rotate()

    results = {work: {name: statistics.median(figures) for name, figures in of_systems.items()}
               for work, of_systems in samples.items()}
    print(report.markdown(results, list(peers)))
    print(f"\nMedians of {options.rounds}. In brackets: how many times better cellfs is than that peer.")
    if options.svg:
        options.svg.write_text(report.svg(results, list(peers)))


if __name__ == "__main__":
    main()
