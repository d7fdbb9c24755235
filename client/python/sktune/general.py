"""Matrices of any shape, and their products."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from sktune._arrays import Matrix
from sktune._connection import Deadline
from sktune._remote import RemoteMatrix
from sktune.errors import make_error
from sktune.handle import Trans
from sktune.linear import LinearHandle, SolveInfo, decode_info
from sktune.v1 import sktune_pb2 as v1

Format = Literal["auto", "csr", "ellpack-r", "sell"]
FORMATS = {
    "auto": v1.STORAGE_AUTO,
    "csr": v1.STORAGE_CSR,
    "ellpack-r": v1.STORAGE_ELLPACK_R,
    "sell": v1.STORAGE_SELL,
}


@dataclass(frozen=True)
class ProductInfo(SolveInfo):
    upload_seconds: float
    kernel_seconds: float
    download_seconds: float
    gigaflops: float
    """Two operations for each entry and vector, over the kernel's time."""
    gigabytes_per_second: float
    """The matrix as CSR with 32-bit indices, and each x and y once, over the kernel's time."""


class GeneralMatrix(LinearHandle):
    """As a `LinearOperator` it is the matrix: `m @ x` multiplies."""

    def __init__(self, remote: RemoteMatrix) -> None:
        super().__init__(remote)
        self._preconditioners: dict[int, tuple[Matrix, LinearHandle]] = {}

    def close(self) -> None:
        super().close()
        self._preconditioners.clear()

    def multiply(
        self,
        x: Any,
        trans: Trans = "N",
        *,
        alpha: float = 1,
        beta: float = 0,
        y: Any = None,
        out: np.ndarray | None = None,
        timeout: float | None = None,
    ) -> np.ndarray:
        """Returns alpha A x + beta y, for x of shape (n,) or (n, k). `out` may be y itself."""
        request = v1.SolveRequest(task=v1.Task(product=v1.Product(alpha=alpha, beta=beta)))
        return self._run_in_parts(self._cargo(x, trans, out, y), trans, request, timeout)

    def multiply_with_info(
        self,
        x: Any,
        trans: Trans = "N",
        *,
        alpha: float = 1,
        beta: float = 0,
        y: Any = None,
        out: np.ndarray | None = None,
        measure_error: bool = False,
        verify: bool = False,
        timeout: float | None = None,
    ) -> tuple[np.ndarray, ProductInfo]:
        """As `multiply`, for 1 to 4,096 columns. `verify` also runs the serial reference."""
        cargo = self._cargo(x, trans, out, y)
        task = v1.Task(product=v1.Product(alpha=alpha, beta=beta, time_phases=True))
        request = v1.SolveRequest(task=task, measure_error=measure_error, verify=verify)
        reply, is_shared = self._run(cargo, trans, request, Deadline(timeout))
        phases = reply.phases
        return cargo.x, ProductInfo(
            **vars(decode_info(reply, is_shared)),
            upload_seconds=phases.upload_seconds,
            kernel_seconds=phases.kernel_seconds,
            download_seconds=phases.download_seconds,
            gigaflops=phases.gigaflops,
            gigabytes_per_second=phases.gigabytes_per_second,
        )

    def _derived(self, kind: int, make: Callable[[Matrix], LinearHandle]) -> LinearHandle:
        """A preconditioner of the present values, which is kept until they change.

        The old one lives while its successor is made, so the server still has its analysis.
        """
        latest = self._remote.latest
        if latest is None:
            cause = "this handle keeps no copy to make M from: pass a preconditioner's handle"
            raise make_error("BAD_OPTION", cause)
        known = self._preconditioners.get(kind)
        if known is None or known[0] is not latest:
            known = self._preconditioners[kind] = latest, make(latest)
        return known[1]
