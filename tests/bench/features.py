#!/usr/bin/python3
"""Times each feature on a small table and on a large one, and checks its result.

Work on a few cells should take as long in both, and work on a whole table should grow with its rows.
"""

import argparse
import functools
import hashlib
import json
import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from records_bench import write_csv
from report import number, table
from systems import add_place_options, cellfs_command, expect, fresh_system, output, timed

REPEATS = 200
EXPORTS = {"@rows.csv": "csv", "@rows.tsv": "tsv", "@rows.jsonl": "jsonl", "@cells.jsonl": "jsonl"}


def digest(path):
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").digest()


class Features:
    """Each group yields what it did, and the milliseconds that it took. They run in this order, on one table."""

    def __init__(self, system, cellfs, folder, rows):
        self.system, self.table, self.cellfs, self.folder, self.rows = system, system.table, cellfs, folder, rows
        source = folder / "in.csv"
        write_csv(source, rows)
        system.sh(f"cat '{source}' > @import.csv")
        with source.open() as lines:
            keys = [line[:16] for line in lines][1:]
        self.keys = random.Random(1).sample(keys, REPEATS)
        self.ordered = sorted(keys)
        self.original = digest(self.table / "@rows.csv")

    def measure(self):
        for group in [self.formats, self.selections, self.versions, self.mutations, self.rewind, self.tools]:
            yield from group()

    def once(self, script):
        return timed(self.system.sh, script) * 1000

    def each(self, action):
        """The median time of an action on one random row."""
        return statistics.median(timed(action, key) for key in self.keys) * 1000

    def formats(self):
        for name, kind in EXPORTS.items():
            exported, copy = self.folder / "exported", self.table.with_name("copy")
            yield f"export `{name}`", self.once(f"cat {name} > '{exported}'")
            copy.mkdir()
            yield f"import `{name}`", self.once(f"cat '{exported}' > ../copy/@import.{kind}")
            expect(digest(copy / "@rows.csv"), self.original)
            (copy / "@ctl").write_text("drop")
            exported.unlink()
        yield "export `@raw.jsonl`", self.once(f"[ $(wc -l < @raw.jsonl) = {5 * self.rows} ]")
        yield "`@count`", self.once(f"[ $(cat @count) = {self.rows} ]")
        yield "export one column", self.once(f"[ $(wc -l < @columns=d:day/@rows.csv) = {self.rows + 1} ]")
        yield "export in reverse", self.once(f"[ $(wc -l < @reverse/@rows.csv) = {self.rows + 1} ]")

    def selections(self):
        def rows_in(selection):
            return [line[:16] for line in (self.table / selection / "@rows.csv").read_text().splitlines()[1:]]

        yield "one row by `@prefix`", self.each(lambda key: expect(rows_in(f"@prefix={key}"), [key]))
        yield "100 rows from `@start`", self.each(lambda key: expect(rows_in(f"@start={key}/@limit=100")[0], key))
        last = self.ordered[:-101:-1]
        yield "the last 100 rows", self.each(lambda _: expect(rows_in("@reverse/@limit=100"), last))

    def versions(self):
        def cell(key):
            return self.table / key / "d/day"

        def read_oldest(key):
            expect((cell(key).with_name("day@") / os.listdir(f"{cell(key)}@")[-1]).read_text()[:4], "2027")

        self.before = time.time_ns() // 1000
        yield "take a snapshot", timed((self.table / "@snapshots/first").mkdir) * 1000
        yield "add a version", self.each(lambda key: cell(key).write_text("new"))
        yield "list versions, read the oldest", self.each(read_oldest)
        recent = f"[ $(cat @since={self.before}/@count) = {REPEATS} ]"
        yield f"find {REPEATS} changed rows by `@since`", self.once(recent)

    def mutations(self):
        with (self.table / "@mutate").open("r+b", buffering=0) as file:
            def mutate(key, **members):
                file.write(json.dumps({"row": key, **members}).encode())
                expect(json.loads(file.read(4096))["ok"], True)

            yield "conditional put", self.each(functools.partial(mutate, put={"d:day": "x"}, **{"if": {"d:day": "new"}}))
            yield "add to a counter", self.each(functools.partial(mutate, add={"d:amount": 1}))
        yield "rename a row", self.each(lambda key: (self.table / key).rename(self.table / f"{key}-moved"))

    def rewind(self):
        for name, past in [("`@at`", f"@at={self.before}"), ("a snapshot", "@snapshots/first")]:
            yield f"read a cell of {name}", self.each(
                lambda key, past=past: expect((self.table / past / key / "d/day").read_text()[:4], "2027"))
        yield "export `@at`", self.once(f"[ $(wc -l < @at={self.before}/@rows.csv) = {self.rows + 1} ]")
        yield "restore one row", self.each(lambda key: self.system.ctl(f"restore first {key}"))
        yield "restore the table", timed(self.system.ctl, f"restore {self.before}") * 1000
        expect(digest(self.table / "@rows.csv"), self.original)
        (self.table / "@snapshots/first").rmdir()

    def tools(self):
        for command in ["compact", "split", "purge"]:
            yield f"`{command}`", timed(self.system.ctl, command) * 1000
        expect(digest(self.table / "@rows.csv"), self.original)
        backup = self.folder / "backup"
        yield "`cellfs backup`", timed(output, self.cellfs, "backup", self.system.root, backup) * 1000
        yield "`cellfs check`", timed(output, self.cellfs, "check", backup) * 1000
        yield "unmount and mount", timed(self.system.restart) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_place_options(parser)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 1_000_000], help="sizes, five cells a row")
    options = parser.parse_args()
    if min(options.rows) < REPEATS:
        parser.error(f"a table needs {REPEATS} rows")
    results = {}
    for rows in options.rows:
        with (fresh_system(cellfs_command(options.build), options.dir) as system,
              tempfile.TemporaryDirectory(prefix="cellfs-bench-", dir=options.dir.resolve()) as folder):
            features = Features(system, options.build.resolve() / "cellfs", Path(folder), rows)
            for work, milliseconds in features.measure():
                print(f"{rows:,} rows: {work}: {milliseconds:.3f} ms", file=sys.stderr)
                results.setdefault(work, []).append(number(milliseconds))
    print(table(["work", *(f"ms at {rows:,} rows" for rows in options.rows)],
                [[work, *figures] for work, figures in results.items()], labels=1))


if __name__ == "__main__":
    main()
