"""Client for sktuned: SciPy matrices in, NumPy arrays out, and all arithmetic in the server."""

from sktune.client import Client, connect
from sktune.errors import (
    AccessError,
    DeadlineError,
    Error,
    InputError,
    LimitError,
    MatrixError,
    ResultOverflowError,
    UnavailableError,
)
from sktune.general import GeneralMatrix, ProductInfo
from sktune.graph import Graph, SearchInfo
from sktune.handle import Handle, PlanReport
from sktune.iteration import IterationInfo
from sktune.linear import SolveInfo
from sktune.lu import LU, LuFactors, LuInfo
from sktune.preconditioner import Preconditioner
from sktune.triangular import Triangular
from sktune.tridiagonal import Tridiagonal

__version__ = "0.1.0"

__all__ = [
    "LU",
    "AccessError",
    "Client",
    "DeadlineError",
    "Error",
    "GeneralMatrix",
    "Graph",
    "Handle",
    "InputError",
    "IterationInfo",
    "LimitError",
    "LuFactors",
    "LuInfo",
    "MatrixError",
    "PlanReport",
    "Preconditioner",
    "ProductInfo",
    "ResultOverflowError",
    "SearchInfo",
    "SolveInfo",
    "Triangular",
    "Tridiagonal",
    "UnavailableError",
    "connect",
]
