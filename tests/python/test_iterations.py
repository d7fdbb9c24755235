"""Iterations and preconditioners from Python, on each way to a real daemon."""

import io
import lzma
import os
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg as linalg
from numpy.testing import assert_allclose, assert_array_equal

import sktune


def grid(side, wind=0.0):
    line = sp.diags_array([-1 - wind, 2, -1 + wind], offsets=[-1, 0, 1], shape=(side, side))
    return sp.kronsum(line, line, "csr")


def residual(A, b, x):
    return np.linalg.norm(b - A @ x) / np.linalg.norm(b)


SYMMETRIC, WINDY = grid(20), grid(20, 0.4)
B = np.random.default_rng(1).random(400)


@pytest.mark.parametrize(("method", "kind"), [("cg", "ic0"), ("bicgstab", "ilu0")])
def test_follows_scipy_step_by_step(client, method, kind):
    A = SYMMETRIC if method == "cg" else WINDY
    M = getattr(client, kind)(A)
    ours, theirs = [], []
    x, info = getattr(client, method)(A, B, M=M, rtol=1e-9, on_residual=ours.append)
    watch = lambda x: theirs.append(residual(A, B, x))  # noqa: E731
    getattr(linalg, method)(A, B, M=M, rtol=1e-9, callback=watch)
    assert (info, info.converged, info.iterations) == (0, True, len(ours))
    assert_allclose(ours[: len(theirs)], theirs, rtol=1e-4)
    assert info.relative_residual == pytest.approx(residual(A, B, x), rel=1e-4)


def test_gmres_follows_scipy_across_restarts(client):
    ours, theirs = [], []
    client.gmres(WINDY, B, restart=7, rtol=1e-6, on_residual=ours.append)
    linalg.gmres(WINDY, B, restart=7, rtol=1e-6, callback=theirs.append, callback_type="pr_norm")
    assert_allclose(ours[:40], theirs[:40], rtol=1e-6)


@pytest.mark.parametrize(("kind", "A"), [("ic0", grid(5)), ("ilu0", grid(5, 0.4))])
def test_a_factorization_agrees_with_the_matrix_on_its_pattern(client, kind, A):
    M = getattr(client, kind)(A)
    inverse = M @ np.eye(25)
    assert_allclose(np.linalg.inv(inverse)[A.nonzero()], A.toarray()[A.nonzero()])
    assert np.abs(np.linalg.inv(inverse) - A).max() > 0.1
    assert_allclose(M.solve(np.eye(25), "T"), inverse.T)


def test_takes_scipys_factors_with_their_permutations(client):
    A = WINDY[np.random.default_rng(2).permutation(400)].tocsc()
    ilu = linalg.spilu(A, drop_tol=1e-3)
    assert not np.array_equal(ilu.perm_r, ilu.perm_c)
    M = client.factors(ilu.L, ilu.U, ilu.perm_r, ilu.perm_c)
    assert_allclose(M @ B, ilu.solve(B))
    x, info = client.gmres(A, B, M=ilu)
    assert residual(A, B, x) <= 1e-8 and info.iterations < 10
    x, info = client.bicgstab(A, B, M=M, trans="T")
    assert residual(A.T, B, x) <= 1e-8 and info.iterations < 10

    with pytest.raises(sktune.MatrixError, match="row 1: in U, no diagonal"):
        client.factors(np.eye(2), [[1, 1], [0, 0]])
    with pytest.raises(sktune.InputError, match="each number from 0 to 1 once"):
        client.factors(np.eye(2), np.eye(2), [1, 1])


def test_a_named_preconditioner_follows_new_values(client):
    m = client.matrix(sp.diags_array(1 + B))
    for diagonal in (1 + B, 1 + 99 * B[::-1]):
        m.update_values(sp.diags_array(diagonal))
        for given in (m, sp.diags_array(diagonal)):
            x, info = client.cg(given, B, M="jacobi")
            assert_allclose(x, B / diagonal)
            assert info.iterations == 1


def test_shapes_precisions_and_guesses(client):
    b = np.stack([B, np.zeros(400), -B], axis=1)
    x, info = client.cg(SYMMETRIC, b, M="auto")
    assert x.shape == (400, 3) and residual(SYMMETRIC, b, x) <= 1e-8 and not x[:, 1].any()
    assert client.cg(SYMMETRIC, b, x)[1].iterations == 0
    assert client.cg(SYMMETRIC, b[:, :0])[0].shape == (400, 0)
    assert client.gmres(sp.csr_array((0, 0)), [], M="ilu0")[1] == 0
    x, info = client.cg(SYMMETRIC.astype(np.float32), B.astype(np.float32), M="ic0", rtol=1e-4)
    assert x.dtype == np.float32 and info == 0 and residual(SYMMETRIC, B, x) <= 1.1e-4


def test_failure_is_reported_and_not_raised(client):
    x, info = client.cg(SYMMETRIC, B, maxiter=25)
    assert (info, info.converged, info.ending) == (25, False, "iteration_limit")
    assert info.relative_residual == pytest.approx(residual(SYMMETRIC, B, x))
    assert client.bicgstab([[0, 1], [-1, 0]], [1, 0])[1] == -1


def test_refusals(client):
    with pytest.raises(sktune.InputError, match="square"):
        client.gmres(np.ones((2, 3)), np.ones(3))
    with pytest.raises(sktune.InputError, match="the preconditioner is 2 x 2"):
        client.cg(SYMMETRIC, B, M=client.jacobi(np.eye(2)))
    with pytest.raises(sktune.InputError, match="M is one of"):
        client.cg(SYMMETRIC, B, M="ssor")
    with pytest.raises(sktune.Error, match="no OpenCL device"):
        client.cg(SYMMETRIC, B, location="device")

    M = client.ic0(np.diag([4.0, 16]))
    with pytest.raises(sktune.MatrixError, match="row 1"):
        M.update_values([1.0, -1])
    assert_array_equal(M @ np.array([4, 32]), [1, 2])


def test_both_matrices_are_sent_again(client, daemon):
    m, M = client.matrix(SYMMETRIC, keep_plan=True), client.ic0(SYMMETRIC, keep_plan=True)
    iterations = client.cg(m, B, M=M)[1].iterations
    daemon.restart()
    assert client.cg(m, B, M=M)[1].iterations == iterations


@pytest.mark.parametrize("how", ["timeout", "callback"])
def test_cancelling_stops_the_server(client, daemon, how):
    def refuse(_):
        raise InterruptedError

    def busy_ticks():
        fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().split()
        return int(fields[13]) + int(fields[14])

    A = grid(300)  # GMRES(1) needs hundreds of thousands of iterations.
    options = {"timeout": 0.3} if how == "timeout" else {"on_residual": refuse}
    m = client.matrix(A)
    with pytest.raises((sktune.DeadlineError, InterruptedError)):
        client.gmres(m, np.ones(90_000), restart=1, maxiter=10**12, **options)
    for _ in range(100):
        before = busy_ticks()
        time.sleep(0.1)
        if busy_ticks() == before:
            break
    else:
        pytest.fail("the server is still iterating")
    assert_array_equal((m @ np.ones(90_000))[:2], [2, 1])


@pytest.mark.skipif("SKTUNE_MATRICES" not in os.environ, reason="$SKTUNE_MATRICES is not set")
@pytest.mark.parametrize(
    ("name", "methods"),
    [
        ("add32", ["bicgstab", "gmres"]),
        ("bcsstk16", ["cg"]),
        ("cage11", ["bicgstab", "gmres"]),
        ("shallow_water1", ["cg"]),
        ("teko_szdMat", ["bicgstab", "gmres"]),
    ],
)
def test_real_matrices(folder, start_daemon, name, methods):
    packed = Path(os.environ["SKTUNE_MATRICES"], f"{name}.mtx.xz").read_bytes()
    A = scipy.io.mmread(io.BytesIO(lzma.decompress(packed)), spmatrix=False).tocsr()
    b = A @ np.random.default_rng(3).random(A.shape[0])
    with sktune.connect(start_daemon(folder).unix) as client:
        for method in methods:
            x, info = getattr(client, method)(A, b, M="auto", maxiter=600)
            assert info.relative_residual == pytest.approx(residual(A, b, x), rel=1e-3)
            assert info.converged == (residual(A, b, x) <= 1e-8)
            assert info.converged or name == "teko_szdMat"
