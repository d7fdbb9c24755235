"""Sparse LU: factor once, then refactor and solve."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import scipy.sparse
from scipy.linalg import LinAlgWarning
from scipy.sparse.linalg import SuperLU

from sktune._connection import Deadline
from sktune._lanes import Cargo
from sktune._remote import Session
from sktune.errors import make_error
from sktune.handle import Trans
from sktune.linear import DirectSolver, SolveInfo, decode_info
from sktune.v1 import sktune_pb2 as v1

Ordering = Literal["auto", "rcm", "amd", "colamd", "metis", "natural"]
PivotUse = Literal["reused", "refined", "repivoted"]

_PIVOT_USES: tuple[PivotUse, ...] = "reused", "refined", "repivoted"
ORDERINGS = {
    "auto": v1.ORDERING_AUTO,
    "rcm": v1.ORDERING_RCM,
    "amd": v1.ORDERING_AMD,
    "colamd": v1.ORDERING_COLAMD,
    "metis": v1.ORDERING_METIS,
    "natural": v1.ORDERING_NATURAL,
}


@dataclass(frozen=True)
class LuFactors:
    """A[row_order][:, column_order] = L @ U. With the orders given, A determines L and U."""

    row_order: np.ndarray
    column_order: np.ndarray
    L: Any = None
    U: Any = None


def orders_of(factors: LuFactors | SuperLU) -> list[list[int]]:
    if isinstance(factors, SuperLU):
        factors = LuFactors(np.argsort(factors.perm_r), np.argsort(factors.perm_c))
    orders = [np.asarray(order) for order in (factors.row_order, factors.column_order)]
    if any(order.ndim != 1 or order.dtype.kind not in "iu" for order in orders):
        raise make_error("BAD_PERMUTATION", "an order is a 1-D array of integers")
    return [order.tolist() for order in orders]


@dataclass(frozen=True)
class LuInfo(SolveInfo):
    pivots: PivotUse
    report: v1.LuReport


class LU(DirectSolver):
    """As a `LinearOperator` it is the inverse. A condition past 1/epsilon is a `LinAlgWarning`."""

    def refactor(self, A: Any, *, timeout: float | None = None) -> None:
        """The same as `update_values`."""
        self.update_values(A, timeout=timeout)

    def solve_with_info(
        self,
        b: Any,
        trans: Trans = "N",
        values: Any = None,
        *,
        out: np.ndarray | None = None,
        verify: bool = False,
        timeout: float | None = None,
    ) -> tuple[np.ndarray, LuInfo]:
        """As `solve`, for 1 to 4,096 columns. `verify` also runs the serial reference."""
        deadline = Deadline(timeout)
        cargo = self._with_values(self._cargo(b, trans, out), values, deadline)
        reply, is_shared = self._run(cargo, trans, v1.SolveRequest(verify=verify), deadline)
        info = decode_info(reply, is_shared)
        return cargo.x, LuInfo(**vars(info), pivots=_PIVOT_USES[reply.lu.pivots], report=reply.lu)

    def factors(self, *, timeout: float | None = None) -> LuFactors:
        """The present factors, as CSR arrays of float64. They may store some zeros."""
        deadline = Deadline(timeout)
        size = self.shape[0]

        def fetch(session: Session) -> LuFactors:
            request = v1.GetFactorsRequest(handle=session.handle)
            with session.route.open("GetFactors", request, (), deadline) as stream:
                reply = stream.read(v1.GetFactorsReply)
                fields: list[tuple[np.dtype, int]] = [(np.dtype(np.int32), size)] * 2
                for count in reply.lower_entries, reply.upper_entries:
                    fields += [(np.dtype(np.int32), size + 1), (np.dtype(np.int32), count)]
                    fields += [(np.dtype(np.float64), count)]
                ends = np.cumsum([kind.itemsize * count for kind, count in fields])
                data = np.empty(ends[-1], np.uint8)
                stream.read_array(reply, data)
            parts = zip(np.split(data, ends[:-1]), fields, strict=True)
            arrays = [part.copy().view(kind) for part, (kind, _) in parts]
            lower, upper = (
                scipy.sparse.csr_array((values, indices, offsets), shape=self.shape)
                for offsets, indices, values in (arrays[2:5], arrays[5:])
            )
            return LuFactors(arrays[0], arrays[1], lower, upper)

        return self._remote.with_session(deadline, fetch)

    def _run(
        self, cargo: Cargo, trans: Trans, request: v1.SolveRequest, deadline: Deadline
    ) -> tuple[v1.SolveReply, bool]:
        reply, is_shared = super()._run(cargo, trans, request, deadline)
        if reply.lu.warning:
            warnings.warn(reply.lu.warning, LinAlgWarning, stacklevel=4)
        return reply, is_shared
