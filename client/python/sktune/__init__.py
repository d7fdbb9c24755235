"""Client for sktuned: SciPy matrices in, NumPy arrays out, and all arithmetic in the server."""

from sktune.client import Client, connect
from sktune.errors import (
    DeadlineError,
    Error,
    InputError,
    LimitError,
    MatrixError,
    ResultOverflowError,
    UnavailableError,
)
from sktune.handle import Handle, PlanReport
from sktune.triangular import SolveInfo, Triangular

__version__ = "0.1.0"

__all__ = [
    "Client",
    "DeadlineError",
    "Error",
    "Handle",
    "InputError",
    "LimitError",
    "MatrixError",
    "PlanReport",
    "ResultOverflowError",
    "SolveInfo",
    "Triangular",
    "UnavailableError",
    "connect",
]
