#!/usr/bin/env python3
"""Implicit time steps of a reacting flow, by Newton's method, with sktune and with SciPy's splu.

u' = laplacian(u) - wind . grad(u) + 20 (u - u^3) on a square. Start sktuned, then:

    examples/newton.py [--side 200] [--steps 10]
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import splu

import sktune

STEP_SECONDS = 0.01
RATE = 20


def simulate(
    linear: sp.csc_array, steps: int, solve: Callable[[sp.csc_array, np.ndarray], np.ndarray]
) -> tuple[np.ndarray, int, float]:
    """Returns the last state, the number of Newton iterations and the seconds spent solving."""
    jacobian = linear.copy()
    columns = np.repeat(np.arange(linear.shape[1]), np.diff(linear.indptr))
    diagonal = np.flatnonzero(linear.indices == columns)
    u = np.random.default_rng(1).uniform(0, 2, linear.shape[0])
    iterations, seconds = 0, 0.0
    for _ in range(steps):
        before, change = u.copy(), np.inf
        while change > 1e-10:
            residual = linear @ u - before - STEP_SECONDS * RATE * (u - u**3)
            jacobian.data[diagonal] = linear.data[diagonal] - STEP_SECONDS * RATE * (1 - 3 * u**2)
            start = time.perf_counter()
            correction = solve(jacobian, residual)
            seconds += time.perf_counter() - start
            u -= correction
            change = np.abs(correction).max()
            iterations += 1
    return u, iterations, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--side", type=int, default=200)
    parser.add_argument("--steps", type=int, default=10)
    args = parser.parse_args()
    line = sp.diags_array([-1.05, 2, -0.95], offsets=[-1, 0, 1], shape=(args.side, args.side))
    transport = args.side**2 * sp.kronsum(line, line)
    linear = sp.csc_array(sp.eye_array(args.side**2) + STEP_SECONDS * transport)

    with sktune.connect() as client:
        start = time.perf_counter()
        lu = client.splu(linear)
        first_seconds = time.perf_counter() - start
        # One call carries the new values and b, and returns a checked x.
        ours, count, seconds = simulate(linear, args.steps, lambda J, b: lu.solve(b, values=J.data))
    print(f"sktune: {count} iterations in {seconds:.3f} s, after {first_seconds:.3f} s to factor")

    # Of SciPy's orderings, this one suits a symmetric pattern.
    theirs, count, seconds = simulate(
        linear, args.steps, lambda J, b: splu(J, permc_spec="MMD_AT_PLUS_A").solve(b)
    )
    print(f"SciPy:  {count} iterations in {seconds:.3f} s")
    print(f"The two differ by {np.abs(ours - theirs).max():.1e}")


if __name__ == "__main__":
    main()
