"""Products from Python, on each way to a real daemon."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import sktune

A = sp.random_array((70, 45), density=0.1, format="csr", rng=1)
RNG = np.random.default_rng(2)


@pytest.mark.parametrize("layout", ["auto", "csr", "ellpack-r", "sell"])
def test_rectangular_transposed_and_scaled(client, layout):
    m = client.matrix(A.tocoo(), format=layout)
    x, y = RNG.random((45, 3)), RNG.random((70, 3))
    assert_allclose(m @ x[:, 0], A @ x[:, 0])
    assert_allclose(m @ x, A @ x)
    assert_allclose(m.T @ y, A.T @ y)
    assert (m @ np.ones((45, 0))).shape == (70, 0)
    expected = 2 * (A @ x) - 3 * y
    assert m.multiply(x, alpha=2, beta=-3, y=y, out=y) is y
    assert_allclose(y, expected)
    variant = {"auto": "cpu.", "csr": "cpu.csr", "ellpack-r": "cpu.ellpack", "sell": "cpu.sell"}
    assert variant[layout] in m.report().plan.replace("balanced", "csr")


def test_beta_zero_ignores_y(client):
    assert_array_equal(client.matrix([[2]]).multiply([3], y=[np.nan]), [6])


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (2, 3)])
def test_no_entries(client, shape):
    m = client.matrix(sp.csr_array(shape))
    for _ in range(2):
        y = m.multiply(np.ones(shape[1]), beta=2, y=np.ones(shape[0]))
        assert_array_equal(y, np.full(shape[0], 2))
    m.tune(effort="quick")
    assert_array_equal(m @ np.ones(shape[1]), np.zeros(shape[0]))


def test_tuning_new_values_and_figures(client):
    m = client.matrix(A, dtype=np.float32)
    assert m.tune(effort="quick").key.operation == "product"
    m.update_values(2 * A.data)
    y, info = m.multiply_with_info(np.ones(45), verify=True)
    assert y.dtype == np.float32
    assert_allclose(y, 2 * A.sum(axis=1), rtol=1e-5)
    assert (info.plan_source, info.upload_seconds) == ("tuned", 0)
    assert info.backward_error < 1e-6
    assert info.gigaflops == pytest.approx(2e-9 * A.nnz / info.kernel_seconds)
    moved_bytes = 8 * A.nnz + 4 * (71 + 70 + 45)
    assert info.gigabytes_per_second == pytest.approx(1e-9 * moved_bytes / info.kernel_seconds)


def test_refusals(client):
    m = client.matrix([[1, 0, 0], [0, 1e300, 1e300]])
    with pytest.raises(sktune.InputError, match=r"shape \(2,\), not \(3,\)"):
        m.multiply([1, 1])
    with pytest.raises(sktune.InputError, match="alpha and beta are finite"):
        m.multiply([1, 1, 1], alpha=np.inf)
    with pytest.raises(sktune.ResultOverflowError, match="row 1"):
        m.multiply([1, 1e10, 1])
    with pytest.raises(sktune.InputError, match="row 1, column 2"):
        m.update_values([1, 1, np.nan])
    with pytest.raises(sktune.InputError, match="format is one of"):
        client.matrix(A, format="coo")
    assert_array_equal(m @ np.array([np.nan, 1, -1]), [np.nan, 0])
