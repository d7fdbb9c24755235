"""What every handle that takes vectors to vectors has in common."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse.linalg import LinearOperator

from sktune._arrays import Matrix, as_real, copy_into
from sktune._connection import Deadline
from sktune._lanes import Cargo
from sktune._remote import RemoteMatrix, Session
from sktune.errors import make_error
from sktune.handle import MAX_COLUMNS, PLAN_SOURCES, Handle, PlanSource, Trans, encode_use
from sktune.v1 import sktune_pb2 as v1


@dataclass(frozen=True)
class SolveInfo:
    plan_source: PlanSource
    plan_id: str
    """Equal ids give equal bits on equal input."""
    run_seconds: float
    """In the server, from host memory to host memory."""
    backward_error: float | None
    used_shared_memory: bool


def decode_info(reply: v1.SolveReply, is_shared: bool) -> SolveInfo:
    error = reply.backward_error if reply.HasField("backward_error") else None
    source = PLAN_SOURCES[reply.plan.source]
    return SolveInfo(source, reply.plan.id, reply.run_seconds, error, is_shared)


class LinearHandle(Handle, LinearOperator):  # type: ignore[misc]
    """As a `LinearOperator` it does what its handle is for."""

    def __init__(self, remote: RemoteMatrix) -> None:
        Handle.__init__(self, remote)
        LinearOperator.__init__(self, remote.dtype, (remote.summary.rows, remote.summary.columns))

    def _cargo(
        self,
        given: Any,
        trans: Trans,
        out: np.ndarray | None = None,
        initial: Any = None,
        on_progress: Callable[[v1.TaskProgress], None] | None = None,
    ) -> Cargo:
        b = as_real(given, "the vector")
        x_rows, b_rows = self.shape if trans == "N" else self.shape[::-1]
        if b.ndim not in (1, 2) or len(b) != b_rows:
            cause = f"the vector has shape {b.shape}, not ({b_rows},) or ({b_rows}, k)"
            raise make_error("LENGTH_MISMATCH", cause)
        shape = (x_rows, *b.shape[1:])
        if (
            initial is not None
            and (initial := as_real(initial, "the initial vector")).shape != shape
        ):
            cause = f"the initial vector has shape {initial.shape}, not {shape}"
            raise make_error("LENGTH_MISMATCH", cause)
        if out is None:
            return Cargo(b, np.empty(shape, self.dtype, order="F"), initial, on_progress)
        if out.shape != shape or out.dtype != self.dtype or not out.flags.writeable:
            cause = f"out must be a writable {self.dtype} array of shape {shape}"
            raise make_error("BAD_TYPE", cause)
        # An attempt that fails half-way must leave the inputs whole for the next.
        if initial is not None and np.may_share_memory(initial, out):
            initial = initial.copy("F")
        return Cargo(b.copy("F") if np.may_share_memory(b, out) else b, out, initial, on_progress)

    def _run(
        self, cargo: Cargo, trans: Trans, request: v1.SolveRequest, deadline: Deadline
    ) -> tuple[v1.SolveReply, bool]:
        """One request, for 1 to 4,096 columns. Also says whether it went through shared memory."""
        x = cargo.x
        request.use.CopyFrom(encode_use(trans, 1 if x.ndim == 1 else x.shape[1]))
        if not x.flags.f_contiguous:
            cargo = replace(cargo, x=np.empty_like(x, order="F"))

        def solve(session: Session) -> tuple[v1.SolveReply, bool]:
            return session.on_lane(deadline, lambda lane: lane.solve(request, cargo, deadline))

        if cargo.values is None:
            result = self._remote.with_session(deadline, solve)
        else:
            result = self._remote.change_values(cargo.values, deadline, solve)
        if cargo.x is not x:
            copy_into(x, cargo.x)
        return result

    def _run_in_parts(
        self, cargo: Cargo, trans: Trans, request: v1.SolveRequest, timeout: float | None
    ) -> np.ndarray:
        """For any number of columns."""
        deadline = Deadline(timeout)
        if cargo.x.ndim == 1:
            self._run(cargo, trans, request, deadline)
            return cargo.x
        for first in range(0, cargo.x.shape[1], MAX_COLUMNS):
            part = np.s_[:, first : first + MAX_COLUMNS]
            initial = None if cargo.initial is None else cargo.initial[part]
            own = Cargo(cargo.b[part], cargo.x[part], initial, values=cargo.values)
            self._run(own, trans, request, deadline)
        return cargo.x

    def _matvec(self, b: np.ndarray) -> np.ndarray:
        return self._run_in_parts(self._cargo(b, "N"), "N", v1.SolveRequest(), None)

    def _rmatvec(self, b: np.ndarray) -> np.ndarray:
        return self._run_in_parts(self._cargo(b, "T"), "T", v1.SolveRequest(), None)

    _matmat = _matvec
    _rmatmat = _rmatvec


class Inverse(LinearHandle):
    """A handle that solves."""

    def solve(
        self,
        b: Any,
        trans: Trans = "N",
        *,
        out: np.ndarray | None = None,
        timeout: float | None = None,
    ) -> np.ndarray:
        """Returns x, in the shape of b: (n,) or (n, k). `out` receives it, and may be b itself."""
        return self._run_in_parts(self._cargo(b, trans, out), trans, v1.SolveRequest(), timeout)


class DirectSolver(Inverse):
    """A handle that can take new values in the same call as b."""

    def solve(
        self,
        b: Any,
        trans: Trans = "N",
        values: Any = None,
        *,
        out: np.ndarray | None = None,
        timeout: float | None = None,
    ) -> np.ndarray:
        """Returns x, in the shape of b. It first takes `values`, as `update_values` does."""
        deadline = Deadline(timeout)
        cargo = self._with_values(self._cargo(b, trans, out), values, deadline)
        return self._run_in_parts(cargo, trans, v1.SolveRequest(), deadline.seconds_left())

    def _with_values(self, cargo: Cargo, values: Any, deadline: Deadline) -> Cargo:
        """Values travel with b if they are in the first matrix's order, or else ahead of it."""
        if values is None:
            return cargo
        update = self._as_update(values)
        update = self._remote.without_known_layout(update)
        if isinstance(update, Matrix) or cargo.x.size == 0:
            self._remote.update_values(update, deadline)
            return cargo
        return replace(cargo, values=update)
