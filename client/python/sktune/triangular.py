"""Triangular solves."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from sktune._arrays import as_real, copy_into
from sktune._connection import Deadline
from sktune._lanes import Lane
from sktune._remote import RemoteMatrix
from sktune.errors import make_error
from sktune.handle import PLAN_SOURCES, Handle, PlanSource, Trans, encode_use
from sktune.v1 import sktune_pb2 as v1

_MAX_COLUMNS = 4096  # Of one request.


@dataclass(frozen=True)
class SolveInfo:
    plan_source: PlanSource
    plan_id: str
    """Equal ids give equal bits on equal input."""
    run_seconds: float
    """In the server, from host memory to host memory."""
    backward_error: float | None
    used_shared_memory: bool


class Triangular(Handle, LinearOperator):  # type: ignore[misc]
    """As a `LinearOperator` it is the inverse, as SciPy's solvers want of `M`: `t @ b` solves."""

    def __init__(self, remote: RemoteMatrix, dtype: np.dtype) -> None:
        Handle.__init__(self, remote)
        LinearOperator.__init__(self, dtype, (remote.summary.rows, remote.summary.columns))
        self.lower = remote.summary.triangle == v1.TRIANGLE_LOWER

    def solve(
        self,
        b: Any,
        trans: Trans = "N",
        *,
        out: np.ndarray | None = None,
        timeout: float | None = None,
    ) -> np.ndarray:
        """Returns x, in the shape of b: (n,) or (n, k). `out` receives it, and may be b itself."""
        b, x = self._vectors(b, out)
        deadline = Deadline(timeout)
        if b.ndim == 1:
            self._run(b, x, v1.SolveRequest(use=encode_use(trans, 1)), deadline)
        else:
            for first in range(0, b.shape[1], _MAX_COLUMNS):
                part = np.s_[:, first : first + _MAX_COLUMNS]
                request = v1.SolveRequest(use=encode_use(trans, b[part].shape[1]))
                self._run(b[part], x[part], request, deadline)
        return x

    def solve_with_info(
        self,
        b: Any,
        trans: Trans = "N",
        *,
        out: np.ndarray | None = None,
        measure_error: bool = False,
        verify: bool = False,
        timeout: float | None = None,
    ) -> tuple[np.ndarray, SolveInfo]:
        """As `solve`, for 1 to 4,096 columns. `verify` also runs the serial reference."""
        b, x = self._vectors(b, out)
        use = encode_use(trans, 1 if b.ndim == 1 else b.shape[1])
        request = v1.SolveRequest(use=use, measure_error=measure_error, verify=verify)
        reply, is_shared = self._run(b, x, request, Deadline(timeout))
        error = reply.backward_error if reply.HasField("backward_error") else None
        source = PLAN_SOURCES[reply.plan.source]
        return x, SolveInfo(source, reply.plan.id, reply.run_seconds, error, is_shared)

    def _vectors(self, given: Any, out: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        b = as_real(given, "b")
        rows = self.shape[0]
        if b.ndim not in (1, 2) or len(b) != rows:
            raise make_error(
                "LENGTH_MISMATCH", f"b has shape {b.shape}, not ({rows},) or ({rows}, k)"
            )
        if out is None:
            return b, np.empty(b.shape, self.dtype, order="F")
        if out.shape != b.shape or out.dtype != self.dtype or not out.flags.writeable:
            raise make_error(
                "BAD_TYPE", f"out must be a writable {self.dtype} array of shape {b.shape}"
            )
        # An attempt that fails half-way must leave b whole for the next.
        return b.copy("F") if np.may_share_memory(b, out) else b, out

    def _run(
        self, b: np.ndarray, x: np.ndarray, request: v1.SolveRequest, deadline: Deadline
    ) -> tuple[v1.SolveReply, bool]:
        columns = x if x.flags.f_contiguous else np.empty(x.shape, x.dtype, order="F")

        def solve(lane: Lane) -> v1.SolveReply:
            return lane.solve(request, b, columns, deadline)

        result = self._remote.with_session(
            deadline, lambda session: session.on_lane(deadline, solve)
        )
        if columns is not x:
            copy_into(x, columns)
        return result

    def _matvec(self, b: np.ndarray) -> np.ndarray:
        return self.solve(b)

    def _rmatvec(self, b: np.ndarray) -> np.ndarray:
        return self.solve(b, "T")

    _matmat = _matvec
    _rmatmat = _rmatvec
