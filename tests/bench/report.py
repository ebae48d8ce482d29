"""Shows the figures of cellfs beside those of its peers, as a Markdown table and as an SVG chart."""

import math
from html import escape
from typing import NamedTuple

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"]


class Work(NamedTuple):
    name: str
    unit: str

    @property
    def is_speed(self):
        return self.unit.endswith("/s")


def ratio(work, figures, peer):
    """How many times better cellfs is than the peer, or None if they cannot be compared."""
    ours, theirs = figures["cellfs"], figures.get(peer)
    if not ours or not theirs:
        return None
    return ours / theirs if work.is_speed else theirs / ours


def number(value):
    return "-" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(header, rows, labels):
    """In Markdown. The columns after the first `labels` hold numbers."""
    rule = ["---"] * labels + ["---:"] * (len(header) - labels)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def markdown(results, peers):
    def peer_cell(work, figures, peer):
        times = ratio(work, figures, peer)
        return number(figures.get(peer)) + (f" (**{times:.2f}x**)" if times else "")

    rows = [[*work, number(figures["cellfs"]), *(peer_cell(work, figures, peer) for peer in peers)]
            for work, figures in results.items()]
    return table(["work", "unit", "cellfs", *peers], rows, labels=2)


def svg(results, peers):
    """A dot for each speed ratio, on a logarithmic axis."""
    ratios = {work.name: [ratio(work, figures, peer) for peer in peers]
              for work, figures in results.items() if work.is_speed}
    powers = [math.log2(times) for row in ratios.values() for times in row if times] + [-1, 1]
    least, most = math.floor(min(powers)), math.ceil(max(powers))
    left, right, top, pitch = 290, 830, 70, 22
    bottom = top + pitch * len(ratios)

    def x_of(times):
        return round(left + (right - left) * (math.log2(times) - least) / (most - least), 1)

    def text(x, y, words, anchor="start"):
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    def dot(x, y, peer):
        return f'<circle cx="{x}" cy="{y}" r="5" fill="{COLOURS[peer % len(COLOURS)]}"/>'

    def line(x1, y1, x2, y2, colour):
        return f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke="{colour}"/>'

    shapes = [text(left, 22, "The speed of cellfs as a multiple of each peer's. Right of 1x, cellfs is faster.")]
    for index, peer in enumerate(peers):
        shapes += [dot(left + 5 + 120 * index, 44, index), text(left + 16 + 120 * index, 48, peer)]
    for times in (2**power for power in range(least, most + 1)):
        shapes += [line(x_of(times), top - 10, x_of(times), bottom, "#333" if times == 1 else "#ddd"),
                   text(x_of(times), bottom + 16, f"{times:g}x", "middle")]
    for row, (name, of_peers) in enumerate(ratios.items()):
        y = top + pitch * row
        shapes += [text(left - 12, y + 4, name, "end"), line(left, y, right, y, "#eee")]
        shapes += [dot(x_of(times), y, index) for index, times in enumerate(of_peers) if times]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right + 30}" height="{bottom + 30}" '
        'font-family="sans-serif" font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>', *shapes, "</svg>\n"])
