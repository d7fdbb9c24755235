"""From what callers pass to the arrays that travel, with nothing lost or overwritten."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from sktune.errors import make_error
from sktune.v1 import sktune_pb2 as v1

ELEMENT_TYPES: dict[np.dtype, v1.ElementType] = {
    np.dtype(np.int32): v1.ELEMENT_TYPE_I32,
    np.dtype(np.int64): v1.ELEMENT_TYPE_I64,
    np.dtype(np.float32): v1.ELEMENT_TYPE_F32,
    np.dtype(np.float64): v1.ELEMENT_TYPE_F64,
}
_FORMATS = {"csr": v1.FORMAT_CSR, "csc": v1.FORMAT_CSC, "coo": v1.FORMAT_COO}

_COPY_THREADS = min(4, len(os.sched_getaffinity(0)))


@cache
def _copiers() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_COPY_THREADS, "sktune-copy")


os.register_at_fork(after_in_child=_copiers.cache_clear)  # A child has none of the threads.


def copy_into(destination: np.ndarray, source: np.ndarray) -> None:
    """One core copies a million doubles in about the time that a GPU takes to solve with them."""
    if destination.nbytes < 2 << 20:
        np.copyto(destination, source)
        return
    step = -(-len(source) // _COPY_THREADS)
    parts = [slice(start, start + step) for start in range(0, len(source), step)]
    others = [_copiers().submit(np.copyto, destination[part], source[part]) for part in parts[1:]]
    np.copyto(destination[parts[0]], source[parts[0]])
    for other in others:
        other.result()


def copy_of(array: np.ndarray) -> np.ndarray:
    copy = np.empty_like(array)
    copy_into(copy, array)
    return copy


def describe(array: np.ndarray) -> v1.Array:
    return v1.Array(type=ELEMENT_TYPES[array.dtype], length=array.size)


def as_real(given: Any, name: str) -> np.ndarray:
    """A dense array whose elements a float64 holds exactly, in whatever type they have."""
    if type(given) is np.ndarray and given.dtype.char in "df":
        return given
    if not isinstance(given, np.ndarray) and scipy.sparse.issparse(given):
        given = given.toarray()
    array = np.asarray(given)
    if not np.can_cast(array.dtype, np.float64):
        raise TypeError(f"{name} has type {array.dtype}, and only real numbers up to float64 work")
    if array.dtype.kind in "iu" and array.itemsize == 8:
        for large in array[(array > 2**53) | (array < -(2**53))].tolist():
            if float(large) != large:
                raise make_error("BAD_TYPE", f"{name} holds {large}, which a float64 would round")
    return array


def as_values(given: Any) -> np.ndarray:
    array = as_real(given, "the matrix")
    return np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)


def as_precision(dtype: DTypeLike) -> np.dtype:
    precision = np.dtype(dtype)
    if precision not in (np.float32, np.float64):
        raise TypeError(f"dtype must be float32 or float64, not {precision}")
    return precision


def _as_indices(given: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(given, np.int32 if given.dtype == np.int32 else np.int64)


@dataclass(frozen=True, eq=False)
class Matrix:
    """A matrix as the protocol has it. Sorting and summing are the server's work."""

    format: v1.Format
    shape: tuple[int, int]
    outer: np.ndarray
    inner: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, given: Any, with_values: bool = True) -> Self:
        if isinstance(given, str | os.PathLike):
            raise TypeError("the matrix is a file's name: read it first, as by scipy.io.mmread")
        is_sparse = scipy.sparse.issparse(given)
        if not is_sparse:
            given = as_values(given)
        if given.ndim != 2:
            raise make_error("BAD_SHAPE", f"a matrix has 2 dimensions, not {given.ndim}")
        if not is_sparse or given.format not in _FORMATS:
            given = scipy.sparse.coo_array(given)

        if given.format == "coo":
            outer, inner, values = given.row, given.col, given.data
        else:
            # SciPy allows spare room after the last entry.
            outer, inner, values = given.indptr, given.indices[: given.nnz], given.data[: given.nnz]
        return cls(
            _FORMATS[given.format],
            given.shape,
            _as_indices(outer),
            _as_indices(inner),
            as_values(values) if with_values else np.empty(0),
        )

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        return self.outer, self.inner, self.values

    @property
    def routing_key(self) -> str:
        return f"{self.shape[0]}x{self.shape[1]}-{self.inner.size}"

    def describe(self) -> v1.Matrix:
        outer, inner, values = map(describe, self.arrays)
        rows, columns = self.shape
        return v1.Matrix(
            format=self.format, rows=rows, columns=columns, outer=outer, inner=inner, values=values
        )

    def copy(self) -> Self:
        outer, inner, values = map(copy_of, self.arrays)
        return replace(self, outer=outer, inner=inner, values=values)

    def has_layout_of(self, other: Self) -> bool:
        """Whether the two have the same entries in the same order."""
        return (
            (self.format, self.shape) == (other.format, other.shape)
            and np.array_equal(self.inner, other.inner)
            and np.array_equal(self.outer, other.outer)
        )
