"""`sktune multiply`, and `sktune solve` by iteration."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

LINE = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(12, 12))
A = sp.kronsum(LINE, LINE)


def test_multiply(either, write):
    file = write([[1, 2, 0], [0, 3, 4]])
    report = either.object("multiply", file, "-o", "y.npy", "--format", "sell", "--verify")
    assert_array_equal(np.load("y.npy"), [3, 7])
    assert "cpu.sell" in report["plan"]
    assert report["gigaflops"] == pytest.approx(8e-9 / report["kernel_seconds"])
    assert report["upload_seconds"] == report["download_seconds"] == 0

    np.save("x.npy", [[1, 0], [10, 1]])
    np.save("z.npy", np.ones((3, 2)))
    flags = ["--transpose", "--alpha", 2, "--beta", -1, "--repeat", 3, "--precision", "f32"]
    text = either.run("multiply", file, "-x", "x.npy", "-y", "z.npy", "-o", "y.npy", *flags).stdout
    assert_array_equal(np.load("y.npy"), [[1, -1], [63, 5], [79, 7]])
    assert "2 x 3, 4 entries" in text and "GFLOP/s" in text


def test_a_product_is_tuned_shown_and_forgotten(cli, write):
    file = write(A)
    tuned = cli.object("tune", file, "--op", "multiply", "--effort", "quick")
    assert cli.object("multiply", file)["plan_source"] == "cached"
    assert cli.object("multiply", file, "--format", "csr")["plan_source"] == "estimated"
    assert cli.object("show", file, "--op", "multiply")["plan"] == tuned["plan"]
    assert cli.object("show", tuned["fingerprint"])["plan_source"] == "cached"
    assert cli.object("forget", file, "--op", "multiply") == {"forgotten": 1}


@pytest.mark.parametrize(
    ("method", "kind"), [("cg", "ic0"), ("bicgstab", "ilu0"), ("gmres", "ilu0")]
)
def test_solve(either, write, method, kind):
    words = ["solve", write(A), "--method", method, "--rtol", 1e-11]
    report = either.object(*words, "--verify", "-o", "x.npy")
    assert_allclose(A @ np.load("x.npy"), 1, atol=12e-11)
    assert (report["method"], report["preconditioner"], report["converged"]) == (method, kind, True)
    assert 0 < report["backward_error"] < 1e-11
    assert either.object(*words, "--x0", "x.npy")["iterations"] == 0


def test_tuning_prepares_every_plan_of_a_method(cli, write):
    file = write(A)
    assert cli.object("tune", file, "--method", "cg", "--effort", "quick")["plan_source"] == "tuned"
    assert cli.object("solve", file, "--method", "cg")["plan_source"] == "cached"
    assert cli.object("solve", file, "--lower")["plan_source"] == "cached"
    assert cli.object("solve", file, "--method", "gmres")["plan_source"] == "estimated"


def test_failure_to_converge_keeps_the_best_x(cli, write):
    words = ["solve", write(A), "--method", "gmres", "--preconditioner", "none", "--residuals"]
    result = cli.run(*words, "--max-iterations", 3, "-o", "x.npy", status=1)
    assert "reached its limit after 3 iterations" in result.stdout
    *residuals, complaint = result.stderr.splitlines()
    assert "did not converge" in complaint
    true_residual = np.linalg.norm(1 - A @ np.load("x.npy")) / 12
    assert [float(word) for word in residuals[-1].split()] == pytest.approx([3, true_residual])


def test_mistakes(cli, write):
    file = write([[1, 1], [1, 0]])
    assert "row 2: no diagonal" in cli.failure("solve", file, "--method", "gmres")
    assert "--rtol is for" in cli.failure("solve", file, "--lower", "--rtol", 1e-3, status=2)
    assert "--lower is for" in cli.failure("solve", file, "--lower", "--method", "cg", status=2)
    assert "square" in cli.failure("solve", write([[1, 2]]), "--method", "cg")
    arrow = sp.eye(1000, format="lil")
    arrow[0] = 1
    assert "would pad" in cli.failure("multiply", write(arrow), "--format", "ellpack-r")
