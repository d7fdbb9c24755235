#!/usr/bin/env python3
"""Runs bench_search on each graph, adds SciPy's time, and prints a table of host-to-host figures.

SciPy's depths from each graph's first source must equal sktune's.

    compare.py build/bin/bench_search [--OPTION[=VALUE]...] GRAPH...
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import breadth_first_order, dijkstra

PEERS = ("serial queue", "SciPy", "GraphBLAS")
PATIENCE_SECONDS = 1


def scipy_seconds(exported: Path) -> float:
    """The mean time for an order and parents, which is less than the others return."""
    words = np.fromfile(exported, dtype=np.int32)
    vertices, source_count = (int(word) for word in words[:2])
    edges = int(words[2 + vertices])
    _, offsets, targets, sources, depths = np.split(
        words, np.cumsum([2, vertices + 1, edges, source_count])
    )
    graph = csr_matrix((np.ones(edges), targets, offsets), shape=(vertices, vertices))
    distances = dijkstra(graph, indices=sources[0], unweighted=True)
    if not np.array_equal(np.where(np.isinf(distances), -1, distances), depths):
        sys.exit("the depths differ from SciPy's")
    times: list[float] = []
    for source in sources:
        start = time.perf_counter()
        breadth_first_order(graph, source)
        times.append(time.perf_counter() - start)
        if sum(times) > PATIENCE_SECONDS:
            break
    return statistics.mean(times)


def measure(command: list[str], graph: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        exported = Path(folder) / "graph"
        output = subprocess.check_output([*command, f"--export={exported}", graph], text=True)
        lines = [json.loads(line) for line in output.splitlines()[1:]]
        seconds = {line["figure"]: line["mean_seconds"] for line in lines}
        return seconds | {"SciPy": scipy_seconds(exported)}


def main() -> None:
    graphs = [word for word in sys.argv[2:] if not word.startswith("--")]
    if not graphs:
        sys.exit(__doc__)
    command = [word for word in sys.argv[1:] if word not in graphs]
    print("| Graph | sktune, µs |", " | ".join(PEERS), "| Over the best | Over the queue |")
    print("|---|" + "--:|" * (len(PEERS) + 3))
    over_best, over_queue = [], []
    for graph in graphs:
        seconds = measure(command, graph)
        ours = seconds["host to host"]
        over_best.append(min(seconds[peer] for peer in PEERS if peer in seconds) / ours)
        over_queue.append(seconds["serial queue"] / ours)
        cells = [Path(graph).name.partition(".")[0]]
        for name in ("host to host", *PEERS):
            cells.append(f"{1e6 * seconds[name]:,.1f}" if name in seconds else "")
        print("|", " | ".join(cells), f"| {over_best[-1]:.2f} | {over_queue[-1]:.2f} |", flush=True)
    print(f"\nOver the best peer, geometric mean: {statistics.geometric_mean(over_best):.2f}")
    print(f"Over the serial queue, at worst: {min(over_queue):.2f}")


if __name__ == "__main__":
    main()
