"""A connection to sktuned, and the calls that begin with a matrix."""

import threading
import weakref
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from sktune._arrays import Matrix, as_precision, as_real
from sktune._connection import Connection, Deadline, default_address
from sktune._remote import RemoteMatrix
from sktune._shared import shared_array
from sktune.handle import Handle
from sktune.triangular import Triangular
from sktune.v1 import sktune_pb2 as v1

_RECENT_MATRICES = 4


def _triangular_request(
    lower: bool | None, unit_diagonal: bool, take_triangle: bool, dtype: np.dtype, keep_plan: bool
) -> v1.UploadRequest:
    triangle = v1.TRIANGLE_LOWER if lower else v1.TRIANGLE_UPPER
    return v1.UploadRequest(
        precision=v1.PRECISION_F32 if dtype == np.float32 else v1.PRECISION_F64,
        keep_plan=bool(keep_plan),
        triangular=v1.TriangularOptions(
            triangle=v1.TRIANGLE_DETECT if lower is None else triangle,
            take_triangle=bool(take_triangle),
            unit_diagonal=bool(unit_diagonal),
        ),
    )


@dataclass
class _Recent:
    """A matrix that `spsolve_triangular` has left in the server."""

    options: bytes
    remote: RemoteMatrix
    handle: Triangular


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
        precision = as_precision(dtype)
        request = _triangular_request(lower, unit_diagonal, take_triangle, precision, keep_plan)
        remote = RemoteMatrix(self._connection, request, Matrix.of(A), keep_copy, Deadline(timeout))
        return self._adopt(remote, precision)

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
        dtype = as_precision(np.float32 if matrix.values.dtype == b.dtype == np.float32 else float)
        request = _triangular_request(bool(lower), unit_diagonal, take_triangle, dtype, False)
        options = request.SerializeToString()
        recent = self._take_recent(options, matrix)
        if recent is None:
            remote = RemoteMatrix(self._connection, request, matrix, True, deadline)
            recent = _Recent(options, remote, self._adopt(remote, dtype))
        try:
            if recent.remote.copy and not np.array_equal(recent.remote.copy.values, matrix.values):
                recent.remote.update_values(matrix.values, deadline)
            return recent.handle.solve(b, timeout=deadline.seconds_left())
        finally:
            with self._lock:
                dropped = self._recent[_RECENT_MATRICES - 1 :]
                self._recent = [recent, *self._recent[: _RECENT_MATRICES - 1]]
            for old in dropped:
                old.handle.close()

    @staticmethod
    def shared_array(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> np.ndarray:
        """Zeros, in column order, that a server on this host reads and writes in place.

        Use it as b or as `out`. Its first solve takes milliseconds, so keep and reuse it.
        """
        return shared_array(np.broadcast_shapes(shape), as_precision(dtype))

    def _adopt(self, remote: RemoteMatrix, dtype: np.dtype) -> Triangular:
        handle = Triangular(remote, dtype)
        with self._lock:
            self._handles.add(handle)
        return handle

    def _take_recent(self, options: bytes, matrix: Matrix) -> _Recent | None:
        """Takes it off the list, so that no other thread changes its values meanwhile."""
        with self._lock:
            for index, recent in enumerate(self._recent):
                copy = recent.remote.copy
                if recent.options == options and copy and copy.has_layout_of(matrix):
                    return self._recent.pop(index)
        return None


def connect(
    address: str | None = None, *, shared_memory: bool = True, retry_seconds: float = 10
) -> Client:
    """Returns a client, which connects on its first call.

    address: "unix:PATH" or "HOST:PORT". By default $SKTUNE_SERVER, or else the daemon's socket.
    shared_memory: Pass vectors and values through shared memory where the server is on this host.
    retry_seconds: How long a call keeps trying a server that has answered before and is now away.
    """
    return Client(Connection(address or default_address(), shared_memory, retry_seconds))
