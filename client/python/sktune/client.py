"""A connection to sktuned, and the calls in SciPy's style, which take the matrix each time."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse.linalg import SuperLU

from sktune._arrays import Matrix, as_precision, as_real
from sktune._connection import Connection, Deadline, default_address
from sktune._credentials import Credentials, File
from sktune._handles import HandleMaker, triangle_options, upload_request
from sktune._recent import Made, RecentMatrices
from sktune._remote import RemoteMatrix
from sktune._shared import shared_array
from sktune.general import GeneralMatrix
from sktune.graph import Graph, pattern_of
from sktune.handle import choose
from sktune.iteration import IterationInfo, IterationOptions, iterate
from sktune.linear import LinearHandle
from sktune.preconditioner import KINDS
from sktune.triangular import Triangular
from sktune.tridiagonal import Batch, Tridiagonal
from sktune.v1 import sktune_pb2 as v1


def _common_precision(matrix: Matrix, b: np.ndarray) -> type:
    return np.float32 if matrix.values.dtype == b.dtype == np.float32 else np.float64


class Client(HandleMaker):
    """Made by `connect`. Thread-safe."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._recent = RecentMatrices()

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
        options = triangle_options(bool(lower), unit_diagonal, take_triangle)
        request = upload_request(_common_precision(matrix, b), triangular=options)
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
        request = upload_request(_common_precision(matrix, b), tridiagonal=batch.options)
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
        request = upload_request(np.float64, graph=v1.GraphOptions(undirected=not directed))
        with self._borrow(Graph, request, pattern_of(G), deadline) as handle:
            return handle.bfs(source, timeout=deadline.seconds_left())

    @staticmethod
    def shared_array(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
        """Zeros, in column order, that a server on this host reads and writes in place.

        Use it as b or as `out`. Its first solve takes milliseconds, so keep and reuse it.
        """
        element = np.dtype(dtype) if np.dtype(dtype) == np.int32 else as_precision(dtype)
        return shared_array(np.broadcast_shapes(shape), element)

    def _iterate(
        self, method: str, A: Any, b: Any, x0: Any, M: Any, options: IterationOptions
    ) -> tuple[np.ndarray, IterationInfo]:
        deadline = Deadline(options.get("timeout"))
        if not isinstance(A, GeneralMatrix):
            matrix, b = Matrix.of(A), as_real(b, "b")
            dtype = M.dtype if isinstance(M, LinearHandle) else _common_precision(matrix, b)
            request = upload_request(dtype, general=v1.GeneralOptions())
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

    def _borrow(
        self,
        kind: Callable[[RemoteMatrix], Made],
        request: v1.UploadRequest,
        matrix: Matrix,
        deadline: Deadline,
    ) -> AbstractContextManager[Made]:
        upload = partial(self._upload, kind, request, matrix, True, deadline.seconds_left())
        return self._recent.borrow(request.SerializeToString(), matrix, upload, deadline)


def connect(
    address: str | None = None,
    *,
    shared_memory: bool = True,
    connections: int = 4,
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
    connections: Large arrays that go through gRPC are spread over so many, up to 16.
    retry_seconds: How long a call keeps trying a server that has answered before and is now away.
    tls: Speak TLS over TCP, as any of the next three files also implies.
    server_ca: The CA to trust. By default $SKTUNE_SERVER_CA, or else the system's.
    client_cert, client_key: By default $SKTUNE_CLIENT_CERT and $SKTUNE_CLIENT_KEY.
    token_file: A file that holds this client's token. By default $SKTUNE_TOKEN_FILE.
    token: In place of the file's. Neither is sent beyond loopback without TLS.
    """
    credentials = Credentials(tls, server_ca, client_cert, client_key, token_file, token)
    address = address or default_address()
    return Client(Connection(address, shared_memory, connections, retry_seconds, credentials))
