#!/usr/bin/python3
"""Imports and exports one CSV file of random keys, through the mount and with the sqlite3 shell."""

import argparse
import random
import statistics
import tempfile
from pathlib import Path

from report import Work, markdown
from systems import add_place_options, cellfs_command, fresh_system, output, timed

COLUMNS = ["name", "city", "amount", "day", "note"]


def write_csv(path, rows):
    generator = random.Random(1)
    words = [generator.randbytes(generator.randrange(3, 7)).hex() for _ in range(10_000)]
    with path.open("w") as file:
        file.write(",".join(["row", *(f"d:{column}" for column in COLUMNS)]) + "\n")
        for _ in range(rows):
            name, city, *note = generator.choices(words, k=5)
            amount, day = generator.randrange(10**6), generator.randrange(1, 29)
            file.write(f"{generator.getrandbits(64):016x},{name},{city},{amount},2027-01-{day:02},{' '.join(note)}\n")


def digest(path, sort=False):
    """Of the records, without the quotes and carriage returns that sqlite3 adds. An export sorts rows and columns."""
    fields = ",".join(f"${COLUMNS.index(column) + 2}" for column in sorted(COLUMNS))
    order = f"| awk -F, -v OFS=, '{{print $1,{fields}}}' | LC_ALL=C sort -S 2G" if sort else ""
    return output("bash", "-eo", "pipefail", "-c", f"""tail -n +2 '{path}' | tr -d '"\\r' {order} | cksum""")


def measure_sqlite(source, exported):
    """The seconds to import and to export."""
    with tempfile.TemporaryDirectory(dir=source.parent) as folder:
        shell = ["sqlite3", f"{folder}/db", "PRAGMA cache_size = -262144"]
        output(*shell, f"CREATE TABLE t (row TEXT PRIMARY KEY, {' TEXT, '.join(COLUMNS)} TEXT) WITHOUT ROWID")
        return (timed(output, *shell, f".import --csv --skip 1 '{source}' t"),
                timed(output, *shell, ".mode csv", ".headers on", f".once '{exported}'",
                      f"SELECT row, {', '.join(sorted(COLUMNS))} FROM t"))


def measure_cellfs(options, script, exported):
    with fresh_system(cellfs_command(options.build), options.dir) as system:
        return timed(system.sh, script), timed(system.sh, f"cat @rows.csv > '{exported}'")


def measure(options, rows):
    with tempfile.TemporaryDirectory(prefix="cellfs-bench-", dir=options.dir.resolve()) as folder:
        source, exported = Path(folder, "in.csv"), Path(folder, "out.csv")
        write_csv(source, rows)
        expected = digest(source, sort=True)
        by_command = f"'{options.build.resolve()}/cellfs' import . '{source}'"
        by_file = f"cat '{source}' > @import.csv; sync ."
        ways = {"sqlite3": lambda: measure_sqlite(source, exported),
                "command": lambda: measure_cellfs(options, by_command, exported),
                "file": lambda: measure_cellfs(options, by_file, exported)}
        runs = {way: [] for way in ways}
        for _ in range(options.runs):
            for way, run in ways.items():
                runs[way].append(run())
                if digest(exported) != expected:
                    raise RuntimeError(f"{way} gave back other records than it was given")
                exported.unlink()
        seconds = {way: [statistics.median(times) for times in zip(*pairs)] for way, pairs in runs.items()}
        size = f"{rows:,} rows ({source.stat().st_size / 1e6:.0f} MB)"
    return {Work(f"{work}, {size}", "s"): {"cellfs": seconds[way][step], "sqlite3": seconds["sqlite3"][step]}
            for work, way, step in [("cellfs import", "command", 0), ("@import.csv", "file", 0),
                                    ("@rows.csv", "command", 1)]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_place_options(parser)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000], help="sizes (default: a million)")
    parser.add_argument("--runs", type=int, default=3, help="runs to take the median of (default: 3)")
    options = parser.parse_args()
    results = {}
    for rows in options.rows:
        results |= measure(options, rows)
    print(markdown(results, ["sqlite3"]))


if __name__ == "__main__":
    main()
