"""Breadth-first search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from sktune._arrays import Matrix
from sktune._connection import Deadline
from sktune._lanes import Cargo
from sktune._remote import Session
from sktune.errors import make_error
from sktune.handle import MAX_COLUMNS, Handle
from sktune.linear import SolveInfo, decode_info
from sktune.v1 import sktune_pb2 as v1


@dataclass(frozen=True)
class SearchInfo(SolveInfo):
    """Of the last source."""

    frontier_sizes: list[int]
    variants: list[str]
    """The one that ran each frontier."""
    largest_degree: int


def pattern_of(given: Any) -> Matrix:
    """As in SciPy, a sparse matrix's stored zeros are edges, and a dense one's inf and NaN not."""
    if not scipy.sparse.issparse(given):
        weights = np.ma.filled(given, 0)
        given = np.isfinite(weights) & (weights != 0)
    return Matrix.of(given, with_values=False)


class Graph(Handle):
    """Entry (i, j) of its matrix is an edge from i to j."""

    @property
    def vertices(self) -> int:
        return self._remote.summary.rows

    def bfs(
        self, source: Any, *, out: np.ndarray | None = None, timeout: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Returns depths and parents: -1 where unreached, and a source is its own parent.

        source: A vertex, or k of them, for arrays of shape (k, n).
        out: Receives both. It is int32, of shape (2 n,) or (2 n, k), and in column order.
        """
        deadline = Deadline(timeout)
        sources, trees = self._arrays(source, out)
        columns = trees.reshape((len(trees), sources.size), order="F")
        for first in range(0, sources.size, MAX_COLUMNS):
            part = slice(first, first + MAX_COLUMNS)
            self._search(Cargo(sources[part], columns[:, part]), v1.SolveRequest(), [], deadline)
        return self._halves(trees)

    def bfs_with_info(
        self, source: Any, *, verify: bool = False, timeout: float | None = None
    ) -> tuple[np.ndarray, np.ndarray, SearchInfo]:
        """As `bfs`, for 1 to 4,096 sources. `verify` checks the result against every edge."""
        sources, trees = self._arrays(source, None)
        runs: list[v1.TaskProgress] = []
        task = v1.Task(search=v1.Search(report_frontiers=True))
        cargo = Cargo(sources, trees, on_progress=runs.append)
        request = v1.SolveRequest(task=task, verify=verify)
        reply, is_shared = self._search(cargo, request, runs, Deadline(timeout))
        info = SearchInfo(
            **vars(decode_info(reply, is_shared)),
            frontier_sizes=[size for run in runs for size in run.frontier_sizes],
            variants=[run.variant for run in runs for _ in run.frontier_sizes],
            largest_degree=reply.largest_degree,
        )
        return *self._halves(trees), info

    def _arrays(self, source: Any, out: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        sources = np.asarray(source)
        if sources.ndim > 1 or (sources.size and sources.dtype.kind not in "iu"):
            raise make_error("BAD_SOURCE", "the source is an integer, or a 1-D array of them")
        if (strays := sources[(sources < 0) | (sources >= self.vertices)]).size:
            cause = f"the source {strays[0]} is outside the graph's {self.vertices} vertices"
            raise make_error("BAD_SOURCE", cause)
        shape = (2 * self.vertices, *sources.shape)
        if out is None:
            out = np.empty(shape, np.int32, order="F")
        is_fit = out.flags.f_contiguous and out.flags.writeable
        if out.shape != shape or out.dtype != np.int32 or not is_fit:
            cause = f"out must be a writable int32 array of shape {shape}, in column order"
            raise make_error("BAD_TYPE", cause)
        return sources.astype(np.int32).reshape(-1), out

    def _halves(self, trees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return trees[: self.vertices].T, trees[self.vertices :].T

    def _search(
        self,
        cargo: Cargo,
        request: v1.SolveRequest,
        runs: list[v1.TaskProgress],
        deadline: Deadline,
    ) -> tuple[v1.SolveReply, bool]:
        request.use.rhs_count = cargo.b.size

        def attempt(session: Session) -> tuple[v1.SolveReply, bool]:
            runs.clear()
            return session.on_lane(deadline, lambda lane: lane.solve(request, cargo, deadline))

        return self._remote.with_session(deadline, attempt)
