#!/usr/bin/env python3
"""Write the LU benchmark's matrices: lu_workloads.py OUT_DIR [--scale S] [--seed N]"""

import argparse
from collections.abc import Callable
from functools import reduce
from pathlib import Path

import numpy as np
import scipy.sparse as sp
import scipy.spatial

Rng = np.random.Generator


def convection(rows: float, dimensions: int, rng: Rng) -> sp.spmatrix:
    """Convection and diffusion on a square or a cube, by central differences."""
    side = max(3, round(rows ** (1 / dimensions)))
    lines = [
        sp.diags([-1 - wind, 2.0, -1 + wind], [-1, 0, 1], shape=(side, side))
        for wind in rng.uniform(0.05, 0.3, dimensions)
    ]
    return reduce(sp.kronsum, lines)


def laplacian(size: int, ends: np.ndarray, weights: np.ndarray) -> sp.spmatrix:
    links = sp.coo_matrix((weights, (ends[0], ends[1])), shape=(size, size)).tocsr()
    links += links.T
    return sp.diags(np.ravel(links.sum(axis=1))) - links


def power_flow(rows: float, rng: Rng) -> sp.spmatrix:
    """The Jacobian of a transmission grid: a spanning tree of neighbours, and 0.4 loops a bus."""
    buses = int(rows) // 2
    triangles = scipy.spatial.Delaunay(rng.random((buses, 2))).simplices
    ends = np.array([triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()])
    candidates = sp.coo_matrix((rng.uniform(1, 2, ends.shape[1]), ends), shape=(buses, buses))
    tree = np.array(sp.csgraph.minimum_spanning_tree(candidates).nonzero())
    lines = np.hstack([tree, ends[:, rng.choice(ends.shape[1], int(0.4 * buses))]])
    admittance = laplacian(
        buses, lines, np.exp(2 + rng.standard_normal(lines[0].size))
    ) + 0.01 * sp.eye(buses)
    return sp.kron(admittance, np.array([[1, 0.2], [-0.2, 1]]))


def supply_network(rows: float, rng: Rng) -> sp.spmatrix:
    """A chip's resistor mesh in nodal analysis. Its voltage sources leave zeros on the diagonal."""
    ends = np.array(sp.triu(convection(rows, 2, rng), 1).nonzero())
    nodes = int(ends.max()) + 1
    ends = ends[:, rng.random(ends.shape[1]) < 0.75]
    mesh = laplacian(nodes, ends, np.exp(rng.standard_normal(ends[0].size))) + 1e-3 * sp.eye(nodes)
    sources = sp.eye(nodes, format="csr")[rng.choice(nodes, nodes // 100, replace=False)]
    return sp.bmat([[mesh, sources.T], [sources, None]])


MATRICES: dict[str, tuple[float, Callable[[float, Rng], sp.spmatrix]]] = {
    "power_flow_100k": (1e5, power_flow),
    "power_flow_500k": (5e5, power_flow),
    "supply_250k": (2.5e5, supply_network),
    "grid2d_100k": (1e5, lambda rows, rng: convection(rows, 2, rng)),
    "grid2d_500k": (5e5, lambda rows, rng: convection(rows, 2, rng)),
    "grid3d_30k": (3e4, lambda rows, rng: convection(rows, 3, rng)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for name, (rows, make) in MATRICES.items():
        matrix = make(rows * args.scale, np.random.default_rng(args.seed))
        sp.save_npz(args.out / f"{name}.npz", sp.csr_matrix(matrix), compressed=False)


if __name__ == "__main__":
    main()
