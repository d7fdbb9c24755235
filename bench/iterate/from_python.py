#!/usr/bin/env python3
"""Time whole solves from Python beside SciPy's, with the same factors, against a running sktuned.

from_python.py [NAME ...] [--server ADDRESS] [--scale S]
"""

import argparse
import time
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as linalg

import sktune

PROBLEMS = {"poisson2d": (2, 0.0), "poisson3d": (3, 0.0), "windy2d": (2, 0.1), "windy3d": (3, 0.1)}
TOLERANCE = 1e-8


def grid(points: float, dimensions: int, wind: float) -> Any:
    side = round(points ** (1 / dimensions))
    line = sp.diags_array([-1 - wind, 2, -1 + wind], offsets=[-1, 0, 1], shape=(side, side))
    return reduce(sp.kronsum, [line] * dimensions).tocsr()


def incomplete_inverse(A: Any) -> linalg.LinearOperator:
    """ILU(0), and so IC(0) too. On these stencils it changes only the diagonal."""
    lower, upper = sp.tril(A, -1), sp.triu(A, 1)
    couplings, pivots, last = lower.multiply(upper.T).tocsr(), A.diagonal(), np.zeros(0)
    while not np.array_equal(pivots, last):
        pivots, last = A.diagonal() - couplings @ (1 / pivots), pivots
    # SuperLU's own solve is several times faster than spsolve_triangular.
    first, second = (
        linalg.splu(factor.tocsc(), "NATURAL", diag_pivot_thresh=0)
        for factor in (lower / pivots + sp.eye_array(len(pivots)), upper + sp.diags_array(pivots))
    )
    return linalg.LinearOperator(A.shape, lambda b: second.solve(first.solve(b)))


def timed(A: Any, b: np.ndarray, solve: Callable[[], tuple[np.ndarray, Any]]) -> tuple[float, Any]:
    start = time.perf_counter()
    x, info = solve()
    seconds = time.perf_counter() - start
    if info != 0 or np.linalg.norm(b - A @ x) > 1.01 * TOLERANCE * np.linalg.norm(b):
        print(f"(a true residual was {np.linalg.norm(b - A @ x) / np.linalg.norm(b):.1e})")
    return seconds, info


def compare(client: sktune.Client, name: str, scale: float) -> None:
    dimensions, wind = PROBLEMS[name]
    A = grid(1e6 * scale, dimensions, wind)
    b = np.random.default_rng(1).uniform(-1, 1, A.shape[0])
    method, kind = ("bicgstab", "ilu0") if wind else ("cg", "ic0")
    ours, theirs = getattr(client, method), getattr(linalg, method)

    first_seconds, _ = timed(A, b, lambda: ours(A, b, M=kind, rtol=TOLERANCE))
    with client.matrix(A) as m, getattr(client, kind)(A) as M:
        m.tune(effort="quick")
        M.tune(effort="quick")
        ours(m, b, M=M, maxiter=2)
        seconds, info = timed(A, b, lambda: ours(m, b, M=M, rtol=TOLERANCE))

    steps: list[None] = []
    options = {"M": incomplete_inverse(A), "callback": lambda _: steps.append(None)}
    peer_seconds, _ = timed(A, b, lambda: theirs(A, b, rtol=TOLERANCE, **options))
    print(
        f"| {name} | {first_seconds:.3f} | {info.iterations} | {seconds:.3f} | {len(steps)} "
        f"| {peer_seconds:.2f} | {peer_seconds / seconds:.1f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help=f"default: {' '.join(PROBLEMS)}")
    parser.add_argument("--server")
    parser.add_argument("--scale", type=float, default=1.0)
    args = parser.parse_args()
    print(
        "| Problem | First call, s | Iterations | Tuned, s | SciPy's iterations | Its s | Ratio |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    with sktune.connect(args.server) as client:
        for name in args.names or PROBLEMS:
            compare(client, name, args.scale)


if __name__ == "__main__":
    main()
