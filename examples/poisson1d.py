#!/usr/bin/env python3
"""-u'' = pi^2 sin(pi x) on [0, 1], with u = 0 at both ends, so u = sin(pi x). Start sktuned first.

Central differences are of second order: the error falls fourfold as the grid doubles.
"""

import numpy as np

import sktune


def main() -> None:
    with sktune.connect() as client:
        for points in 64 << np.arange(8):
            spacing = 1 / points
            exact = np.sin(np.pi * spacing * np.arange(1, points))
            load = (np.pi * spacing) ** 2 * exact
            u = client.solve_tridiagonal(-1, np.full(points - 1, 2), -1, load)
            print(f"{points:4} points: largest error {np.abs(u - exact).max():.3e}")


if __name__ == "__main__":
    main()
