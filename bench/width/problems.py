"""Each operation's inputs, and the check of its answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.csgraph

from lu.lu_workloads import power_flow
from workloads import Rng, band, from_edges, lower_triangle, path, power_law, side, star_stencil

SEED = 2718  # The kernels were developed on other seeds and sizes.
SMALL_ROWS = {"tiny": 130, "middling": 23_000}
SIZES = [*SMALL_ROWS, "large"]


def with_random_values(pattern: Any, rng: Rng) -> Any:
    return lower_triangle(pattern, rng) + lower_triangle(pattern.T, rng).T


def varied_poisson(rows: float, rng: Rng) -> Any:
    """A 3D Laplacian in unknowns of various scales."""
    laplacian = star_stencil(side(rows, 3), 3)
    scales = sp.diags(rng.uniform(1, 2, laplacian.shape[0]))
    return scales @ laplacian @ scales


def social_graph(rows: float, rng: Rng) -> Any:
    """Searches start at vertex 0, so that is joined to the hub."""
    graph = power_law(rows, rng)
    hub = np.diff(graph.indptr).argmax(keepdims=True)
    return graph + from_edges(graph.shape[0], np.zeros_like(hub), hub)


# The rows of the large input, and its generator.
INPUTS: dict[str, tuple[float, Callable[[float, Rng], Any]]] = {
    "triangular": (2.6e6, lambda rows, rng: lower_triangle(star_stencil(side(rows, 3), 3), rng)),
    "product": (9e5, lambda rows, rng: with_random_values(band(rows, rng), rng)),
    "iteration": (7e5, varied_poisson),
    "lu": (2.2e5, power_flow),
    "tridiagonal": (3e6, lambda rows, rng: with_random_values(path(int(rows)), rng)),
    "bfs": (1e6, social_graph),
}


@dataclass
class Problem:
    """The size "floor" is a single row, whose time is a transport's fixed cost."""

    operation: str
    size: str
    folder: Path

    def file(self, suffix: str) -> Path:
        return self.folder / f"{self.operation}_{self.size}{suffix}"

    def write(self, scale: float) -> None:
        rng = np.random.default_rng(SEED)
        large_rows, generate = INPUTS[self.operation]
        rows = SMALL_ROWS.get(self.size, large_rows * scale)
        matrix = sp.csr_matrix(sp.eye(1) if self.size == "floor" else generate(rows, rng))
        matrix.sum_duplicates()
        field = "pattern" if self.operation == "bfs" else "real"
        scipy.io.mmwrite(self.file(".mtx"), matrix, field=field, symmetry="general")
        sp.save_npz(self.file(".npz"), matrix, compressed=False)
        np.save(self.file(".b.npy"), rng.uniform(-1, 1, matrix.shape[0]))
        if self.operation == "bfs":
            depths = scipy.sparse.csgraph.dijkstra(matrix, indices=0, unweighted=True)
            np.save(self.file(".depths.npy"), np.where(np.isinf(depths), -1, depths))

    @cached_property
    def matrix(self) -> Any:
        return sp.load_npz(self.file(".npz"))

    @cached_property
    def sizes(self) -> Any:
        return abs(self.matrix)

    @cached_property
    def b(self) -> Any:
        return np.load(self.file(".b.npy"))

    def is_solved_by(self, x: np.ndarray) -> bool:
        """By the bounds of docs/. A search's columns are any depths, and then the parents."""
        A, b = self.matrix, self.b
        if self.operation == "bfs":
            return self._is_search_tree(x.astype(np.int64).reshape(len(b), -1))
        if x.shape != b.shape:
            return False
        if self.operation == "iteration":
            return bool(np.linalg.norm(b - A @ x) <= 1e-8 * np.linalg.norm(b))
        if self.operation == "product":
            x, b = b, x
        is_componentwise = self.operation in ("triangular", "product")
        scale = self.sizes @ (abs(x) if is_componentwise else np.full_like(x, abs(x).max()))
        return bool(np.all(abs(b - A @ x) <= 1e-14 * (scale + abs(b))))

    def _is_search_tree(self, columns: np.ndarray) -> bool:
        depths, parents = np.load(self.file(".depths.npy")), columns[:, -1]
        children = np.flatnonzero(depths > 0)
        return bool(
            all(np.array_equal(given, depths) for given in columns.T[:-1])
            and np.array_equal(parents[1:] < 0, depths[1:] < 0)
            and np.array_equal(depths[parents[children]], depths[children] - 1)
            # The graph is symmetric, and a child's row is the shorter to look through.
            and np.all(self.matrix[children, parents[children]])
        )
