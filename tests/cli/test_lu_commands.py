"""General matrices on the command line. $SKTUNE_MATRICES names a folder of real ones."""

import lzma
import os
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_array_equal

REAL = """add32 adder_dcop_05 memplus basker_matrix1 bcsstk16 shallow_water1 rail_79841_A xenon1
west0479 bayer10 bratu3d""".split()  # noqa: SIM905


@pytest.fixture
def real():
    if "SKTUNE_MATRICES" not in os.environ:
        pytest.skip("$SKTUNE_MATRICES is not set")
    return Path(os.environ["SKTUNE_MATRICES"])


def test_a_general_matrix_is_factored_unasked(either, write):
    matrix = write([[0, 1, 0], [1, 0, 1], [1, 1, 2]])
    assert_array_equal(either.solution(matrix), [2, 1, -1])
    assert_array_equal(either.solution(matrix, "--transpose", "--verify"), [1, 1, 0])
    assert either.object("solve", matrix, "--ordering", "rcm")["ordering"] == "rcm"
    assert "scaled residual" in either.run("solve", matrix).stdout


def test_files_of_one_pattern_are_a_sequence(cli, write):
    steps = [[1, 1], [1, 2]], [[1e-9, 1], [1, 3]], [[1, 0], [2, 0]], [[1e-17, 1], [1, 2]]
    files = [write(np.array(step, float), f"{turn}.mtx") for turn, step in enumerate(steps)]
    flags = ["--method", "lu", "--ordering", "natural"]
    lines = cli.objects("solve", *files, *flags, status=1)
    outcomes = [line.get("pivots", line.get("error")) for line in lines]
    assert outcomes == ["reused", "refined", "SINGULAR", "repivoted"]
    assert "column 2" in lines[2]["message"]


def test_tuning_one_matrix_serves_the_next(cli, write):
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(12, 12))
    first = write(sp.kronsum(line, line), "first.mtx")
    later = write(sp.kronsum(line, 3 * line), "later.mtx")
    tuned = cli.object("tune", first, "--effort", "quick")
    assert (tuned["method"], tuned["plan_source"]) == ("lu", "tuned")
    cli.run("export", "plans.json")
    assert cli.object("forget", later)["forgotten"] == 3
    cli.run("import", "plans.json")
    solved = cli.object("solve", later)
    assert (solved["plan_source"], solved["pivot_source"]) == ("cached", "stored")
    assert solved["entries"] == tuned["entries"]
    for name in later, tuned["fingerprint"][:8]:
        assert cli.object("show", name)["plan_source"] == "cached"


def test_refusals_and_warnings(cli, write):
    matrix = write([[1, 1], [1, 1 + 2e-16]])
    assert "warning: the condition" in cli.run("solve", matrix).stderr
    assert "memory budget" in cli.failure("solve", matrix, "--memory-budget", "100")
    assert "--method lu" in cli.failure("solve", matrix, "--lower", "--ordering", "amd", status=2)


@pytest.mark.parametrize("name", REAL)
def test_real_matrices(cli, real, name):
    with lzma.open(real / f"{name}.mtx.xz") as file:
        A = sp.csr_array(scipy.io.mmread(file, spmatrix=False))
    x = cli.solution(real / f"{name}.mtx.xz")
    error = np.max(np.abs(1 - A @ x) / (abs(A).sum(axis=1) * np.abs(x).max() + 1))
    assert error <= max(1e-14, np.diff(A.indptr).max() * np.finfo(float).eps)


@pytest.mark.parametrize("name", ["seq_microgrid", "seq_stcqp1"])
def test_real_sequences(cli, real, name):
    steps = sorted(real.glob(f"{name}_*"))
    assert all(line["backward_error"] <= 1e-14 for line in cli.objects("solve", *steps))
    cli.run("tune", steps[0], "--effort", "quick")
    assert cli.object("solve", steps[-1])["plan_source"] == "cached"
