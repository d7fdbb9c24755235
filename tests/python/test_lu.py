"""LU through the Python client and a real daemon, by both transports."""

import os
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import LinAlgWarning
from scipy.sparse.linalg import splu

import sktune


def general(size, seed=1):
    """Unsymmetric, with nothing on its diagonal to speak of."""
    rng = np.random.default_rng(seed)
    A = sp.random_array((size, size), density=4 / size, rng=rng) + 5 * sp.eye_array(size)
    return sp.csc_array(A.tocsr()[rng.permutation(size)])


def test_solves_either_way_with_any_number_of_columns(client):
    A = general(300)
    lu = client.splu(A)
    for shape in (300,), (300, 33), (300, 1), (300, 0):
        x = np.random.default_rng(2).random(shape)
        assert_allclose(lu.solve(A @ x), x, atol=1e-13)
        assert_allclose(lu.solve(A.T @ x, "T"), x, atol=1e-13)
    single = client.splu(A, dtype=np.float32)
    x, info = single.solve_with_info(A @ np.ones(300), values=A.data, verify=True)
    assert x.dtype == np.float32
    assert_allclose(x, 1, rtol=1e-5)
    assert 0 < info.backward_error <= 1e-5


def test_values_sent_with_b_stay_unless_refused_and_outlast_a_restart(client, daemon):
    lu = client.splu(sp.csr_array([[1.0, 1], [1, 2]]), "natural")
    x, info = lu.solve_with_info([1, 3], values=[1e-17, 1, 1, 2])
    assert (x.tolist(), info.pivots) == ([1, 1], "repivoted")
    with pytest.raises(np.linalg.LinAlgError) as refusal:
        lu.solve([1, 1], values=[1, 0, 2, 0])
    assert (refusal.value.reason, refusal.value.column) == ("SINGULAR", 1)
    daemon.restart()
    assert_array_equal(lu.solve([1, 3]), [1, 1])
    assert_array_equal(lu.solve([2, 6], values=sp.coo_array([[0, 2.0], [3, 0]])), [2, 1])
    daemon.restart()
    assert_array_equal(lu @ np.array([2, 6]), [2, 1])


def test_an_added_entry_is_refused(client):
    lu = client.splu(sp.csr_array([[0, 2.0], [4, 0]]))
    with pytest.raises(sktune.InputError, match="row 0, column 0"):
        lu.refactor(np.ones((2, 2)))
    assert_array_equal(lu.solve([2, 8]), [2, 1])


def test_factors_go_both_ways(client):
    A = general(200)
    theirs = splu(A)
    lu = client.splu(A, factors=theirs)
    ours = lu.factors()
    assert_array_equal(theirs.perm_r[ours.row_order], np.arange(200))
    assert abs(ours.L - theirs.L).max() < 1e-12
    assert abs(A[ours.row_order][:, ours.column_order] - ours.L @ ours.U).max() < 1e-12
    assert lu.report().lu.factor_entries == ours.L.nnz + ours.U.nnz - 200
    with pytest.raises(sktune.InputError, match="twice"):
        client.splu(A, factors=sktune.LuFactors(np.zeros(200, int), np.arange(200)))


def test_the_condition_is_estimated_and_warned_of(client):
    A = general(100)
    exact = np.linalg.cond(A.toarray(), 1)
    assert exact / 3 < client.splu(A).report().lu.condition_estimate < exact * 1.000001
    with pytest.warns(LinAlgWarning, match="past 1/epsilon"):
        client.splu([[1, 1], [1, 1 + 2e-16]]).solve([1, 1])


def test_the_example_agrees_with_scipy(root, daemon):
    variables = {"SKTUNE_SERVER": daemon.unix, "PYTHONPATH": str(root / "client/python")}
    command = [sys.executable, root / "examples/newton.py", "--side", "20", "--steps", "2"]
    output = subprocess.check_output(command, env=os.environ | variables, text=True)
    assert float(output.split()[-1]) < 1e-12


def test_a_long_chain_is_dissected(client):
    A = sp.diags_array([-1.0, 3, -1], offsets=[-1, 0, 1], shape=(5000, 5000))
    lu = client.splu(A)
    assert lu.levels < 100 < client.splu(A, "amd").levels
    assert_allclose(lu.solve(A @ np.ones(5000)), 1, rtol=1e-14)
