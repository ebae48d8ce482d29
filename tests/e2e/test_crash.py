"""kill -9 under concurrent writers loses no closed write. For a long run: tests/run.sh -k kill_9 --kill-rounds 200"""

import errno
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import refused

pytestmark = pytest.mark.concurrent
DAEMON_DIED = (errno.ENOTCONN, errno.ECONNABORTED)


class Writer:
    """Changes cells of its own, and knows which values each may hold after a kill. None is an absent cell."""

    def __init__(self, table, number):
        self.random = random.Random(number)
        self.acknowledged = {table / f"{row:02}-{number}" / "f/q": None for row in range(60)}
        self.outcomes = []  # What the change that is under way may leave, each as new values by cell.

    def change(self):
        cell, other = self.random.sample(list(self.acknowledged), 2)
        old = self.acknowledged[cell]
        new = self.random.randbytes(self.random.choice([20, 20, 500, 5000, 150_000]))
        kind = "put" if old is None else self.random.choice(["put", "put", "append", "remove", "rename"])
        for path in (cell, other):
            path.parent.mkdir(parents=True, exist_ok=True)
        if kind == "put":
            self.outcomes = [{cell: new}, {cell: old or b""}]
            cell.write_bytes(new)
        elif kind == "append":
            self.outcomes = [{cell: old + new}]
            with cell.open("ab") as file:
                file.write(new)
        elif kind == "remove":
            self.outcomes = [{cell: None}]
            cell.unlink()
        else:
            self.outcomes = [{cell: None, other: old}]
            cell.rename(other)
        self.acknowledged |= self.outcomes[0]
        self.outcomes = []

    def check(self):
        found = {cell: cell.read_bytes() if cell.exists() else None for cell in self.acknowledged}
        changed = {cell: value for cell, value in found.items() if value != self.acknowledged[cell]}
        assert not changed or changed in self.outcomes, f"lost or torn: {list(changed)}"
        self.acknowledged, self.outcomes = found, []


def repeat_until_killed(action, done):
    try:
        while True:
            action()
            done.release()
    except OSError as error:
        if error.errno not in DAEMON_DIED:
            raise


@pytest.mark.one_server
def test_kill_9_loses_no_closed_write(mount, request):
    fs = mount("memory=16M")
    fs.sh("mkdir t && echo 64K > t/@settings/region_size && echo 2s > t/@settings/rewind")
    writers = [Writer(fs.default / "t", number) for number in range(4)]
    generator, commands = random.Random(0), random.Random(1)

    def maintain():
        time.sleep(0.02)
        fs.ctl("t", commands.choice(["flush", "flush", "compact"]))

    for _ in range(request.config.getoption("kill_rounds")):
        done = threading.Semaphore(0)
        with ThreadPoolExecutor(len(writers) + 1) as pool:
            actions = [maintain, *(writer.change for writer in writers)]
            tasks = [pool.submit(repeat_until_killed, action, done) for action in actions]
            try:
                assert all(done.acquire(timeout=60) for _ in range(generator.randint(1, 1000)))
                print(fs.errors())
            finally:
                fs.kill()
        for task in tasks:
            task.result()
        fs.mount()
        for writer in writers:
            writer.check()
    fs.unmount()
    fs.check()


def test_a_write_that_was_not_closed_leaves_the_old_value(fs):
    file = fs.put("t/r/f/q", "old").open("wb", buffering=0)
    file.write(bytes(5_000_000))
    fs.kill()
    with refused(errno.ENOTCONN):
        file.close()
    assert fs.mount().versions("t/r/f/q") == ["old"]
