"""HBase's own Java client, as another application that uses the same tables."""

import collections
import select
import subprocess
from pathlib import Path

from services import SCRIPT

SERVER_TIME = 2**63 - 1
Cell = collections.namedtuple("Cell", "row family qualifier ts value")


def as_bytes(value):
    return value if isinstance(value, bytes) else str(value).encode()


def filled(rows, columns, size):
    """What `fill` stores, as @rows.jsonl gives it."""
    for key in (f"r{row:06}" for row in range(rows)):
        qualifiers = (f"q{column:05}" for column in range(columns))
        yield {"row": key} | {f"f:{it}": ((key + it) * (size // len(key + it) + 1))[:size] for it in qualifiers}


class OtherApplication:
    def __init__(self, services):
        source = Path(__file__).with_name("OtherApplication.java")
        self._process = subprocess.Popen(
            [SCRIPT, services.folder, "java", source], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self):
        self._process.kill()
        self._process.communicate()

    def ask(self, command, table, *arguments):
        print(command, table, *("x" + as_bytes(it).hex() for it in arguments), file=self._process.stdin, flush=True)
        assert select.select([self._process.stdout], [], [], 600)[0], f"no answer to {command}"
        outcome, _, answer = self._process.stdout.readline().rstrip("\n").partition(" ")
        assert outcome == "ok", f"{command}: {answer}"
        return answer


class Table:
    """A table as the other application sees it. A cell is named by its path, ROW/FAMILY/QUALIFIER, or by a tuple."""

    def __init__(self, application, name):
        self._application = application
        self.name = name

    def __str__(self):
        return self.name

    def ask(self, command, *arguments):
        return self._application.ask(command, self.name, *arguments)

    @staticmethod
    def _place(cell):
        return tuple(map(as_bytes, cell.split("/") if isinstance(cell, str) else cell))

    def put(self, cell, value, ts=SERVER_TIME):
        self.ask("put", *self._place(cell), ts, value)

    def delete(self, cell, ts=SERVER_TIME):
        self.ask("delete", *self._place(cell), ts)

    def increment(self, cell, amount):
        return int(self.ask("increment", *self._place(cell), amount))

    def cells(self):
        """Every version, in HBase's order."""
        parts = (cell.split(",") for cell in self.ask("cells").split())
        return [Cell(*map(bytes.fromhex, it[:3]), int(it[3]), bytes.fromhex(it[4])) for it in parts]

    def newest(self):
        return {b"/".join(cell[:3]).decode(): cell.value.decode() for cell in reversed(self.cells())}

    def versions(self, cell):
        return [it.value.decode() for it in self.cells() if it[:3] == self._place(cell)]

    def watch(self, cell):
        self.ask("watch", *self._place(cell))

    def watched(self):
        """The values that the cell had since `watch`, with None while it was absent."""
        return [None if it == "absent" else bytes.fromhex(it[1:]).decode() for it in self.ask("watched").split()]
