"""The operations as a SciPy user would do them. As a script, it is the alternative to the CLI:

with_scipy.py OPERATION MATRIX B ANSWER
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy  # It loads only the parts that are used.

# Returns the answer. Its argument says whether it is the first; after that, an LU factors again.
Call = Callable[[bool], Any]


def as_held(operation: str, matrix: Any) -> Any:
    """In the form in which a program would have it."""
    if operation == "tridiagonal":
        return tuple(matrix.diagonal(offset) for offset in (-1, 0, 1))
    return matrix.tocsc() if operation == "lu" else matrix.tocsr()


def prepare_scipy(operation: str, A: Any, b: np.ndarray) -> Call:
    """Does all that need be done only once."""
    match operation:
        case "triangular":
            return lambda _: scipy.sparse.linalg.spsolve_triangular(A, b)
        case "product":
            return lambda _: A @ b
        case "iteration":
            jacobi = scipy.sparse.diags(1 / A.diagonal())
            return lambda _: scipy.sparse.linalg.cg(A, b, rtol=1e-8, M=jacobi)[0]
        case "lu":
            return lambda _: scipy.sparse.linalg.splu(A).solve(b)
        case "tridiagonal":
            *factors, _ = scipy.linalg.lapack.dgttrf(*A)
            return lambda _: scipy.linalg.lapack.dgttrs(*factors, b)[0]
        case "bfs":
            return lambda _: scipy.sparse.csgraph.breadth_first_order(A, 0)[1]
    raise ValueError(f"{operation} is no operation")


def main(operation: str, matrix_file: str, b_file: str, answer_file: str) -> None:
    matrix = scipy.io.mmread(matrix_file, spmatrix=False)
    A = matrix if operation == "product" else as_held(operation, matrix)
    np.save(answer_file, prepare_scipy(operation, A, np.load(b_file))(True))


if __name__ == "__main__":
    main(*sys.argv[1:])
