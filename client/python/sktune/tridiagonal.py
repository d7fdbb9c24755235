"""Tridiagonal systems: one, or a batch of one size."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sktune._arrays import Matrix, as_real, copy_into
from sktune._connection import Deadline
from sktune._remote import RemoteMatrix
from sktune.errors import make_error
from sktune.handle import Trans
from sktune.linear import DirectSolver, SolveInfo, decode_info
from sktune.v1 import sktune_pb2 as v1


@dataclass(frozen=True)
class Batch:
    """The shape of the diagonal: (n,), (systems, n), or (n, systems) if interleaved."""

    shape: tuple[int, ...]
    interleaved: bool

    @classmethod
    def of(cls, diagonal: Any, interleaved: bool) -> Self:
        shape = np.shape(diagonal)
        if len(shape) not in (1, 2):
            raise make_error("BAD_SHAPE", f"a diagonal has 1 or 2 dimensions, not {len(shape)}")
        return cls(shape, bool(interleaved) and len(shape) == 2)

    @property
    def options(self) -> v1.TridiagonalOptions:
        systems = self.shape[1 if self.interleaved else 0] if len(self.shape) == 2 else None
        return v1.TridiagonalOptions(systems=systems, interleaved=self.interleaved)

    def stack(self, lower: Any, diagonal: Any, upper: Any) -> np.ndarray:
        """The three, one after another, as the protocol has them."""
        names = "lower", "diagonal", "upper"
        parts = list(map(as_real, (lower, diagonal, upper), names))
        is_single = all(part.dtype == np.float32 for part in parts if part.ndim)
        dtype = np.float32 if is_single and any(part.ndim for part in parts) else np.float64
        values = np.zeros((3, *self.shape), dtype)
        axis = 0 if self.interleaved else len(self.shape) - 1
        inner_rows = slice(1, None), slice(None), slice(-1)
        for name, part, whole, rows in zip(names, parts, values, inner_rows, strict=True):
            inner = whole[(slice(None),) * axis + (rows,)]
            if part.ndim == 0:
                inner[...] = part
            elif part.shape in (whole.shape, inner.shape):
                copy_into(whole if part.shape == whole.shape else inner, part)
            else:
                fitting = " or ".join(map(str, dict.fromkeys([inner.shape, whole.shape])))
                raise make_error("LENGTH_MISMATCH", f"{name} has shape {part.shape}, not {fitting}")
        return values.reshape(-1)

    def matrix(self, lower: Any, diagonal: Any, upper: Any) -> Matrix:
        values, nothing = self.stack(lower, diagonal, upper), np.empty(0, np.int32)
        return Matrix(v1.FORMAT_CSR, (values.size // 3,) * 2, nothing, nothing, values)


class Tridiagonal(DirectSolver):
    """Its values are a tuple (lower, diagonal, upper). As a `LinearOperator` it is the inverse."""

    def __init__(self, remote: RemoteMatrix, batch: Batch) -> None:
        super().__init__(remote)
        self.batch = batch

    def solve(
        self,
        b: Any,
        trans: Trans = "N",
        values: Any = None,
        *,
        out: np.ndarray | None = None,
        timeout: float | None = None,
    ) -> np.ndarray:
        """Returns x, in the shape of b: the diagonal's, with or without a last axis of columns."""
        b = as_real(b, "b")
        x = super().solve(self._flat(b), trans, values, out=self._flat_out(out), timeout=timeout)
        return x.reshape(b.shape) if out is None else out

    def solve_with_info(
        self,
        b: Any,
        trans: Trans = "N",
        values: Any = None,
        *,
        verify: bool = False,
        timeout: float | None = None,
    ) -> tuple[np.ndarray, SolveInfo]:
        """As `solve`, with the backward error. `verify` also runs the serial reference."""
        b, deadline = as_real(b, "b"), Deadline(timeout)
        cargo = self._with_values(self._cargo(self._flat(b), trans), values, deadline)
        request = v1.SolveRequest(measure_error=True, verify=verify)
        info = decode_info(*self._run(cargo, trans, request, deadline))
        return cargo.x.reshape(b.shape), info

    def _as_update(self, values: Any) -> np.ndarray | Matrix:
        if not isinstance(values, tuple | list) or len(values) != 3:
            raise TypeError("the values of tridiagonal systems are (lower, diagonal, upper)")
        return self.batch.stack(*values)

    def _flat(self, array: np.ndarray) -> np.ndarray:
        shape = self.batch.shape
        if array.shape[: len(shape)] != shape or array.ndim > len(shape) + 1:
            cause = f"the vector has shape {array.shape}, not the diagonal's {shape}"
            raise make_error("LENGTH_MISMATCH", cause)
        return array.reshape(self.shape[0], *array.shape[len(shape) :])

    def _flat_out(self, out: np.ndarray | None) -> np.ndarray | None:
        if out is None:
            return None
        flat = self._flat(out)
        if out.size and not np.may_share_memory(flat, out):
            raise make_error("BAD_TYPE", "the systems and rows of out must be in C order")
        return flat
