"""The real `sktune`, run in a scratch folder, alone or against a real `sktuned`."""

import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

PROGRAMS = Path(os.environ.get("SKTUNE_PROGRAMS", Path(__file__).parents[2] / "build/bin"))


class Cli:
    program = PROGRAMS / "sktune"

    def __init__(self, *flags):
        self.flags = flags

    def run(self, *words, status=0, stdin=b""):
        command = [self.program, *map(str, words), *self.flags]
        result = subprocess.run(command, input=stdin, capture_output=True, timeout=120)
        result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
        assert result.returncode == status, result.stderr
        return result

    def objects(self, *words, **options):
        return [
            json.loads(line) for line in self.run(*words, "--json", **options).stdout.splitlines()
        ]

    def object(self, *words, **options):
        [only] = self.objects(*words, **options)
        return only

    def solution(self, *words, **options):
        self.run("solve", *words, "-o", "x.npy", **options)
        return np.load("x.npy")

    def failure(self, *words, status=1):
        return self.run(*words, status=status).stderr


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SKTUNE_SERVER", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def with_flags():
    """Makes a `Cli` that adds these flags to every command."""
    return Cli


@pytest.fixture
def cli():
    return Cli("--db", "plans.db", "--device", "cpu")


@pytest.fixture
def remote(scratch):
    """Uses a daemon on the same database as `cli`."""
    flags = ["--listen", "unix:daemon.sock", "--db", "plans.db", "--device", "cpu"]
    with subprocess.Popen([PROGRAMS / "sktuned", *flags]) as daemon:
        try:
            probe = [Cli.program, "list", "--server", "unix:daemon.sock"]
            while subprocess.run(probe, capture_output=True).returncode != 0:
                assert daemon.poll() is None
                time.sleep(0.02)
            yield Cli("--server", "unix:daemon.sock")
        finally:
            daemon.terminate()


@pytest.fixture(params=["cli", "remote"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def write():
    """Writes rows of numbers, or a sparse matrix, as Matrix Market, and returns the name."""

    def write_matrix(matrix, name="a.mtx"):
        scipy.io.mmwrite(name, sp.coo_matrix(matrix), symmetry="general")
        return name

    return write_matrix


@pytest.fixture
def grid(write):
    """The lower triangle of a 12 x 12 grid's Laplacian, which has 23 levels."""
    line = sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(12, 12))
    return write(sp.tril(sp.kronsum(line, line)), "grid.mtx")
