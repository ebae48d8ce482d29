#!/usr/bin/python3
"""Measures the engine beside RocksDB, in turns, and prints the ratios."""

import argparse
import collections
import statistics
import tempfile
from pathlib import Path

import report
from report import Work
from systems import add_place_options, output

ENGINES = {"cellfs": "engine_cellfs", "RocksDB": "engine_rocksdb"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_place_options(parser)
    parser.add_argument("--cells", type=int, default=5_000_000)
    parser.add_argument("--value", type=int, default=100, metavar="BYTES")
    parser.add_argument("--keys", choices=["random", "sequential"], default="random")
    parser.add_argument("--values", choices=["half", "text"], default="half", help="half repeated, or real text")
    parser.add_argument("--operations", type=int, default=200_000, help="of each kind; a tenth as many scans")
    parser.add_argument("--rounds", type=int, default=3, help="each figure is the median of this many")
    parser.add_argument("--svg", type=Path, help="draw the speed ratios into this file")
    options = parser.parse_args()

    arguments = [str(it) for it in (options.cells, options.value, options.keys, options.values, options.operations)]
    samples = collections.defaultdict(lambda: collections.defaultdict(list))
    for _ in range(options.rounds):
        for engine, program in ENGINES.items():
            with tempfile.TemporaryDirectory(dir=options.dir) as folder:
                lines = output(options.build / "tests/bench" / program, f"{folder}/store", *arguments).splitlines()
            for name, unit, figure in (line.split("\t") for line in lines):
                samples[Work(name, unit)][engine].append(float(figure))

    results = {work: {engine: statistics.median(figures) for engine, figures in of_engines.items()}
               for work, of_engines in samples.items()}
    print(report.markdown(results, ["RocksDB"]))
    if options.svg:
        options.svg.write_text(report.svg(results, ["RocksDB"]))


if __name__ == "__main__":
    main()
