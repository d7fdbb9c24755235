"""Making handles: the calls that send a matrix, and leave it in the server."""

import threading
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, Self, Unpack

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse.linalg import SuperLU

from sktune._arrays import Matrix, as_precision
from sktune._connection import Connection, Deadline
from sktune._recent import Made
from sktune._remote import RemoteMatrix
from sktune.general import FORMATS, Format, GeneralMatrix
from sktune.graph import Graph, pattern_of
from sktune.handle import Handle, choose
from sktune.lu import LU, ORDERINGS, LuFactors, Ordering, orders_of
from sktune.preconditioner import Preconditioner, PreconditionerOptions, stack_factors
from sktune.triangular import Triangular
from sktune.tridiagonal import Batch, Tridiagonal
from sktune.v1 import sktune_pb2 as v1


def upload_request(dtype: DTypeLike, keep_plan: bool = False, **operation: Any) -> v1.UploadRequest:
    precision = v1.PRECISION_F32 if as_precision(dtype) == np.float32 else v1.PRECISION_F64
    return v1.UploadRequest(precision=precision, keep_plan=bool(keep_plan), **operation)


def triangle_options(lower: bool | None, unit_diagonal: bool, take: bool) -> v1.TriangularOptions:
    triangle = v1.TRIANGLE_LOWER if lower else v1.TRIANGLE_UPPER
    return v1.TriangularOptions(
        triangle=v1.TRIANGLE_DETECT if lower is None else triangle,
        take_triangle=bool(take),
        unit_diagonal=bool(unit_diagonal),
    )


class HandleMaker:
    """The part of a `Client` that makes handles, and closes them in the end."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._handles = weakref.WeakSet[Handle]()
        self._lock = threading.Lock()

    def close(self) -> None:
        """Also closes the handles that it made."""
        if self._connection.is_inherited:
            return
        with self._lock:
            handles = list(self._handles)
        for handle in handles:
            handle.close()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def triangular(
        self,
        A: Any,
        lower: bool | None = True,
        *,
        unit_diagonal: bool = False,
        take_triangle: bool = False,
        dtype: DTypeLike = np.float64,
        keep_plan: bool = False,
        keep_copy: bool = True,
        timeout: float | None = None,
    ) -> Triangular:
        """Sends a triangular matrix, sparse in any format or dense.

        lower: None takes whichever triangle the matrix is.
        take_triangle: Drop the other triangle's entries instead of refusing them.
        dtype: The precision of the arithmetic and of x. Values and b are rounded to it.
        keep_plan: Never switch from the plan of the first solve.
        keep_copy: Keep a private copy, to send again if the server loses the matrix.
        """
        options = triangle_options(lower, unit_diagonal, take_triangle)
        request = upload_request(dtype, keep_plan, triangular=options)
        return self._upload(Triangular, request, Matrix.of(A), keep_copy, timeout)

    def splu(
        self,
        A: Any,
        ordering: Ordering = "auto",
        pivot_threshold: float | None = None,
        *,
        zero_pivot_tolerance: float = 0,
        pivot_boost: float = 0,
        check: bool = True,
        memory_budget_bytes: int = 0,
        factors: LuFactors | SuperLU | None = None,
        dtype: DTypeLike = np.float64,
        keep_plan: bool = False,
        keep_copy: bool = True,
        timeout: float | None = None,
    ) -> LU:
        """Sends a square matrix, which the server factors.

        pivot_threshold: The least share of its column's largest entry that a pivot may be; 0.001.
        zero_pivot_tolerance: A pivot no larger than this share of its row counts as zero.
        pivot_boost: Above 0, it takes the place of such a pivot.
        check: Measure each solve's backward error, and refine or repivot until it is in bounds.
        memory_budget_bytes: Refuse factors that need more. 0 is half of the server's memory.
        factors: Start from their pivots. The other options are as for `triangular`.
        """
        rows, columns = (None, None) if factors is None else orders_of(factors)
        options = v1.LuOptions(
            ordering=choose("ordering", ordering, ORDERINGS),
            pivot_threshold=pivot_threshold,
            zero_pivot_tolerance=zero_pivot_tolerance,
            pivot_boost=pivot_boost,
            skip_checks=not check,
            memory_budget_bytes=memory_budget_bytes,
            row_order=rows,
            column_order=columns,
        )
        request = upload_request(dtype, keep_plan, lu=options)
        return self._upload(LU, request, Matrix.of(A), keep_copy, timeout)

    def tridiagonal(
        self,
        lower: Any,
        diagonal: Any,
        upper: Any,
        *,
        interleaved: bool = False,
        dtype: DTypeLike = np.float64,
        keep_plan: bool = False,
        keep_copy: bool = True,
        timeout: float | None = None,
    ) -> Tridiagonal:
        """Sends a tridiagonal system of shape (n,), or a batch of shape (systems, n).

        lower, upper: Scalars, or n - 1 for each system, or n with the first or the last ignored.
        interleaved: A batch's shape is (n, systems). The other options are as for `triangular`.
        """
        batch = Batch.of(diagonal, interleaved)
        request = upload_request(dtype, keep_plan, tridiagonal=batch.options)
        matrix = batch.matrix(lower, diagonal, upper)
        return self._upload(partial(Tridiagonal, batch=batch), request, matrix, keep_copy, timeout)

    def graph(
        self,
        G: Any,
        directed: bool = True,
        *,
        keep_plan: bool = False,
        keep_copy: bool = True,
        timeout: float | None = None,
    ) -> Graph:
        """Sends a square matrix's pattern, to be searched. The options are as for `triangular`."""
        request = upload_request(
            np.float64, keep_plan, graph=v1.GraphOptions(undirected=not directed)
        )
        return self._upload(Graph, request, pattern_of(G), keep_copy, timeout)

    def matrix(
        self,
        A: Any,
        *,
        format: Format = "auto",
        dtype: DTypeLike = np.float64,
        keep_plan: bool = False,
        keep_copy: bool = True,
        timeout: float | None = None,
    ) -> GeneralMatrix:
        """Sends a matrix of any shape, to multiply by and to iterate on.

        format: Keep to the variants of one layout. The other options are as for `triangular`.
        """
        options = v1.GeneralOptions(storage=choose("format", format, FORMATS))
        request = upload_request(dtype, keep_plan, general=options)
        return self._upload(GeneralMatrix, request, Matrix.of(A), keep_copy, timeout)

    def jacobi(self, A: Any, **options: Unpack[PreconditionerOptions]) -> Preconditioner:
        """The diagonal of A. The options are as for `triangular`."""
        return self._precondition(v1.PRECONDITIONER_KIND_JACOBI, Matrix.of(A), **options)

    def ic0(self, A: Any, **options: Unpack[PreconditionerOptions]) -> Preconditioner:
        """Incomplete Cholesky without fill, of the lower triangle of A."""
        return self._precondition(v1.PRECONDITIONER_KIND_IC0, Matrix.of(A), **options)

    def ilu0(self, A: Any, **options: Unpack[PreconditionerOptions]) -> Preconditioner:
        """Incomplete LU without fill."""
        return self._precondition(v1.PRECONDITIONER_KIND_ILU0, Matrix.of(A), **options)

    def factors(
        self,
        L: Any,
        U: Any,
        perm_r: Any = None,
        perm_c: Any = None,
        **options: Unpack[PreconditionerOptions],
    ) -> Preconditioner:
        """The caller's own factors and permutations, with the meaning that `spilu` gives them."""
        stack = stack_factors(L, U, perm_r, perm_c)
        return self._precondition(v1.PRECONDITIONER_KIND_FACTORS, stack, **options)

    def _upload(
        self,
        kind: Callable[[RemoteMatrix], Made],
        request: v1.UploadRequest,
        matrix: Matrix,
        keep_copy: bool,
        timeout: float | None,
    ) -> Made:
        remote = RemoteMatrix(self._connection, request, matrix, keep_copy, Deadline(timeout))
        handle = kind(remote)
        with self._lock:
            self._handles.add(handle)
        return handle

    def _precondition(
        self,
        kind: v1.PreconditionerKind,
        matrix: Matrix,
        dtype: DTypeLike = np.float64,
        keep_plan: bool = False,
        keep_copy: bool = True,
        timeout: float | None = None,
    ) -> Preconditioner:
        request = upload_request(
            dtype, keep_plan, preconditioner=v1.PreconditionerOptions(kind=kind)
        )
        return self._upload(Preconditioner, request, matrix, keep_copy, timeout)
