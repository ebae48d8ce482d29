#!/usr/bin/python3
"""Measures how cellfs holds up at large sizes, and prints each figure beside its target. Run it as root."""

import argparse
import base64
import os
import random
import resource
import statistics

from systems import add_place_options, cellfs_command, drop_caches, expect, fresh_system, timed

MIB = 1 << 20
CASES = ["listing", "wide_row", "large_value", "appends", "removal", "big_store", "regions", "tables", "history",
         "snapshot"]


class Cases:
    """Each works on a fresh store, and yields what it measured, the figure and the target."""

    def __init__(self, system, options):
        self.system = system
        self.table = system.table
        self.options = options

    def scaled(self, count):
        return max(1, round(count * self.options.factor))

    def peak_memory(self, work):
        return f"peak memory: {work}", f"{self.system.memory_mib('VmHWM'):.0f} MiB", f"< {2 * self.options.memory} MiB"

    def count_lines(self, command, wanted):
        """The seconds that a command takes to print that many lines."""
        return timed(lambda: expect(int(self.system.sh(f"{command} | wc -l")), wanted))

    def load_rows(self, count):
        self.system.sh(f"{{ printf 'row\\tf:q\\n'; seq -f '%09.0f\tvalue' {count}; }} | cat > @import.tsv")

    def listing(self):
        rows = self.scaled(5_000_000)
        self.load_rows(rows)
        self.system.restart()
        yield f"ls -U | head -1, {rows:,} rows", f"{self.count_lines('ls -U | head -1', 1) * 1000:.0f} ms", "< 50 ms"
        yield self.peak_memory(f"ls -U of {rows:,} rows, in {self.count_lines('ls -U', rows):.1f} s")
        yield self.peak_memory(f"find over {rows:,} cells, in {self.count_lines('find -type f -size 1', rows):.1f} s")

    def wide_row(self):
        cells = self.scaled(1_000_000)
        self.system.sh(f"""seq -f '{{"row":"r","f:%09.0f":"value"}}' {cells} | cat > @import.jsonl""")
        self.system.restart()
        seconds = self.count_lines("ls -lU r/f", cells + 1)
        yield self.peak_memory(f"ls -lU of a row of {cells:,} cells, in {seconds:.1f} s")

    def large_value(self):
        size = self.scaled(2048)
        written = self.system.sh(f"mkdir -p r/f; head -c {size}M /dev/urandom | tee r/f/q | cksum")
        drop_caches()
        seconds = timed(self.system.sh, "cp r/f/q r/f/copy")
        drop_caches()
        expect(self.system.sh("cksum < r/f/copy"), written)
        yield self.peak_memory(f"a value of {size:,} MiB, copied in {seconds:.1f} s")

    def growth(self, what, seconds_for):
        few = self.scaled(10_000)
        short, long = seconds_for(few), seconds_for(10 * few)
        return f"{10 * few:,} {what} against {few:,}", f"{long / short:.1f}x ({long:.2f} s)", "about 10x"

    def appends(self):
        self.system.sh("mkdir -p r/f")

        def append(count):
            seconds = timed(self.system.sh, f"for i in $(seq {count}); do echo line $i >> r/f/{count}; done")
            self.count_lines(f"cat r/f/{count}", count)
            return seconds

        yield self.growth("appends", append)

    def removal(self):
        def remove(count):
            self.load_rows(count)
            return timed(self.system.sh, "printf '%s\\n' * | xargs rm -r")

        yield self.growth("rows under rm -r", remove)
        yield "the next ls", f"{self.count_lines('ls', 0) * 1000:.0f} ms", "instant"

    def big_store(self):
        size, per_row = 10_000, 10
        count = self.scaled(10 * self.options.memory * MIB / size / per_row) * per_row
        generator = random.Random(0)

        def path(cell):
            return self.table / f"{cell // per_row * 2654435761 % 2**32:08x}/f/{cell % per_row}"

        def put(cells):
            for cell in cells:
                path(cell).parent.mkdir(parents=True, exist_ok=True)
                path(cell).write_bytes(random.Random(cell).randbytes(size))

        def get(cells):
            for cell in cells:
                expect(path(cell).read_bytes(), random.Random(cell).randbytes(size))

        yield self.peak_memory(f"{count * size / MIB:,.0f} MiB loaded in {timed(put, range(count)):.0f} s")
        drop_caches()
        yield self.peak_memory(f"a fifth read in {timed(get, generator.sample(range(count), count // 5)):.0f} s")
        yield self.peak_memory(f"all scanned in {self.count_lines('cat @rows.jsonl', count // per_row):.0f} s")
        self.system.stop()
        yield "mount after a clean stop", f"{timed(self.system.start):.2f} s", "< 0.5 s"
        latest = generator.sample(range(count), count // 20)
        put(latest)
        self.system.kill()
        yield "mount after a kill", f"{timed(self.system.start):.2f} s", "< 2 s"
        get(latest)

    def regions(self):
        count = self.scaled(10_000)
        resource.prlimit(self.system.daemon.pid, resource.RLIMIT_NOFILE, (1024, 1024))
        self.load_rows(10 * count)
        rows = random.Random(0).sample(range(10, 10 * count, 10), count - 1)
        seconds = [timed(self.system.ctl, f"split {row:09}") for row in rows]
        for which, tenth in {"first": seconds[:count // 10], "last": seconds[-count // 10:]}.items():
            yield f"a split, in the {which} tenth of {count:,}", f"{statistics.median(tenth) * 1000:.2f} ms", ""
        seconds = [timed((self.table / f"{row:09}/f/q").write_text, "new") for row in rows]
        yield "the first write to each region", f"{statistics.median(seconds) * 1000:.2f} ms", ""
        self.system.ctl("compact")
        self.count_lines("cat @regions", count + 1)
        self.count_lines("cat @rows.jsonl", 10 * count)
        yield self.peak_memory(f"{count:,} regions, within 1,024 open files")
        self.system.stop()
        yield f"mount of {count:,} regions", f"{timed(self.system.start):.2f} s", ""

    def tables(self):
        count, rows = self.scaled(1_000), 1_000
        resource.prlimit(self.system.daemon.pid, resource.RLIMIT_NOFILE, (1024, 1024))
        tables = [self.table.parent / f"t{number}" for number in range(count)]
        for table in tables:
            table.mkdir()
            records = b"".join(b"%d\t%s\n" % (row, base64.b64encode(os.urandom(200))) for row in range(rows))
            (table / "@import.tsv").write_bytes(b"row\tf:q\n" + records)
            (table / "0/f/large").write_bytes(os.urandom(100_000))
        for table in tables:
            expect((table / "@rows.jsonl").read_bytes().count(b"\n"), rows)
        yield self.peak_memory(f"{count:,} tables of {rows:,} rows, within 1,024 open files")
        self.system.stop()
        yield f"mount of {count:,} tables", f"{timed(self.system.start):.2f} s", ""

    def history(self):
        count = self.scaled(100_000)
        self.system.sh(f"""mkdir -p worn/f fresh/f
                           for i in $(seq {count}); do echo $i > worn/f/q; done
                           cp worn/f/q fresh/f""")

        def read(row):
            # An export is never answered from the kernel's cache.
            export = self.table / f"@prefix={row}/@rows.jsonl"
            return statistics.median(timed(lambda: expect(str(count) in export.read_text(), True)) for _ in range(300))

        for state in ["in memory", "flushed"]:
            ratio = read("worn") / read("fresh")
            yield f"reading a cell overwritten {count:,} times, {state}", f"{ratio:.2f}x", "1x a fresh one"
            self.system.ctl("flush")

    def snapshot(self):
        rows, batch = self.scaled(1_000_000), 50_000
        for first in range(0, rows, batch):
            with (self.table / "@import.tsv").open("wb") as records:
                records.write(b"row\tf:q\n")
                records.writelines(b"%09d\t%s\n" % (row, base64.b64encode(os.urandom(10_000)))
                                   for row in range(first, min(rows, first + batch)))
        self.system.ctl("flush")
        os.sync()
        seconds = timed((self.table / "@snapshots/s").mkdir)
        yield f"a snapshot of {self.system.disk_bytes() / 1e9:.2f} GB, flushed", f"{seconds * 1000:.0f} ms", "< 100 ms"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_place_options(parser)
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--factor", type=float, default=1, help="multiplies every size")
    parser.add_argument("--memory", type=int, default=512, metavar="MIB", help="the daemon's budget (default: 512)")
    options = parser.parse_args()
    print("| what | measured | target |\n| --- | ---: | --- |")
    for case in options.only:
        with fresh_system(cellfs_command(options.build, "-o", f"memory={options.memory}M"), options.dir) as system:
            for row in getattr(Cases(system, options), case)():
                print("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |", flush=True)


if __name__ == "__main__":
    main()
