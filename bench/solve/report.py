#!/usr/bin/env python3
"""Turn the lines that bench_solve prints into Markdown tables."""

import argparse
import json
import statistics
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

Figures = dict[str, float]


@dataclass
class Result:
    matrix: str
    rows: int
    entries: int
    levels: int
    csr_bytes: int
    machine: str
    figures: Figures
    plans: dict[str, str]


def best(figures: Figures, *names: str) -> float:
    """The least of those that were measured. It is a KeyError if the last was not."""
    return min(figures[names[-1]], *(figures[name] for name in names if name in figures))


def drift(figures: Figures, name: str) -> float:
    ratio = figures[name] / figures[f"{name}_recorded"]
    return max(ratio, 1 / ratio)


TIMES = {
    "cuSPARSE": "cusparse_resident",
    "with copies": "cusparse_host",
    "MKL": "mkl",
    "Serial": "serial",
    "Resident": "resident",
    "Host to host": "host",
    "CPU only": "cpu",
}
SPEEDUPS: dict[str, Callable[[Figures], float]] = {
    "Resident": lambda f: f["cusparse_resident"] / f["resident"],
    "Host to host": lambda f: best(f, "cusparse_host", "mkl", "serial") / f["host"],
    "CPU only": lambda f: best(f, "mkl", "serial") / f["cpu"],
}
COSTS: dict[str, Callable[[Figures], float]] = {
    "CPU only, over the serial loop": lambda f: f["cpu"] / f["serial"],
    "First answer, over MKL's analysis and solve": lambda f: (
        f["first_answer"] / f["mkl_first_answer"]
    ),
    "The same with validation and analysis": lambda f: (
        (f["upload"] + f["first_answer"]) / f["mkl_first_answer"]
    ),
    "Estimated plan, over the tuned one": lambda f: f["estimated"] / f["host"],
    "Tuning, in seconds": lambda f: f["tuning"],
    "New values, in serial solves": lambda f: f["new_values"] / f["serial"],
    "Served time, over or under the recorded one": lambda f: drift(f, "host"),
    "Host memory of a CPU plan, over CSR's": lambda f: 1 + f["cpu_heap_bytes"] / f["csr_bytes"],
    "GPU memory of a resident plan, over CSR's": lambda f: (
        f["resident_device_bytes"] / f["csr_bytes"]
    ),
}


def ratios(results: Sequence[Result], measure: Callable[[Figures], float]) -> dict[str, float]:
    """By matrix; empty if a solver that the measure needs did not run."""
    try:
        return {r.matrix: measure(r.figures | {"csr_bytes": r.csr_bytes}) for r in results}
    except KeyError:
        return {}


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print("", "| " + " | ".join(header) + " |", "|---" + "|--:" * (len(header) - 1) + "|", sep="\n")
    for row in rows:
        print("| " + " | ".join(row) + " |")


def microseconds(seconds: float) -> str:
    return f"{1e6 * seconds:,.{1 if seconds < 1e-4 else 0}f}"


def print_times(results: Sequence[Result]) -> None:
    times = {title: name for title, name in TIMES.items() if name in results[0].figures}
    speedups = {title: ratios(results, measure) for title, measure in SPEEDUPS.items()}

    def cell(result: Result, title: str) -> str:
        speedup = speedups.get(title, {}).get(result.matrix)
        return microseconds(result.figures[times[title]]) + (
            f" ({speedup:.1f}x)" if speedup else ""
        )

    print_table(
        ["Matrix", "Entries", "Levels", *times],
        (
            [r.matrix, f"{r.entries:,}", f"{r.levels:,}", *(cell(r, t) for t in times)]
            for r in results
        ),
    )


def print_summary(
    title: str,
    results: Sequence[Result],
    measures: dict[str, Callable[[Figures], float]],
    higher_is_better: bool,
) -> None:
    rows = []
    for name, measure in measures.items():
        found = {matrix: ratio for matrix, ratio in ratios(results, measure).items() if ratio > 0}
        if found:
            worst = sorted(found, key=found.__getitem__)[0 if higher_is_better else -1]
            mean = statistics.geometric_mean(found.values())
            rows.append([name, f"{mean:.2f}", f"{found[worst]:.2f} ({worst})"])
    print_table([title, "Geometric mean", "Worst"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plans", action="store_true", help="also list the plans")
    args = parser.parse_args()
    results = [Result(**json.loads(line)) for line in sys.stdin]
    print(f"Times in microseconds, on {results[0].machine.strip(', ')}")
    print_times(results)
    print_summary("Speed-up over the best peer", results, SPEEDUPS, higher_is_better=True)
    print_summary("Cost", results, COSTS, higher_is_better=False)
    for result in results if args.plans else []:
        for figure, plan in result.plans.items():
            print(f"{result.matrix}, {figure}: {'; '.join(plan.splitlines())}")


if __name__ == "__main__":
    main()
