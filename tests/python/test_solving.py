"""The Python client against a daemon that stays up."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as spla
from numpy.linalg import LinAlgError
from numpy.testing import assert_array_equal

import sktune

DENSE = np.array([[2.0, 0, 0], [2, 4, 0], [1, 3, 8]])
L = sp.csr_array(DENSE)
X = np.array([1.0, 2, 3])
B = DENSE @ X


def running_sum(rows):
    return sp.eye_array(rows, format="csr") - sp.eye_array(rows, k=-1, format="csr")


def test_every_format_gives_the_same_matrix(client):
    wide = L.copy()
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    unsorted = sp.csr_array(([2, 4, 2, 5, 3, 1, 3], [0, 1, 0, 2, 1, 0, 2], [0, 1, 3, 7]))
    forms = [L.asformat(name) for name in ("csc", "coo", "lil", "dok", "dia")]
    forms += [
        sp.csr_matrix(L),
        L.tobsr((1, 1)),
        L.astype(np.int8),
        L.astype(np.float32),
        wide,
        unsorted,
    ]
    forms += [DENSE, DENSE.tolist(), DENSE.astype(">f8")]
    fingerprint = client.triangular(L).fingerprint
    for form in forms:
        handle = client.triangular(form)
        assert (handle.fingerprint, handle.entries, handle.levels) == (fingerprint, 6, 3)
        assert_array_equal(handle.solve(B), X)
    assert unsorted.indices.tolist() == [0, 1, 0, 2, 1, 0, 2]


def test_upper_transposed_and_single_precision(client, transport):
    assert_array_equal(client.spsolve_triangular(L.T, DENSE.T @ X, lower=False), X)
    upper = client.triangular(L.T, lower=None, dtype=np.float32)
    x, info = upper.solve_with_info(B, "T", measure_error=True, verify=True)
    assert_array_equal(x, X.astype(np.float32), strict=True)
    assert (upper.lower, info.backward_error) == (False, 0)
    assert info.used_shared_memory == (transport == "shared")

    single = L.astype(np.float32)
    assert client.spsolve_triangular(single, B.astype(np.float32)).dtype == np.float32
    assert client.spsolve_triangular(single, B).dtype == np.float64


def test_diagonal_is_never_assumed(client):
    strict = sp.tril(L, -1)
    for matrix in (strict, L):
        assert_array_equal(client.spsolve_triangular(matrix, [1, 4, 10], unit_diagonal=True), X)
    with pytest.raises(LinAlgError, match="row 0"):
        client.spsolve_triangular(strict, B)

    zero = L.copy()
    zero.data[2] = 0
    with pytest.raises(LinAlgError, match="row 1") as refusal:
        client.spsolve_triangular(zero, B)
    error = pickle.loads(pickle.dumps(refusal.value))
    assert (error.reason, error.row) == ("ZERO_PIVOT", 1)


def test_other_triangle_is_refused_unless_dropped(client):
    full = DENSE + np.eye(3, k=2)
    with pytest.raises(LinAlgError, match=r"row 0, column 2.*take_triangle"):
        client.triangular(full)
    assert_array_equal(client.triangular(full, take_triangle=True).solve(B), X)


def test_any_b_gives_an_x_of_its_shape(client):
    handle = client.triangular(L)
    many = np.outer(X, np.arange(33))
    cases = [
        (B.astype(int), X),
        (B.tolist(), X),
        (np.repeat(B, 2)[::2], X),
        (B[:, None], X[:, None]),
    ]
    cases += [(DENSE @ many, many), (np.asfortranarray(DENSE @ many), many), (B.astype(">f8"), X)]
    cases += [(np.empty((3, 0)), np.empty((3, 0))), (B.astype(np.float16), X), (B, X)]
    for b, x in cases:
        before = np.copy(b)
        assert_array_equal(handle.solve(b), x, strict=True)
        assert_array_equal(b, before)

    past_one_request = np.outer(X, np.arange(4100))
    assert_array_equal(handle.solve(DENSE @ past_one_request), past_one_request)
    assert_array_equal(handle.solve(L), np.eye(3))


def test_nothing_is_dropped_in_conversion(client):
    handle = client.triangular(L)
    for b in (B + 1j, B.astype(np.longdouble), ["1", "2", "3"]):
        with pytest.raises(TypeError):
            handle.solve(b)
    with pytest.raises(TypeError, match="complex"):
        client.triangular(L * 1j)
    with pytest.raises(ValueError, match=str(2**53 + 1)):
        handle.solve([2**53 + 1, 0, 0])
    assert handle.solve([2**60, 0, 0])[0] == 2**59
    for b in (1.0, B[:2], np.ones((3, 1, 1))):
        with pytest.raises(ValueError, match="shape"):
            handle.solve(b)


def test_malformed_matrices_are_named(client):
    for name, index, value, reason in [
        ("indptr", 1, 4, "BAD_OFFSETS"),
        ("indptr", 3, 9, "BAD_OFFSETS"),
        ("indices", 1, 3, "INDEX_OUT_OF_RANGE"),
        ("data", 3, np.inf, "NOT_FINITE"),
    ]:
        matrix = L.copy()
        getattr(matrix, name)[index] = value
        with pytest.raises(ValueError) as refusal:
            client.triangular(matrix)
        assert refusal.value.reason == reason
    with pytest.raises(ValueError, match="far beyond"):
        client.triangular(sp.coo_array((200_000_000, 200_000_000)))
    with pytest.raises(ValueError, match="2 x 3"):
        client.triangular(DENSE[:2])


def test_nan_spreads_only_to_dependent_rows(client):
    b = B.copy()
    b.view(np.int64)[1] = -1
    assert_array_equal(client.spsolve_triangular(L, b), [1, np.nan, np.nan])
    with pytest.raises(OverflowError, match="row 1"):
        client.spsolve_triangular(running_sum(2), [1e308, 1e308])


def test_extreme_shapes(client):
    assert client.spsolve_triangular(sp.csr_array((0, 0)), []).shape == (0,)
    assert_array_equal(client.spsolve_triangular([[4]], [2]), [0.5])
    rows = 1_000_000
    ones = np.ones(rows)
    assert_array_equal(client.spsolve_triangular(sp.eye_array(rows), ones), ones)
    assert_array_equal(client.spsolve_triangular(running_sum(rows), ones), ones.cumsum())
    last_row = sp.coo_array((-ones, (np.full(rows, rows - 1), np.arange(rows))))
    assert client.spsolve_triangular(last_row, ones, unit_diagonal=True)[-1] == rows


def test_new_values(client):
    rows, columns = [2, 1, 2, 0, 2, 1, 2], [2, 1, 0, 0, 1, 0, 2]
    handle = client.triangular(sp.coo_array(([5, 4, 1, 2, 3, 2, 3], (rows, columns))))
    handle.update_values([1, 4, 0, 2, 3, 2, 3])  # A zero, and a last pivot of 1 + 3.
    assert_array_equal(handle.solve([2, 10, 18]), X)
    handle.update_values(sp.eye_array(3, format="csc"))
    assert_array_equal(handle.solve(B), B)

    diagonal = client.triangular(sp.eye_array(3, format="csr"))
    with pytest.raises(ValueError, match="row 1, column 0"):
        diagonal.update_values(L)
    with pytest.raises(LinAlgError, match="row 2"):
        diagonal.update_values([2, 2, 0])
    assert_array_equal(diagonal.solve(B), B)


def test_one_call_form_notices_a_matrix_changed_in_place(client):
    matrix = L.copy()
    assert_array_equal(client.spsolve_triangular(matrix, B), X)
    matrix.data *= 2
    assert_array_equal(client.spsolve_triangular(matrix, B), X / 2)
    matrix.indices[1:3] = [1, 0]
    assert_array_equal(client.spsolve_triangular(matrix, matrix @ X), X)
    for rows in range(1, 7):
        assert client.spsolve_triangular(running_sum(rows), np.ones(rows))[-1] == rows


def test_results_in_the_callers_memory(client, daemon, transport):
    handle = client.triangular(L)
    shared = client.shared_array((3, 4))
    shared[:, 0] = B
    assert handle.solve(shared[:, 0], out=shared[:, 1]).base is shared
    assert_array_equal(shared[:, 1], X)
    assert daemon.shared_regions() == (transport == "shared")  # So nothing was staged.

    for vector in (shared[:, 0], B.copy(), np.repeat(B, 2)[::2]):
        assert handle.solve(vector, out=vector) is vector
        assert_array_equal(vector, X)
    with pytest.raises(ValueError, match="out must be"):
        handle.solve(B, out=np.empty(3, np.float32))


def test_a_loop_on_shared_arrays_follows_every_change(daemon):
    with sktune.connect(daemon.unix) as client:
        handle = client.triangular(L)
        b, x, other = (client.shared_array(3) for _ in range(3))
        for factor, trans, out in [(1, "N", x), (2, "N", x), (2, "T", x), (3, "T", other)] * 2:
            b[:] = factor * (DENSE if trans == "N" else DENSE.T) @ X
            assert_array_equal(handle.solve(b, trans, out=out), factor * np.array(X))


def test_server_maps_only_living_arrays(daemon):
    with sktune.connect(daemon.tcp) as client:
        handle = client.triangular(L)
        results = [handle.solve(B, out=client.shared_array(3)) for _ in range(100)]
        assert_array_equal(results, [X] * 100)
        assert daemon.shared_regions() == 64
        del results
        handle.solve(B)
        assert daemon.shared_regions() == 1


def test_many_handles_leave_descriptors_to_spare(daemon):
    with sktune.connect(daemon.unix) as client:
        handles = [client.triangular(L) for _ in range(130)]
        results = [handle.solve_with_info(B) for handle in handles]
    assert_array_equal([x for x, _ in results], [X] * 130)
    assert sum(info.used_shared_memory for _, info in results) == 128


def test_threads_share_a_handle(client):
    handle = client.triangular(running_sum(300_000))
    with ThreadPoolExecutor(6) as threads:
        results = threads.map(lambda step: handle.solve(np.full(300_000, step)), range(24))
    for step, x in enumerate(results):
        assert_array_equal(x, step * np.arange(1, 300_001))


def test_handles_precondition_scipys_solvers(client):
    matrix = (running_sum(200) + 0.01 * sp.eye_array(200, k=1)).tocsr()
    lower = client.triangular(matrix, take_triangle=True)
    b = np.ones(200)
    for solver in (spla.bicg, spla.bicgstab):  # The first also needs the transpose.
        assert solver(matrix, b, rtol=1e-10, maxiter=30)[1] != 0
        x, info = solver(matrix, b, M=lower, rtol=1e-10, maxiter=30)
        assert info == 0
        assert np.linalg.norm(b - matrix @ x) <= 1e-10 * np.linalg.norm(b)
    assert_array_equal(client.triangular(L).T @ DENSE.T, np.eye(3))


def test_tuning_with_an_opencl_device(folder, start_daemon):
    with sktune.connect(start_daemon(folder, device="0").unix) as client:
        handle = client.triangular(running_sum(300))
        assert (handle.plan_source, handle.report().record) == ("estimated", None)
        phases = []
        report = handle.tune(effort="quick", progress=lambda phase, _: phases.append(phase))
        assert phases[-1] == "race"
        assert report.record.gpu_seconds > 0
        assert handle.report() == report
        x, info = handle.solve_with_info(np.ones(300))
        assert (x[-1], info.plan_source, info.plan_id) == (300, "tuned", report.plan_id)
