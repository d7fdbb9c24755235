"""Tridiagonal systems through the Python client and a real daemon, by both transports."""

import lzma
import os
import re
import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import lapack

import sktune


def times(lower, diagonal, upper, x):
    """Along the last axis, with off-diagonals of n - 1."""
    b = diagonal * x
    b[..., 1:] += lower * x[..., :-1]
    b[..., :-1] += upper * x[..., 1:]
    return b


def test_zero_diagonals_and_both_lengths_of_the_others(client):
    for lower, upper in ([1, 1], [1, 1]), ([np.nan, 1, 1], [1, 1, 9]), (1, 1):
        assert_array_equal(client.solve_tridiagonal(lower, [0, 0, 1], upper, [2, 4, 5]), [1, 2, 3])


def test_the_smallest_shapes(client):
    assert_array_equal(client.solve_tridiagonal([], [4], [], [2]), [0.5])
    assert_array_equal(client.solve_tridiagonal([1], [0, 0], [2], [4, 1]), [1, 2])
    for shape in (0,), (0, 5), (0, 7), (3, 0):
        assert client.solve_tridiagonal(1, np.ones(shape), 1, np.ones(shape)).shape == shape


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_batches_in_both_layouts(client, dtype):
    rng = np.random.default_rng(1)
    lower, upper = rng.uniform(-1, 1, (2, 5, 36)).astype(dtype)
    diagonal, x = rng.uniform(2, 3, (2, 5, 37)).astype(dtype)
    b, close = times(lower, diagonal, upper, x), {"rtol": 20 * np.finfo(dtype).eps}
    assert client.solve_tridiagonal(lower, diagonal, upper, b).dtype == dtype
    assert_allclose(client.solve_tridiagonal(lower, diagonal, upper, b), x, **close)
    turned = client.solve_tridiagonal(lower.T, diagonal.T, upper.T, b.T, interleaved=True)
    assert_allclose(turned, x.T, **close)

    batch = client.tridiagonal(lower, diagonal, upper, dtype=dtype)
    assert_allclose(batch.solve(np.stack([b, 2 * b], -1)), np.stack([x, 2 * x], -1), **close)
    out = np.empty_like(x)
    assert batch.solve(times(upper, diagonal, lower, x), "T", out=out) is out
    assert_allclose(out, x, **close)


def test_values_sent_with_b_stay_unless_refused_and_outlast_a_restart(client, daemon):
    batch = client.tridiagonal(0, np.ones((2, 3)), 0)
    b = np.full((2, 3), 8.0)
    x, info = batch.solve_with_info(b, values=(0, 2, 0), verify=True)
    assert_array_equal(x, b / 2)
    assert info.backward_error == 0
    with pytest.raises(np.linalg.LinAlgError, match="system 1 at its row 2") as singular:
        batch.solve(b, values=(0, [[1, 1, 1], [1, 1, 0]], 0))
    assert (singular.value.reason, singular.value.row) == ("SINGULAR", 5)
    daemon.restart()
    assert_array_equal(batch.solve(b), b / 2)
    batch.update_values((0, 4, 0))
    assert_array_equal(batch.solve(b), b / 4)


def test_wrong_shapes_are_named(client):
    with pytest.raises(sktune.InputError, match=r"upper has shape \(1,\), not \(2,\) or \(3,\)"):
        client.tridiagonal([1, 1], [2, 2, 2], [1])
    batch = client.tridiagonal(1, np.full((2, 3), 4), 1)
    with pytest.raises(sktune.InputError, match=r"shape \(3, 2\), not the diagonal's \(2, 3\)"):
        batch.solve(np.ones((3, 2)))
    with pytest.raises(sktune.InputError, match="C order"):
        batch.solve(np.ones((2, 3)), out=np.empty((2, 3), order="F"))


def test_a_shape_keeps_its_plan(client):
    client.tridiagonal(-1, np.full(500, 4), -1).tune(effort="quick")
    assert client.tridiagonal(1, np.full(500, 3), 0).plan_source != "estimated"
    assert client.tridiagonal(1, np.full(501, 3), 0).plan_source == "estimated"


def test_the_poisson_example_converges_at_second_order(root, daemon):
    variables = {"SKTUNE_SERVER": daemon.unix, "PYTHONPATH": str(root / "client/python")}
    output = subprocess.check_output(
        [sys.executable, root / "examples/poisson1d.py"], env=os.environ | variables, text=True
    )
    lines = re.findall(r"(\d+) points: largest error (\S+)", output)
    assert [int(points) for points, _ in lines] == [64 << step for step in range(8)]
    for (_, coarse), (_, fine) in pairwise(lines):
        assert float(coarse) / float(fine) == pytest.approx(4, rel=0.02)


@pytest.mark.skipif("SKTUNE_MATRICES" not in os.environ, reason="$SKTUNE_MATRICES is not set")
def test_a_real_matrix_is_solved_as_well_as_by_lapack(client):
    with lzma.open(f"{os.environ['SKTUNE_MATRICES']}/tri_Bennighof_24873.mtx.xz") as file:
        A = sp.csr_array(scipy.io.mmread(file))
    diagonals, b = [A.diagonal(side) for side in (-1, 0, 1)], np.ones(A.shape[0])

    def error(x):
        return np.max(abs(b - A @ x) / (abs(A).sum(axis=1) * abs(x).max() + b))

    bound = max(1e-14, 10 * error(lapack.dgtsv(*diagonals, b)[3]))
    system = client.tridiagonal(*diagonals)
    assert error(system.solve(b)) <= bound
    system.tune(effort="quick")
    assert error(system.solve(b)) <= bound
