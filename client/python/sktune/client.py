"""A connection to sktuned, and the calls that begin with a matrix."""

import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar, Unpack, cast

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse.linalg import SuperLU

from sktune._arrays import Matrix, as_precision, as_real
from sktune._connection import Connection, Deadline, default_address
from sktune._credentials import Credentials, File
from sktune._remote import RemoteMatrix
from sktune._shared import shared_array
from sktune.general import FORMATS, Format, GeneralMatrix
from sktune.graph import Graph, pattern_of
from sktune.handle import Handle, choose
from sktune.iteration import IterationInfo, IterationOptions, iterate
from sktune.linear import LinearHandle
from sktune.lu import LU, ORDERINGS, LuFactors, Ordering, orders_of
from sktune.preconditioner import KINDS, Preconditioner, PreconditionerOptions, stack_factors
from sktune.triangular import Triangular
from sktune.tridiagonal import Batch, Tridiagonal
from sktune.v1 import sktune_pb2 as v1

_RECENT_MATRICES = 4


Made = TypeVar("Made", bound=Handle)


def _request(dtype: DTypeLike, keep_plan: bool = False, **operation: Any) -> v1.UploadRequest:
    precision = v1.PRECISION_F32 if as_precision(dtype) == np.float32 else v1.PRECISION_F64
    return v1.UploadRequest(precision=precision, keep_plan=bool(keep_plan), **operation)


def _triangular(lower: bool | None, unit_diagonal: bool, take: bool) -> v1.TriangularOptions:
    triangle = v1.TRIANGLE_LOWER if lower else v1.TRIANGLE_UPPER
    return v1.TriangularOptions(
        triangle=v1.TRIANGLE_DETECT if lower is None else triangle,
        take_triangle=bool(take),
        unit_diagonal=bool(unit_diagonal),
    )


def _common_precision(matrix: Matrix, b: np.ndarray) -> type:
    return np.float32 if matrix.values.dtype == b.dtype == np.float32 else np.float64


@dataclass
class _Recent:
    """A matrix that a call in SciPy's style has left in the server."""

    options: bytes
    remote: RemoteMatrix
    handle: Handle


class Client:
    """Made by `connect`. Thread-safe."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._handles = weakref.WeakSet[Handle]()
        self._recent: list[_Recent] = []
        self._lock = threading.Lock()

    def close(self) -> None:
        """Also closes the handles that it made."""
        if self._connection.is_inherited:
            return
        with self._lock:
            handles, self._recent = list(self._handles), []
        for handle in handles:
            handle.close()
        self._connection.channel.close()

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
        options = _triangular(lower, unit_diagonal, take_triangle)
        request = _request(dtype, keep_plan, triangular=options)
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
        request = _request(dtype, keep_plan, lu=options)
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
        request = _request(dtype, keep_plan, tridiagonal=batch.options)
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
        request = _request(np.float64, keep_plan, graph=v1.GraphOptions(undirected=not directed))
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
        request = _request(dtype, keep_plan, general=options)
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

    def cg(
        self, A: Any, b: Any, x0: Any = None, *, M: Any = None, **options: Unpack[IterationOptions]
    ) -> tuple[np.ndarray, IterationInfo]:
        """Solves A x = b in the server, for a symmetric positive definite A.

        A: A matrix, or a handle from `matrix`. The last four matrices stay in the server.
        M: None, "jacobi", "ic0", "ilu0", "auto", a handle, or the result of SciPy's `spilu`.
        Failing to converge raises nothing: `info` says so, and x is the best that was seen.
        """
        return self._iterate("cg", A, b, x0, M, options)

    def bicgstab(
        self, A: Any, b: Any, x0: Any = None, *, M: Any = None, **options: Unpack[IterationOptions]
    ) -> tuple[np.ndarray, IterationInfo]:
        """As `cg`, for any square A."""
        return self._iterate("bicgstab", A, b, x0, M, options)

    def gmres(
        self, A: Any, b: Any, x0: Any = None, *, M: Any = None, **options: Unpack[IterationOptions]
    ) -> tuple[np.ndarray, IterationInfo]:
        """As `cg`, for any square A. `maxiter` counts inner iterations."""
        return self._iterate("gmres", A, b, x0, M, options)

    def spsolve_triangular(
        self,
        A: Any,
        b: Any,
        lower: bool = True,
        overwrite_A: bool = False,
        overwrite_b: bool = False,
        unit_diagonal: bool = False,
        *,
        take_triangle: bool = False,
        timeout: float | None = None,
    ) -> np.ndarray:
        """SciPy's call. It overwrites nothing, and works in float32 only if A and b both are.

        The last four matrices stay in the server, so a repeated one is compared instead of sent.
        """
        deadline = Deadline(timeout)
        matrix, b = Matrix.of(A), as_real(b, "b")
        options = _triangular(bool(lower), unit_diagonal, take_triangle)
        request = _request(_common_precision(matrix, b), triangular=options)
        with self._borrow(Triangular, request, matrix, deadline) as handle:
            return handle.solve(b, timeout=deadline.seconds_left())

    def solve_tridiagonal(
        self,
        lower: Any,
        diagonal: Any,
        upper: Any,
        b: Any,
        *,
        interleaved: bool = False,
        timeout: float | None = None,
    ) -> np.ndarray:
        """`tridiagonal` and its `solve` in one call, in float32 only if all of the arrays are."""
        deadline = Deadline(timeout)
        batch, b = Batch.of(diagonal, interleaved), as_real(b, "b")
        matrix = batch.matrix(lower, diagonal, upper)
        request = _request(_common_precision(matrix, b), tridiagonal=batch.options)
        with self._borrow(partial(Tridiagonal, batch=batch), request, matrix, deadline) as handle:
            handle.batch = batch  # All empty batches are one to the server.
            return handle.solve(b, timeout=deadline.seconds_left())

    def bfs(
        self, G: Any, source: Any, directed: bool = True, *, timeout: float | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """`graph` and its `bfs` in one call. The last four matrices stay in the server."""
        if isinstance(G, Graph):
            return G.bfs(source, timeout=timeout)
        deadline = Deadline(timeout)
        request = _request(np.float64, graph=v1.GraphOptions(undirected=not directed))
        with self._borrow(Graph, request, pattern_of(G), deadline) as handle:
            return handle.bfs(source, timeout=deadline.seconds_left())

    @staticmethod
    def shared_array(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
        """Zeros, in column order, that a server on this host reads and writes in place.

        Use it as b or as `out`. Its first solve takes milliseconds, so keep and reuse it.
        """
        element = np.dtype(dtype) if np.dtype(dtype) == np.int32 else as_precision(dtype)
        return shared_array(np.broadcast_shapes(shape), element)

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
        request = _request(dtype, keep_plan, preconditioner=v1.PreconditionerOptions(kind=kind))
        return self._upload(Preconditioner, request, matrix, keep_copy, timeout)

    def _iterate(
        self, method: str, A: Any, b: Any, x0: Any, M: Any, options: IterationOptions
    ) -> tuple[np.ndarray, IterationInfo]:
        deadline = Deadline(options.get("timeout"))
        if not isinstance(A, GeneralMatrix):
            matrix, b = Matrix.of(A), as_real(b, "b")
            dtype = M.dtype if isinstance(M, LinearHandle) else _common_precision(matrix, b)
            request = _request(dtype, general=v1.GeneralOptions())
            with self._borrow(GeneralMatrix, request, matrix, deadline) as handle:
                options["timeout"] = deadline.seconds_left()
                return self._iterate(method, handle, b, x0, M, options)
        preconditioner = self._resolve(M, method, A, deadline)
        options["timeout"] = deadline.seconds_left()
        return iterate(method, A, b, x0, preconditioner, **options)

    def _resolve(
        self, M: Any, method: str, A: GeneralMatrix, deadline: Deadline
    ) -> LinearHandle | None:
        if M is None or isinstance(M, LinearHandle):
            return M
        if isinstance(M, SuperLU):
            timeout = deadline.seconds_left()
            return self.factors(M.L, M.U, M.perm_r, M.perm_c, dtype=A.dtype, timeout=timeout)
        if not isinstance(M, str):
            raise TypeError(f"M is a name, a handle or the result of spilu, not {type(M).__name__}")
        kind = choose("M", M, KINDS | {"auto": KINDS["ic0" if method == "cg" else "ilu0"]})
        if kind is None:
            return None
        return A._derived(
            kind,
            lambda matrix: self._precondition(
                kind, matrix, A.dtype, timeout=deadline.seconds_left()
            ),
        )

    @contextmanager
    def _borrow(
        self,
        kind: Callable[[RemoteMatrix], Made],
        request: v1.UploadRequest,
        matrix: Matrix,
        deadline: Deadline,
    ) -> Iterator[Made]:
        """A handle with the matrix's values: a recent one if there is one with its layout."""
        options = request.SerializeToString()
        recent = self._take_recent(options, matrix)
        if recent is None:
            handle = self._upload(kind, request, matrix, True, deadline.seconds_left())
            recent = _Recent(options, handle._remote, handle)
        try:
            if recent.remote.copy and not np.array_equal(recent.remote.copy.values, matrix.values):
                recent.remote.update_values(matrix.values, deadline)
            yield cast(Made, recent.handle)
        finally:
            with self._lock:
                dropped = self._recent[_RECENT_MATRICES - 1 :]
                self._recent = [recent, *self._recent[: _RECENT_MATRICES - 1]]
            for old in dropped:
                old.handle.close()

    def _take_recent(self, options: bytes, matrix: Matrix) -> _Recent | None:
        """Takes it off the list, so that no other thread changes its values meanwhile."""
        with self._lock:
            for index, recent in enumerate(self._recent):
                copy = recent.remote.copy
                if recent.options == options and copy and copy.has_layout_of(matrix):
                    return self._recent.pop(index)
        return None


def connect(
    address: str | None = None,
    *,
    shared_memory: bool = True,
    retry_seconds: float = 10,
    tls: bool = False,
    server_ca: File = None,
    client_cert: File = None,
    client_key: File = None,
    token_file: File = None,
    token: str | None = None,
) -> Client:
    """Returns a client, which connects on its first call.

    address: "unix:PATH" or "HOST:PORT". By default $SKTUNE_SERVER, or else the daemon's socket.
    shared_memory: Pass vectors and values through shared memory where the server is on this host.
    retry_seconds: How long a call keeps trying a server that has answered before and is now away.
    tls: Speak TLS over TCP, as any of the next three files also implies.
    server_ca: The CA to trust. By default $SKTUNE_SERVER_CA, or else the system's.
    client_cert, client_key: By default $SKTUNE_CLIENT_CERT and $SKTUNE_CLIENT_KEY.
    token_file: A file that holds this client's token. By default $SKTUNE_TOKEN_FILE.
    token: In place of the file's. Neither is sent beyond loopback without TLS.
    """
    credentials = Credentials(tls, server_ca, client_cert, client_key, token_file, token)
    address = address or default_address()
    return Client(Connection(address, shared_memory, retry_seconds, credentials))
