"""Preconditioners that stay in the server from one solve to the next."""

from typing import Any, TypedDict

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from sktune._arrays import Matrix, as_values
from sktune.errors import make_error
from sktune.linear import Inverse
from sktune.v1 import sktune_pb2 as v1

KINDS = {
    "none": None,
    "jacobi": v1.PRECONDITIONER_KIND_JACOBI,
    "ic0": v1.PRECONDITIONER_KIND_IC0,
    "ilu0": v1.PRECONDITIONER_KIND_ILU0,
}


class PreconditionerOptions(TypedDict, total=False):
    dtype: DTypeLike
    keep_plan: bool
    keep_copy: bool
    timeout: float | None


class Preconditioner(Inverse):
    """`M @ b` applies the inverse of M. `update_values` factors again, with no new analysis."""


def _permutation(given: Any, size: int) -> Any:
    """The matrix whose row i has its 1 in column given[i]. An empty one is the identity."""
    if given is None:
        return scipy.sparse.coo_array((size, size))
    places, rows = np.asarray(given), np.arange(size)
    if places.shape != (size,) or not np.array_equal(np.sort(places), rows):
        cause = f"a permutation must hold each number from 0 to {size - 1} once"
        raise make_error("BAD_PERMUTATION", cause)
    return scipy.sparse.coo_array((np.ones(size), (rows, places)), (size, size))


def stack_factors(L: Any, U: Any, perm_r: Any, perm_c: Any) -> Matrix:
    """P, L, U and Q, each above the next, as the protocol takes them."""
    L, U = (scipy.sparse.coo_array(f if scipy.sparse.issparse(f) else as_values(f)) for f in (L, U))
    size = L.shape[0]
    if not L.shape == U.shape == (size, size):
        cause = f"L and U must be square and of one size, not {L.shape} and {U.shape}"
        raise make_error("BAD_SHAPE", cause)
    blocks = [_permutation(perm_r, size).T, L, U, _permutation(perm_c, size)]
    return Matrix.of(scipy.sparse.vstack(blocks, "coo"))
