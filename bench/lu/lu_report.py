#!/usr/bin/env python3
"""Turn bench_lu's lines, on standard input, into a Markdown table."""

import itertools
import json
import statistics
import sys

PEERS = {"klu": "KLU", "cusolver": "cusolverRf", "cudss": "cuDSS"}


def main() -> None:
    measured = [json.loads(line) for line in sys.stdin]
    lines = [line for line in measured if "ours_seconds" in line["figures"]]
    for line, other in itertools.product(lines, measured):
        if other["matrix"] == line["matrix"]:
            line["figures"] = other["figures"] | line["figures"]
    peers = [peer for peer in PEERS if any(f"{peer}_seconds" in line["figures"] for line in lines)]
    heads = ["Matrix", "Rows", "L + U", "First, s", "Untuned, ms", "Tuned, ms", "Error"]
    for peer in peers:
        heads += [f"{PEERS[peer]}, ms", "Error", "Speed-up"]
    print(f"| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    ratios: dict[str, list[float]] = {peer: [] for peer in peers}
    for line in lines:
        figures = line["figures"]
        cells = [
            line["matrix"],
            f"{line['rows']:,}",
            f"{figures['ours_entries']:,.0f}",
            f"{figures['ours_first_seconds']:.2g}",
            f"{1e3 * figures['estimated_seconds']:.3g}",
            f"{1e3 * figures['ours_seconds']:.3g}",
            f"{figures['ours_backward_error']:.0e}",
        ]
        for peer in peers:
            if (seconds := figures.get(f"{peer}_seconds")) is None:
                cells += ["", "", ""]
                continue
            ratios[peer].append(seconds / figures["ours_seconds"])
            error = figures[f"{peer}_backward_error"]  # JSON has null for infinity.
            shown = "inf" if error is None else f"{error:.0e}"
            cells += [f"{1e3 * seconds:.4g}", shown, f"{ratios[peer][-1]:.2f}"]
        print(f"| {' | '.join(cells)} |")
    print(f"\n{lines[0]['machine']}")
    for peer, own in ratios.items():
        mean = statistics.geometric_mean(own)
        print(f"Beside {PEERS[peer]}: geometric mean {mean:.2f}, worst {min(own):.2f}")


if __name__ == "__main__":
    main()
