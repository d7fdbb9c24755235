#!/usr/bin/env python3
"""Time sktune's Matrix Market reader beside SciPy's mmread, both on all cores.

Without files it writes a general, a symmetric and a pattern matrix of its own. Runs alternate, and
each figure is a median.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse as sp


def write_examples(folder: Path, entries: int) -> list[Path]:
    rng = np.random.default_rng(1)
    size = entries // 8
    rows = np.sort(rng.integers(0, size, entries))
    columns = (rows * rng.random(entries)).astype(np.int64)
    lower = sp.coo_matrix((rng.uniform(-1, 1, entries), (rows, columns)), shape=(size, size))
    scipy.io.mmwrite(folder / "general.mtx", lower, symmetry="general")
    scipy.io.mmwrite(folder / "symmetric.mtx", lower, symmetry="symmetric")
    scipy.io.mmwrite(folder / "pattern.mtx", lower, field="pattern", symmetry="general")
    return sorted(folder.glob("*.mtx"))


def compare(reader: Path, file: Path, repeats: int) -> str:
    our_seconds, scipy_seconds = [], []
    for _ in range(repeats):
        seconds, entries = subprocess.check_output([reader, file], text=True).split()
        our_seconds.append(float(seconds))
        start = time.perf_counter()
        matrix = scipy.io.mmread(file)
        scipy_seconds.append(time.perf_counter() - start)
        if matrix.nnz != int(entries):
            raise SystemExit(f"{file}: sktune read {entries} entries, and SciPy {matrix.nnz}")
    megabytes = file.stat().st_size / 1e6
    ours, theirs = statistics.median(our_seconds), statistics.median(scipy_seconds)
    return (
        f"| {file.name} | {megabytes:.0f} | {megabytes / ours:.0f} | {megabytes / theirs:.0f} "
        f"| {theirs / ours:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binaries", type=Path, help="the folder that holds sktune_bench_read")
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--entries", type=int, default=10_000_000, help="of each written matrix")
    parser.add_argument("--repeats", type=int, default=5)
    args = parser.parse_args()

    print(f"| File | MB | sktune, MB/s | SciPy {scipy.__version__}, MB/s | Speed-up |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for file in args.files or write_examples(Path(folder), args.entries):
            print(compare(args.binaries.resolve() / "sktune_bench_read", file, args.repeats))


if __name__ == "__main__":
    main()
