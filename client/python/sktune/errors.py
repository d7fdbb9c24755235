"""Each failure is an `Error`, and also the exception that a SciPy user would catch for it."""

import grpc
from numpy.linalg import LinAlgError

from sktune.v1 import sktune_pb2 as v1


class Error(Exception):
    """`reason` is a stable word such as ZERO_PIVOT. `row` and `column` count from 0."""

    reason: str = "UNKNOWN"
    row: int | None = None
    column: int | None = None


class InputError(Error, ValueError):
    """A malformed matrix, vector or option."""


class MatrixError(Error, LinAlgError):
    """A matrix that is singular, or is not of the kind that it was said to be."""


class ResultOverflowError(Error, OverflowError):
    """Finite input gave a result that is not."""


class LimitError(Error, MemoryError):
    """A request past one of the server's limits."""


class AccessError(Error, PermissionError):
    """The server does not know this client, or does not allow it that."""


class UnavailableError(Error, ConnectionError):
    """No server answers."""


class DeadlineError(Error, TimeoutError):
    """The call's `timeout` has passed."""


_BY_REASON: dict[str, type[Error]] = {
    "INACCURATE": MatrixError,
    "MISSING_DIAGONAL": MatrixError,
    "NOT_POSITIVE_DEFINITE": MatrixError,
    "NOT_TRIANGULAR": MatrixError,
    "NOT_TRIDIAGONAL": MatrixError,
    "SINGULAR": MatrixError,
    "ZERO_PIVOT": MatrixError,
    "OVERFLOW": ResultOverflowError,
    "UNAVAILABLE": UnavailableError,
    "UNKNOWN_STRIPE": UnavailableError,
    "DEADLINE_EXCEEDED": DeadlineError,
}
_BY_CODE: dict[int, type[Error]] = {
    grpc.StatusCode.INVALID_ARGUMENT.value[0]: InputError,
    grpc.StatusCode.RESOURCE_EXHAUSTED.value[0]: LimitError,
    grpc.StatusCode.PERMISSION_DENIED.value[0]: AccessError,
    grpc.StatusCode.UNAUTHENTICATED.value[0]: AccessError,
}
# The server words its remedies for every client; these are the arguments that go with them.
_ARGUMENTS = {"NOT_TRIANGULAR": " (see `lower` and `take_triangle`)"}


def make_error(reason: str, cause: str, otherwise: type[Error] = InputError) -> Error:
    error = _BY_REASON.get(reason, otherwise)(cause)
    error.reason = reason
    return error


def decode_failure(failure: v1.Failure) -> Error:
    row = failure.row if failure.HasField("row") else None
    column = failure.column if failure.HasField("column") else None
    place = ", ".join(
        f"{name} {index}" for name, index in (("row", row), ("column", column)) if index is not None
    )
    cause = f"{place}: {failure.cause}" if place else failure.cause
    cause += _ARGUMENTS.get(failure.reason, "")
    error = make_error(failure.reason, cause, _BY_CODE.get(failure.code, Error))
    error.row, error.column = row, column
    return error
