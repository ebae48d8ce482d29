"""What users do on two mounts while the cluster is in trouble, and what must hold for them.

The mounts wait longer than any fault lasts, so every call must succeed.
"""

import collections
import ctypes
import json
import os
import random
import threading
import time
import traceback

PAUSE = 0.02
CLONE_FILES = 0x400


class Worker(threading.Thread):
    """Repeats `step` until it is told to stop or fails."""

    def __init__(self, name, fs, seed):
        super().__init__(name=name, daemon=True)
        self.fs = fs
        self.random = random.Random(f"{seed} {name}")
        self.steps = 0
        self.longest = 0
        self.failure = None
        self.stopping = threading.Event()
        self.apart = threading.Event()

    def start(self):
        super().start()
        self.apart.wait()

    def run(self):
        # A child of the main thread would close this one's files, and so wait for the fault that it is to mend.
        failed = ctypes.CDLL(None).unshare(CLONE_FILES)
        self.apart.set()
        try:
            assert not failed, "the thread cannot have descriptors of its own"
            while not self.stopping.wait(PAUSE):
                began = time.monotonic()
                self.step()
                self.longest = max(self.longest, time.monotonic() - began)
                self.steps += 1
        except Exception:
            self.failure = f"{self.name} at {time.strftime('%T')}: {traceback.format_exc()}"


def random_row(generator):
    return f"{generator.getrandbits(64):016x}"


def filling(row):
    """One node in fifty is large enough for a pack."""
    generator = random.Random(row)
    return generator.randbytes(50_000 if generator.random() < 0.02 else 100).hex()


def read_node(fs, row, number):
    """Checks a node, and gives the row of the one before it."""
    stored_number, previous, rest = (fs.default / "nodes" / row / "f/node").read_text().split()
    assert (int(stored_number), rest) == (number, filling(row)), f"node {number}, in row {row}, is wrong"
    return previous


class ListWriter(Worker):
    """Adds nodes in random rows, each naming the one before, and keeps the newest in the list's head."""

    def __init__(self, name, fs, seed):
        super().__init__(name, fs, seed)
        self.head = f"nodes/{random_row(self.random)}/f/head"
        self.length, self.newest = 0, "none"
        fs.put(self.head, self.head_text(0, "none"))

    @staticmethod
    def head_text(length, row):
        return f"{length:10} {row:16}"

    def step(self):
        row = random_row(self.random)
        family = self.fs.default / "nodes" / row / "f"
        family.parent.mkdir()
        family.mkdir()
        with (family / "node").open("x") as node:
            node.write(f"{self.length + 1} {self.newest} {filling(row)}")
        with (self.fs.default / self.head).open("r+") as head:
            head.write(self.head_text(self.length + 1, row))
        self.length, self.newest = self.length + 1, row

    def read_head(self, fs):
        length, row = (fs.default / self.head).read_text().split()
        return int(length), row

    def verify(self, fs):
        length, row = self.read_head(fs)
        assert (length, row) == (self.length, self.newest), f"{self.name} has {length} nodes of {self.length}"
        for number in range(length, 0, -1):
            row = read_node(fs, row, number)
        assert row == "none"


class ListReader(Worker):
    """On the other mount: a head is never older than the last close, nor than a head that was seen before."""

    def __init__(self, name, fs, seed, writers):
        super().__init__(name, fs, seed)
        self.writers = writers
        self.seen = collections.Counter()

    def step(self):
        writer = self.random.choice(self.writers)
        least = max(writer.length, self.seen[writer])
        length, row = writer.read_head(self.fs)
        assert length >= least, f"a stale read: {writer.name} had {least} nodes, and then {length}"
        self.seen[writer] = length
        for number in range(length, max(length - 3, 0), -1):
            row = read_node(self.fs, row, number)


class Counter(Worker):
    """Adds to the one counter, and appends the number that it got to one of a few shared cells."""

    ROW = "8"
    LOGS = [f"nodes/{row}/f/log" for row in "26ae"]

    def __init__(self, name, fs, seed):
        super().__init__(name, fs, seed)
        self.numbers = []

    def step(self):
        with open(self.fs.default / "nodes/@mutate", "r+b", buffering=0) as mutate:
            mutate.write(json.dumps({"row": self.ROW, "add": {"f:count": 1}}).encode() + b"\n")
            self.numbers.append(json.loads(mutate.read(1000))["values"]["f:count"])
        with (self.fs.default / self.random.choice(self.LOGS)).open("a") as log:
            log.write(f"{self.numbers[-1]}\n")

    @classmethod
    def verify(cls, fs, counters):
        given = sorted(number for counter in counters for number in counter.numbers)
        assert given == list(range(1, len(given) + 1)), "the counter skipped a number, or gave one twice"
        assert int((fs.default / "nodes" / cls.ROW / "f/count").read_text()) == len(given)
        logged = sorted(int(line) for log in cls.LOGS for line in (fs.default / log).read_text().splitlines())
        assert logged == given, "an append was lost or applied twice"


class Administrator(Worker):
    """Splits, merges, moves, flushes and compacts. A fault may make any of these fail."""

    MOST_REGIONS = 24

    def __init__(self, name, fs, seed):
        super().__init__(name, fs, seed)
        self.done = collections.Counter()
        self.failed = collections.Counter()

    def step(self):
        cluster, row = self.fs.cluster, random_row(self.random)
        action = self.random.choice(["move", "move", "move", "split", "split", "merge", "flush", "compact"])
        if action == "split" and len(self.fs.regions("nodes")) >= self.MOST_REGIONS:
            action = "merge"
        try:
            if action == "move":
                lines = [line.split() for line in cluster.run("status", cluster.url).stdout.splitlines()]
                name = self.random.choice([words[1] for words in lines if words[:1] == ["server"]] or ["nobody"])
                succeeded = cluster.run("move", cluster.url, "default/nodes", row, name).returncode == 0
            else:
                self.fs.ctl("nodes", f"{action} {row}" if action in ["split", "merge"] else action)
                succeeded = True
        except OSError:
            succeeded = False
        (self.done if succeeded else self.failed)[action] += 1
        self.stopping.wait(self.random.uniform(0, 2))


class Workload:
    def __init__(self, mounts, seed):
        one, other = mounts
        one.spread("nodes", ["5", "b"])
        one.sh("echo 1M > nodes/@settings/region_size")
        for log in Counter.LOGS:
            one.put(log, "")
        lists = [[ListWriter(f"list {side}{number}", fs, seed) for number in [1, 2]] for side, fs in zip("ab", mounts)]
        self.writers = lists[0] + lists[1]
        self.readers = [ListReader("reader a", one, seed, lists[1]), ListReader("reader b", other, seed, lists[0])]
        self.counters = [Counter("counter a", one, seed), Counter("counter b", other, seed)]
        self.administrator = Administrator("administrator", one, seed)
        self.users = self.writers + self.readers + self.counters
        self.workers = [*self.users, self.administrator]

    def start(self):
        for worker in self.workers:
            worker.start()

    def check(self):
        failures = [worker.failure for worker in self.workers if worker.failure]
        assert not failures, "\n".join(failures)

    def stop(self, timeout):
        for worker in self.workers:
            worker.stopping.set()
        for worker in self.workers:
            worker.join(timeout)
            assert not worker.is_alive(), f"{worker.name} hangs"
        self.check()

    def verify(self, fs):
        for writer in self.writers:
            writer.verify(fs)
        Counter.verify(fs, self.counters)
        rows = sum(writer.length + 1 for writer in self.writers) + len(Counter.LOGS) + 1
        assert int(fs.sh("cat nodes/@count")) == len(os.listdir(fs.default / "nodes")) == rows
        assert self.administrator.done["move"] and self.administrator.done["split"], "no region has moved or split"

    def summary(self):
        return (f"{sum(writer.length for writer in self.writers):,} nodes, "
                f"{sum(reader.steps for reader in self.readers):,} heads read, "
                f"the counter at {sum(counter.steps for counter in self.counters):,}; "
                f"the longest wait {max(user.longest for user in self.users):.1f} s; "
                f"done {dict(self.administrator.done)}, failed {dict(self.administrator.failed)}")
