"""The formats that other programs write, as those programs write them."""

import bz2
import gzip
import lzma
import subprocess
import tarfile
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from numpy.testing import assert_array_equal

LOWER = np.array([[2.0, 0, 0, 0], [1, 4, 0, 0], [0, -1, 8, 0], [3, 0, 2, 1]])
X = [1 / 2, 1 / 8, 9 / 64, -25 / 32]


def zstd(data):
    return subprocess.run(["zstd"], input=data, capture_output=True, check=True).stdout


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_compressed(cli, write, compress):
    data = compress(Path(write(LOWER)).read_bytes())
    Path("packed").write_bytes(data)
    assert_array_equal(cli.solution("packed"), X)
    assert_array_equal(cli.solution("-", stdin=data), X)
    Path("packed").write_bytes(data[:-20])
    assert "packed" in cli.failure("solve", "packed")


def test_a_collection_archive_gives_its_main_matrix(cli, write):
    with tarfile.open("download.tar.gz", "w:gz") as archive:
        archive.add(write(np.ones((4, 1))), "beam/beam_b.mtx")
        archive.add(write(LOWER), "beam/beam.mtx")
    assert_array_equal(cli.solution("download.tar.gz"), X)
    with tarfile.open("other.tar", "w") as archive:
        archive.add("a.mtx")
    assert "no NAME/NAME.mtx" in cli.failure("solve", "other.tar")


@pytest.mark.parametrize(
    "convert",
    [
        sp.csr_matrix,
        sp.csc_array,
        sp.coo_matrix,
        sp.coo_array,
        sp.dia_matrix,
        lambda a: sp.bsr_matrix(a, blocksize=(2, 2)),
        lambda a: sp.csr_matrix(a.astype(np.float32)),
        lambda a: sp.csr_matrix(a.astype(np.int8)),
    ],
)
def test_scipy_npz(cli, convert):
    for compressed in (False, True):
        sp.save_npz("a.npz", convert(LOWER), compressed)
        assert_array_equal(cli.solution("a.npz", "--lower"), X)


def test_scipy_files_that_are_not_real_sparse_matrices(cli):
    sp.save_npz("complex.npz", sp.csr_matrix(LOWER * 1j))
    assert "complex" in cli.object("solve", "complex.npz", status=1)["message"].split(":")[-1]
    np.savez("arrays.npz", a=LOWER)
    assert "holds no sparse matrix" in cli.failure("solve", "arrays.npz")
    np.save("dense.npy", LOWER)
    assert "dense NumPy array" in cli.failure("solve", "dense.npy")
    np.savez("stray.npz", format="coo", shape=[2, 2], row=[0, 5], col=[0, 1], data=[1.0, 1.0])
    assert "row index 5" in cli.failure("solve", "stray.npz")


@pytest.mark.parametrize(
    "save",
    [
        lambda file, b: np.save(file, b),
        lambda file, b: np.save(file, np.asfortranarray(b)),
        lambda file, b: np.save(file, b.astype(">f4")),
        lambda file, b: np.save(file, b.astype(np.uint16)),
        lambda file, b: np.savetxt(file, b),
        lambda file, b: np.savetxt(file, b, delimiter=",", header="first,second"),
        lambda file, b: scipy.io.mmwrite(file, b),
        lambda file, b: scipy.io.mmwrite(file, sp.coo_matrix(b)),
    ],
)
def test_right_hand_sides(cli, write, save):
    x = np.array([[1.0, 0], [2, 3], [4, 5], [6, 7]])
    with open("b", "wb") as file:
        save(file, LOWER @ x)
    assert_array_equal(cli.solution(write(LOWER), "-b", "b"), x)


@pytest.mark.parametrize(
    ("b", "cause"),
    [
        (np.ones(4) * 1j, "complex"),
        (np.ones(5), "5 x 1 numbers, but the matrix needs 4 rows"),
        (np.ones((4, 1, 1)), "3 dimensions"),
        (np.array([2**53 + 1, 0, 0, 0]), "would lose digits"),
        (np.array([None] * 4), "Python objects"),
    ],
)
def test_right_hand_sides_that_are_refused(cli, write, b, cause):
    np.save("b.npy", b)
    assert cause in cli.failure("solve", write(LOWER), "-b", "b.npy")
