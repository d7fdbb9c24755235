#!/usr/bin/env python3
"""Draw the lines of bench_solve as the chart in the README: chart.py < LINES > docs/speed.svg"""

import html
import json
import math
import sys
from pathlib import Path

sys.path[0] = str(Path(__file__).resolve().parents[1])
from solve.report import SPEEDUPS, Result, ratios  # noqa: E402

SERIES = {
    "Resident": ("#0072b2", "GPU memory, over cuSPARSE"),
    "Host to host": ("#d55e00", "Host memory, over the best peer"),
    "CPU only": ("#009e73", "No GPU, over MKL or a serial loop"),
}
WIDTH, HEIGHT = 860, 400
LEFT, TOP, BOTTOM = 56, 44, 280
TICKS = (0.5, 1, 2, 4, 8, 16, 32, 64)


def height_of(ratio: float) -> float:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(BOTTOM - share * (BOTTOM - TOP), 1)


def main() -> None:
    results = [Result(**json.loads(line)) for line in sys.stdin]
    speedups = {title: ratios(results, SPEEDUPS[title]) for title in SERIES}
    order = sorted(speedups["Host to host"], key=speedups["Host to host"].__getitem__)
    step = (WIDTH - LEFT - 10) / len(order)
    places = {name: round(LEFT + step * (rank + 0.5), 1) for rank, name in enumerate(order)}

    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"')
    print(' font-family="sans-serif" font-size="12" text-anchor="end">')
    print(f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>')
    for tick in TICKS:
        y, colour = height_of(tick), "black" if tick == 1 else "#ddd"
        print(f'<path d="M{LEFT} {y}H{WIDTH - 10}" stroke="{colour}"/>')
        print(f'<text x="{LEFT - 6}" y="{y + 4:.1f}">{tick}x</text>')
    for name, x in places.items():
        turn = f"translate({x + 4:.1f} {BOTTOM + 10}) rotate(-60)"
        print(f'<text transform="{turn}">{html.escape(name)}</text>')
    for rank, (title, (colour, legend)) in enumerate(SERIES.items()):
        print(f'<g fill="{colour}"><circle cx="{LEFT + 260 * rank}" cy="18" r="4"/>')
        print(f'<text x="{LEFT + 260 * rank + 10}" y="22" text-anchor="start">{legend}</text>')
        for name, ratio in speedups[title].items():
            print(f'<circle cx="{places[name]}" cy="{height_of(ratio)}" r="4"/>')
        print("</g>")
    print("</svg>")


if __name__ == "__main__":
    main()
