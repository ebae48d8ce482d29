#!/usr/bin/python3
"""Measures cellfs beside bindfs over ext4, ext4 itself and any other FUSE daemon, in turns, and prints the ratios.

Run it as root, since it drops the kernel's caches, after:
    mount-scripts/install-packages.sh build bench
    cmake -B build -DCELLFS_BENCHMARKS=ON && cmake --build build
"""

import argparse
import collections
import contextlib
import itertools
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import report
from report import Work
from systems import add_place_options, cellfs_command, drop_caches, fresh_system, output, timed

IDLE_SECONDS = 3
SCENARIOS = ["small", "big", "list", "large", "disk", "idle"]
PLAIN_PEERS = {"bindfs": "bindfs -f {store} {mount}", "ext4": None}

# What is shown, what the client does, the edition of the values, and whether the kernel's caches are dropped first.
CREATE = ("create", "create", 0, True)
USE = [("cold read", "read", 0, True), ("warm read", "read", 0, False), ("overwrite", "overwrite", 1, False),
       ("walk and read", "walk", 1, True), ("remove", "remove", 1, False)]


class Benchmark:
    """Each scenario is a method that notes its figures."""

    def __init__(self, options):
        self.options = options
        peers = PLAIN_PEERS | dict(peer.split("=", 1) for peer in options.peer)
        self.peers = [name for name in peers if name not in options.without]
        self.commands = {"cellfs": cellfs_command(options.build)} | {name: peers[name] for name in self.peers}
        self.samples = collections.defaultdict(lambda: collections.defaultdict(list))

    def note(self, name, work, figure):
        print(f"{name}: {work.name}: {figure:,.2f} {work.unit}", file=sys.stderr)
        self.samples[work][name].append(figure)

    def turns(self, names, rounds=None):
        """Each name once a round, and another one first in each."""
        names = collections.deque(name for name in names if name in self.commands)
        for _ in range(rounds or self.options.rounds):
            yield from names
            names.rotate()

    def fresh(self, name, store=None):
        return fresh_system(self.commands[name], self.options.dir, store)

    def client(self, system, work, size, clients=1, edition=0, first=0):
        """The seconds of the whole work, and of its 99.9th percentile item."""
        arguments = map(str, [system.table, work, size, clients, edition, first])
        return [float(figure) for figure in output(self.options.build / "tests/bench/mount_bench", *arguments).split()]

    @contextlib.contextmanager
    def plain_store(self, work, size):
        """A filled directory on ext4. Whoever uses it must leave it as it was, since --keep saves it."""
        with tempfile.TemporaryDirectory(prefix="cellfs-bench-", dir=self.options.dir) as temporary:
            store = (self.options.keep or Path(temporary)).resolve() / f"{work}-{size}"
            whole = store / "whole"
            if not whole.exists():
                shutil.rmtree(store, ignore_errors=True)
                store.mkdir(parents=True)
                with fresh_system(None, self.options.dir, store) as system:
                    self.client(system, work, size, clients=2)
            whole.unlink(missing_ok=True)
            yield store
            whole.touch()

    @contextlib.contextmanager
    def loaded(self, names, size, by_calls, by_import):
        """Those systems at once, each filled in the fastest way that it has. bindfs and ext4 share their directory."""
        with contextlib.ExitStack() as stack:
            names = [name for name in names if name in self.commands]
            plain = stack.enter_context(self.plain_store(by_calls, size)) if PLAIN_PEERS.keys() & names else None
            systems = {name: stack.enter_context(self.fresh(name, plain if name in PLAIN_PEERS else None))
                       for name in names}
            self.client(systems["cellfs"], by_import, size)
            for name in systems.keys() - {"cellfs", *PLAIN_PEERS}:
                self.client(systems[name], by_calls, size, clients=4)
            yield systems

    def time_steps(self, name, system, steps, cells, clients, sample=None, first=0):
        for shown, work, edition, cold in steps:
            if cold:
                drop_caches()
            work = "walk-some" if work == "walk" and sample else work
            seconds, _ = self.client(system, work, sample or cells, clients, edition, first)
            title = f"{shown}, {cells:,} cells, {clients} client{'s' * (clients > 1)}"
            self.note(name, Work(title, "cells/s"), (sample or cells) / seconds)

    def small(self):
        for clients in self.options.clients:
            for name in self.turns(self.commands):
                with self.fresh(name) as system:
                    self.time_steps(name, system, [CREATE, *USE], self.options.small, clients)

    def big(self):
        """Each turn takes other cells, and creates those again that it has removed."""
        cells, sample = self.options.big, self.options.sample
        firsts = itertools.cycle(range(0, cells - sample + 1, sample))
        with self.loaded(self.commands, cells, "create", "import") as systems:
            for clients in self.options.clients:
                for name in self.turns(systems):
                    self.time_steps(name, systems[name], [*USE, CREATE], cells, clients, sample, next(firsts))
            for name in self.turns(["cellfs"]):
                self.latency(systems[name])

    def latency(self, system):
        sample = min(self.options.big, 20_000)  # With fewer, two or three slow puts would decide the figure.
        with ThreadPoolExecutor() as pool:
            puts = pool.submit(self.client, system, "overwrite", sample, edition=1)
            while not puts.done():
                system.ctl("compact")
        self.note("cellfs", Work("p99.9 of a put while the table is compacted", "ms"), puts.result()[1] * 1000)

    def list(self):
        rows = self.options.rows
        with self.loaded(["cellfs", "ext4"], rows, "make-rows", "import-rows") as systems:
            for name in self.turns(systems):
                system = systems[name]
                system.restart()
                drop_caches()
                system.sh("ls -d . | wc -l")  # The programs themselves are not to be cold.
                for state in ["cold", "warm"]:
                    seconds = timed(system.sh, f"[ $(ls -U | wc -l) = {rows} ]")
                    self.note(name, Work(f"ls -U, {rows:,} rows, {state}", "rows/s"), rows / seconds)

    def large(self):
        size = self.options.large
        for name in self.turns(self.commands):
            with self.fresh(name) as system:
                for verb in ["write", "read"]:
                    drop_caches()
                    seconds, _ = self.client(system, f"{verb}-large", size)
                    self.note(name, Work(f"{verb} a value of {size:,} MiB", "MiB/s"), size / seconds)

    def disk(self):
        cells = self.options.small
        for name in self.turns(["cellfs", "ext4"], rounds=1):
            with self.fresh(name) as system:
                self.client(system, "create", cells)
                system.stop()
                self.note(name, Work(f"disk used, {cells:,} cells", "bytes a cell"), system.disk_bytes() / cells)

    def idle(self):
        with self.fresh("cellfs") as system:
            self.client(system, "create", 500)
            system.ctl("flush")
            time.sleep(IDLE_SECONDS)
            before = system.cpu_seconds()
            time.sleep(IDLE_SECONDS)
            used = max(0, system.cpu_seconds() - before)
            self.note("cellfs", Work("idle CPU", "% of a core"), used / IDLE_SECONDS * 100)
            self.note("cellfs", Work("idle memory", "MiB"), system.memory_mib("VmRSS"))


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_place_options(parser)
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=SCENARIOS)
    parser.add_argument("--small", type=int, default=20_000, metavar="CELLS", help="a table that is worked on whole")
    parser.add_argument("--big", type=int, default=1_000_000, metavar="CELLS", help="a table that is loaded first")
    parser.add_argument("--sample", type=int, default=5_000, metavar="CELLS", help="how many of those are worked on")
    parser.add_argument("--clients", nargs="+", type=int, default=[1, 4])
    parser.add_argument("--rows", type=int, default=1_000_000, help="for ls -U")
    parser.add_argument("--large", type=int, default=1024, metavar="MIB", help="the size of the large value")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of this many")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND",
                        help="another daemon, which stays in the foreground; COMMAND names {mount} and perhaps {store}")
    parser.add_argument("--without", nargs="+", choices=PLAIN_PEERS, default=[], help="leave these peers out")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep ext4's loaded tables here for the next run")
    parser.add_argument("--svg", type=Path, help="draw the speed ratios into this file")
    options = parser.parse_args()
    for folder in filter(None, [options.dir, options.keep]):
        if not folder.is_dir() or output("findmnt", "-no", "FSTYPE", "-T", folder).split()[-1] != "ext4":
            parser.error(f"{folder} is not a directory on ext4")
    if any(count <= 0 or count % 5 for count in [options.small, options.big, options.sample]):
        parser.error("cells come in multiples of five")
    if options.sample > options.big:
        parser.error("--sample is more than --big")
    return options


def main():
    options = parse_options()
    benchmark = Benchmark(options)
    for scenario in options.only:
        getattr(benchmark, scenario)()
    results = {work: {name: statistics.median(figures) for name, figures in of_systems.items()}
               for work, of_systems in benchmark.samples.items()}
    print(report.markdown(results, benchmark.peers))
    print(f"\nMedians of {options.rounds}. In brackets: how many times better cellfs is than that peer.")
    if options.svg:
        options.svg.write_text(report.svg(results, benchmark.peers))


if __name__ == "__main__":
    main()
