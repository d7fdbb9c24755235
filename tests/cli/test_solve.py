from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

LOWER = [[2, 0, 0], [1, 4, 0], [0, -1, 8]]
FULL = np.array([[2.0, 3, 0], [1, 4, 5], [0, -1, 8]])
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def test_solves_with_ones_and_reports(either, write):
    report = either.object("solve", write(LOWER), "-o", "x.csv", "--repeat", 3, "--verify")
    assert Path("x.csv").read_text() == "0.5\n0.125\n0.140625\n"
    assert len(report["fingerprint"]) == 64
    assert (report["rows"], report["entries"], report["levels"]) == (3, 5, 3)
    assert (report["method"], report["plan_source"]) == ("triangular", "estimated")
    assert report["backward_error"] == report["reference_difference"] == 0
    assert report["run_seconds"] > 0


@pytest.mark.parametrize(
    ("flags", "system"),
    [
        (["--lower"], np.tril(FULL)),
        (["--upper"], np.triu(FULL)),
        (["--lower", "--transpose"], np.tril(FULL).T),
        (["--upper", "--transpose", "--unit-diagonal"], np.triu(FULL, 1).T + np.eye(3)),
        (["--lower", "--precision", "f32"], np.tril(FULL).astype(np.float32)),
    ],
)
def test_flags_choose_the_system(cli, write, flags, system):
    x = cli.solution(write(FULL), *flags)
    assert x.dtype == system.dtype
    assert_array_equal(system @ x, np.ones(3))


def test_sees_an_upper_triangle_and_never_drops_an_entry(cli, write):
    assert_array_equal(np.triu(FULL) @ cli.solution(write(np.triu(FULL))), np.ones(3))
    message = cli.failure("solve", write(FULL), "--method", "triangular")
    assert "a.mtx: row 1, column 2" in message
    assert "--lower or --upper" in message


def test_a_missing_diagonal_needs_the_flag(either, write):
    strict = write([[0, 0, 0], [2, 0, 0], [1, 3, 0]])
    Path("b.txt").write_text("1\n4\n10\n")
    assert_array_equal(either.solution(strict, "-b", "b.txt", "--unit-diagonal"), [1, 2, 3])
    message = either.failure("solve", strict)
    assert "row 1: no diagonal" in message
    assert "--unit-diagonal" in message


@pytest.mark.parametrize(
    ("entries", "reason", "place"),
    [
        ("2 2 2\n1 1 1\n2 2 0\n", "ZERO_PIVOT", "row 2"),
        ("2 2 3\n1 1 1\n2 1 nan\n2 2 1\n", "NOT_FINITE", "row 2, column 1"),
        ("2 2 3\n1 1 1e-200\n2 1 1\n2 2 1e-200\n", "OVERFLOW", "row 2"),
        ("2 3 1\n1 1 1\n", "NOT_SQUARE", "LU factorization needs a square matrix"),
        ("2 2 1\n3 1 1\n", "BAD_FILE", "a.mtx:3"),
    ],
)
def test_a_failure_names_its_place_and_keeps_the_old_output(cli, entries, reason, place):
    Path("a.mtx").write_text(BANNER + entries)
    Path("x.csv").write_text("earlier")
    report = cli.object("solve", "a.mtx", "-o", "x.csv", status=1)
    assert report["error"] == reason
    assert place in report["message"]
    assert Path("x.csv").read_text() == "earlier"


def test_rows_of_a_scipy_file_count_from_zero(cli):
    sp.save_npz("a.npz", sp.csr_matrix([[1.0, 0], [1, 0]]))
    assert "a.npz: row 1: no diagonal" in cli.failure("solve", "a.npz")


def test_one_bad_matrix_does_not_stop_the_others(cli, write):
    files = [write(LOWER, "first.mtx"), "absent.mtx", write(np.eye(3), "last.mtx")]
    reports = cli.objects("solve", *files, "-b", "-", stdin=b"1\n2\n3\n", status=1)
    assert [report["file"] for report in reports] == files
    assert ["error" in report for report in reports] == [False, True, False]


def test_many_right_hand_sides_in_every_output_format(either, grid):
    b = np.random.default_rng(1).normal(size=(144, 33))
    np.save("b.npy", b)
    x = either.solution(grid, "-b", "b.npy")
    assert_allclose(scipy.io.mmread(grid) @ x, b, rtol=0, atol=1e-14)
    either.run("solve", grid, "-b", "b.npy", "-o", "x.mtx")
    assert_allclose(scipy.io.mmread("x.mtx"), x, rtol=0, atol=1e-14)
    printed = either.run("solve", grid, "-b", "b.npy", "-o", "-").stdout
    assert_allclose(np.loadtxt(printed.splitlines(), delimiter=","), x, rtol=0, atol=1e-14)


@pytest.mark.parametrize("shape", [(3,), (3, 1), (3, 0)])
def test_x_has_the_shape_of_b(cli, write, shape):
    np.save("b.npy", np.ones(shape))
    assert cli.solution(write(LOWER), "-b", "b.npy").shape == shape


def test_the_smallest_matrices(either, write):
    assert_array_equal(either.solution(write([[4]])), [0.25])
    Path("empty.mtx").write_text(BANNER + "0 0 0\n")
    assert either.solution("empty.mtx").shape == (0,)
    assert either.object("tune", "empty.mtx", "--effort", "quick")["levels"] == 0
    assert "0 rows" in either.run("show", "empty.mtx").stdout


def test_nan_in_b_reaches_only_the_rows_that_depend_on_it(cli, write):
    np.save("b.npy", [2, np.nan, 8])
    assert_array_equal(cli.solution(write(LOWER), "-b", "b.npy"), [1, np.nan, np.nan])


def test_b_that_f32_cannot_hold_is_refused(cli, write):
    np.save("b.npy", [1, 1e300, 1])
    message = cli.failure("solve", write(LOWER), "-b", "b.npy", "--precision", "f32")
    assert "row 2: 1e+300 in the right-hand side is too large" in message


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "subcommand"),
        (["slove", "a.mtx"], "slove"),
        (["solve"], "files"),
        (["solve", "a.mtx", "--lower", "--upper"], "--upper"),
        (["solve", "a.mtx", "--precision", "f16"], "f16"),
        (["solve", "a.mtx", "--method", "guess"], "guess"),
        (["solve", "a.mtx", "--repeat", "0"], "--repeat"),
        (["solve", "a.mtx", "-o", "x.xlsx"], ".mtx, .npy or .csv"),
        (["solve", "a.mtx", "-o", "./a.mtx"], "would overwrite a.mtx"),
        (["solve", "a.mtx", "a.mtx", "-o", "x.csv"], "several"),
        (["solve", "a.mtx", "-o", "-", "--json"], "standard output"),
        (["solve", "-", "-b", "-"], "standard input"),
        (["solve", "a.mtx", "--server", "unix:none", "--db", "b.db"], "--db"),
        (["tune", "a.mtx", "--rhs-count", "5000"], "--rhs-count"),
        (["forget"], "--all"),
        (["forget", "abcd", "--all"], "--all"),
    ],
)
def test_wrong_usage_exits_with_two(with_flags, write, words, cause):
    write(LOWER)
    assert cause in with_flags().failure(*words, status=2)


@pytest.mark.parametrize(
    ("address", "remedy"),
    [
        ("unix:absent.sock", "absent.sock: start sktuned"),
        ("./a.sock", "try unix:./a.sock"),
        ("localhost", "HOST:PORT, not localhost"),
        ("localhost:65536", "HOST:PORT, not localhost:65536"),
        ("http://localhost:1", "HOST:PORT, not http://localhost:1"),
    ],
)
def test_an_absent_daemon_gets_a_remedy(with_flags, write, address, remedy):
    assert remedy in with_flags("--server", address).failure("solve", write(LOWER))


def test_the_variable_names_a_daemon_unless_flags_ask_for_none(
    with_flags, remote, grid, monkeypatch
):
    remote.run("tune", grid, "--effort", "quick")
    monkeypatch.setenv("SKTUNE_SERVER", "unix:daemon.sock")
    assert with_flags().object("solve", grid)["plan_source"] == "cached"
    assert with_flags("--db", "other.db").objects("list") == []
    with open("other.toml", "w") as config:
        config.write('db = "other.db"')
    assert with_flags("--config", "other.toml").objects("list") == []
    monkeypatch.setenv("SKTUNE_SERVER", "unix:absent.sock")
    assert "absent.sock: start sktuned" in with_flags().failure("list")
    assert remote.objects("list")


def test_a_device_without_any_driver_gets_a_remedy(with_flags, tmp_path, monkeypatch):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    assert "OpenCL driver" in with_flags("--device", "0").failure("list")
