"""Triangular solves."""

from typing import Any

import numpy as np

from sktune._connection import Deadline
from sktune.handle import Trans
from sktune.linear import Inverse, SolveInfo, decode_info
from sktune.v1 import sktune_pb2 as v1


class Triangular(Inverse):
    """As a `LinearOperator` it is the inverse, as SciPy's solvers want of `M`: `t @ b` solves."""

    @property
    def lower(self) -> bool:
        return self._remote.summary.triangle == v1.TRIANGLE_LOWER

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
        cargo = self._cargo(b, trans, out)
        request = v1.SolveRequest(measure_error=measure_error, verify=verify)
        return cargo.x, decode_info(*self._run(cargo, trans, request, Deadline(timeout)))
