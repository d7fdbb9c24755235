#!/usr/bin/env python3
"""Turn the lines of run.py, from files or standard input, into Markdown tables.

A cell is the alternative's time over sktune's, for each device in turn. It is bold where sktune is
slower by more than the transport's fixed cost, which is the same call's time on a matrix of one
row, and a quarter more for that time's noise. The CLI has no such allowance.
"""

import fileinput
import json
from typing import Any

Record = dict[str, Any]

OPERATIONS = {
    "triangular": "Triangle",
    "product": "Product",
    "iteration": "CG",
    "lu": "LU",
    "tridiagonal": "Tridiagonal",
    "bfs": "Search",
}
INTERFACES = {"cpp": "C++", "python": "Python", "cli": "CLI"}
TRANSPORTS = {"host": "same host", "tcp": "TCP"}
STATES = {"cached": "With a stored plan", "cold": "The first answer, with no stored plan"}
KEY = "operation", "size", "interface", "transport", "device", "state"


def figure(number: float) -> str:
    if number < 0.095:
        return f"{number:.1g}" if number >= 0.001 else "<0.001"
    return f"{number:,.{0 if number >= 9.95 else 1 if number >= 0.995 else 2}f}"


def duration(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{figure(1e6 * seconds)} µs"
    return f"{figure(1e3 * seconds)} ms" if seconds < 1 else f"{figure(seconds)} s"


class Results:
    def __init__(self, records: list[Record]) -> None:
        self.ours = [record for record in records if record["transport"] != "alternative"]
        self.devices = list(dict.fromkeys(record["device"] for record in self.ours))
        self._known = {tuple(record[name] for name in KEY): record for record in records}

    def find(self, like: Record, **changes: str) -> Record:
        return self._known.get(tuple((like | changes)[name] for name in KEY), {})

    def alternative_seconds(self, record: Record) -> float:
        state = "cold" if record["interface"] == "cli" else record["state"]
        found = self.find(record, transport="alternative", device="none", state=state)
        return float(found.get("seconds", "nan"))

    def allowed_seconds(self, record: Record) -> float:
        floor = self.find(record, operation="triangular", size="floor")
        fixed = 0 if record["interface"] == "cli" else 1.25 * float(floor["seconds"])
        return self.alternative_seconds(record) + fixed

    def cell(self, like: Record) -> str:
        ratios = []
        for record in (self.find(like, device=device) for device in self.devices):
            ratio = figure(self.alternative_seconds(record) / record["seconds"]) if record else "?"
            is_slow = record and record["seconds"] > self.allowed_seconds(record)
            ratios.append(f"**{ratio}**" if is_slow else ratio)
        return " / ".join(ratios)


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def print_table(results: Results, state: str) -> None:
    print(f"{STATES[state]}, for `--device` {' / '.join(results.devices)}:\n")
    headings = [f"{name}: alternative | Same host | TCP" for name in INTERFACES.values()]
    print_row("Operation", "Rows", *headings)
    print("|---|" + "--:|" * (1 + 3 * len(INTERFACES)))
    for operation, name in OPERATIONS.items():
        own = [r for r in results.ours if r["operation"] == operation and r["size"] != "floor"]
        for size, rows in {record["size"]: record["rows"] for record in own}.items():
            cells = []
            for interface in INTERFACES:
                like = {
                    "operation": operation,
                    "size": size,
                    "interface": interface,
                    "state": state,
                }
                cells.append(duration(results.alternative_seconds(like)))
                cells += [results.cell(like | {"transport": way}) for way in TRANSPORTS]
            print_row(name, f"{rows:,}", *cells)
    floors = [r for r in results.ours if r["size"] == "floor" and r["state"] == state]
    costs = [
        " / ".join(
            duration(r["seconds"]) for r in floors if (r["interface"], r["transport"]) == way
        )
        for interface in INTERFACES
        for way in ((interface, None), (interface, "host"), (interface, "tcp"))
    ]
    print_row("sktune's time for one row", "1", *costs)
    print()


def describe(record: Record) -> str:
    return ", ".join(record[name] for name in KEY)


def main() -> None:
    with fileinput.input() as lines:
        records = [json.loads(line) for line in lines]
    results = Results(records)
    for state in STATES:
        print_table(results, state)

    wrong = [record for record in records if not record["is_right"]]
    print(f"{len(records) - len(wrong)} of {len(records)} answers were right.")
    for record in wrong:
        print(f"- Wrong: {describe(record)}")
    for record in results.ours:
        if (record["plan_source"] == "estimated") != (record["state"] == "cold"):
            print(f"- The plan was {record['plan_source']}: {describe(record)}")

    timed = [record for record in results.ours if record["size"] != "floor"]
    gaps = [record for record in timed if record["seconds"] > results.allowed_seconds(record)]
    print(f"\n{len(gaps)} of {len(timed)} times are in bold. The worst:\n")
    for record in sorted(gaps, key=lambda r: results.allowed_seconds(r) / r["seconds"])[:10]:
        times = duration(record["seconds"]), duration(results.alternative_seconds(record))
        print(f"- {describe(record)}: {' beside '.join(times)}")


if __name__ == "__main__":
    main()
