#!/usr/bin/env python3
"""Solve both triangles of each matrix in a folder through sktuned, and check them with SciPy.

One daemon tunes every pattern and is killed. A second must then solve from the stored plans, in
both precisions, for b all ones and b = A times a random x. Where a triangle is singular or x
overflows, the right answer is that error, and the pattern is solved with the suite's values
instead. Further options, such as --device, go to the daemon.
"""

import argparse
import io
import json
import lzma
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse as sp
import scipy.sparse.linalg

from daemon import running_daemon
from workloads import lower_triangle

TYPES: dict[str, Any] = {"f64": np.float64, "f32": np.float32}
BOUNDS = {"f64": 1e-14, "f32": 1e-5}

Report = dict[str, Any]


class WrongAnswer(Exception):
    pass


@dataclass
class Triangle:
    """One side of the matrix in a file."""

    file: Path
    side: str
    matrix: sp.csr_matrix


@dataclass
class Service:
    programs: Path
    folder: Path
    daemon_flags: list[str]
    address: str = ""

    def ask(self, *words: str | Path) -> list[Report]:
        """What `sktune --json` prints. A matrix that failed has a report too."""
        command = [self.programs / "sktune", *words, "--json", "--server", self.address]
        result = subprocess.run(command, capture_output=True, text=True)
        if not result.stdout:
            raise ConnectionError(result.stderr)
        return [json.loads(line) for line in result.stdout.splitlines()]

    @contextmanager
    def running(self) -> Iterator[None]:
        database = self.folder / "plans.db"
        with running_daemon(self.programs, *self.daemon_flags, database=database) as daemon:
            self.address = daemon.unix
            yield


def read_triangles(file: Path, scratch: Path) -> list[tuple[Triangle, Triangle]]:
    """Each side with its own values and with the suite's. A complex matrix has none."""
    text = lzma.decompress(file.read_bytes()) if file.suffix == ".xz" else file.read_bytes()
    # SciPy needs the field word that some writers leave out.
    whole = scipy.io.mmread(io.BytesIO(text.replace(b"coordinate gen", b"coordinate real gen", 1)))
    if np.iscomplexobj(whole):
        return []
    rng = np.random.default_rng(1)
    pairs = []
    for side, own, suite in [
        ("lower", sp.tril(whole, format="csr"), lower_triangle(whole, rng)),
        ("upper", sp.triu(whole, format="csr"), lower_triangle(whole.T, rng).T.tocsr()),
    ]:
        suite_file = scratch / f"{file.name}.{side}.npz"
        sp.save_npz(suite_file, suite, compressed=False)
        pairs.append((Triangle(file, side, own), Triangle(suite_file, side, suite)))
    return pairs


def backward_error(a: sp.csr_matrix, x: np.ndarray, b: np.ndarray) -> float:
    """max |b - A x| / (|A||x| + |b|) in extended precision, with a floor for underflow."""
    tiny = np.finfo(x.dtype).tiny
    a, x, b = a.astype(np.longdouble), x.astype(np.longdouble), b.astype(np.longdouble)
    return float(np.max(abs(b - a @ x) / (abs(a) @ (abs(x) + tiny) + abs(b) + tiny)))


def confirm_refusal(report: Report, a: sp.csr_matrix, b: np.ndarray, side: str) -> None:
    """Raises unless SciPy finds what the error says."""
    named = re.search(r": row (\d+)", report["message"])
    row = int(named[1]) - 1 if named else None
    if row is None:
        justified = False
    elif report["error"] == "MISSING_DIAGONAL":
        justified = row not in a[row].indices
    elif report["error"] == "ZERO_PIVOT":
        justified = a[row, row] == 0
    elif report["error"] == "NOT_FINITE":
        justified = not np.isfinite(a[row].data).all()
    else:
        with np.errstate(all="ignore"):
            x = scipy.sparse.linalg.spsolve_triangular(a, b, lower=side == "lower")
        justified = report["error"] == "OVERFLOW" and not np.isfinite(x).all()
    if not justified:
        raise WrongAnswer(report["message"])


def solve(service: Service, triangle: Triangle, precision: str, ones: bool) -> float | str:
    """The backward error, or the reason of a refusal that is right."""
    a = triangle.matrix.astype(TYPES[precision])
    rng = np.random.default_rng(2)
    b = (np.ones(a.shape[0]) if ones else a @ rng.uniform(-1, 1, a.shape[0])).astype(a.dtype)
    with tempfile.TemporaryDirectory(dir=service.folder) as folder:
        b_file, x_file = Path(folder, "b.npy"), Path(folder, "x.npy")
        np.save(b_file, b)
        system = [f"--{triangle.side}", "--precision", precision]
        [report] = service.ask("solve", triangle.file, *system, "-b", b_file, "-o", x_file)
        if "error" in report:
            confirm_refusal(report, a, b, triangle.side)
            return str(report["error"])
        error = backward_error(a, np.load(x_file), b)
    if report["plan_source"] != "cached":
        raise WrongAnswer(f"the plan was {report['plan_source']}")
    bound = max(BOUNDS[precision], np.diff(a.indptr).max() * np.finfo(a.dtype).eps)
    if not error <= bound:
        raise WrongAnswer(f"the backward error is {error:.1e}, past {bound:.1e}")
    return error


def check(service: Service, own: Triangle, suite: Triangle, precision: str, ones: bool) -> str:
    """A cell of the table."""
    try:
        outcome = solve(service, own, precision, ones)
        if isinstance(outcome, float):
            return f"{outcome:.0e}"
        error = solve(service, suite, precision, ones)
        if isinstance(error, str):
            raise WrongAnswer(f"{error} with the suite's values")
        return f"{outcome}, then {error:.0e}"
    except WrongAnswer as wrong:
        return f"WRONG: {wrong}"


def check_both(service: Service, own: Triangle, suite: Triangle, precision: str) -> list[str]:
    return [check(service, own, suite, precision, ones) for ones in (True, False)]


def tune(service: Service, triangles: list[Triangle]) -> dict[tuple[Path, str], str]:
    """The devices of the plan stored for each file and precision."""
    devices = {}
    for precision, side in product(TYPES, ("lower", "upper")):
        files = [triangle.file for triangle in triangles if triangle.side == side]
        flags = [f"--{side}", "--precision", precision, "--effort", "quick"]
        for report in service.ask("tune", *files, *flags):
            if "error" in report:
                raise SystemExit(report["message"])
            devices[Path(report["file"]), precision] = report["race"][0]["devices"]
    return devices


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("programs", type=Path, help="the folder that holds sktune and sktuned")
    parser.add_argument("matrices", type=Path, help="a folder of .mtx or .mtx.xz files")
    args, daemon_flags = parser.parse_known_args()
    files = sorted([*args.matrices.glob("*.mtx"), *args.matrices.glob("*.mtx.xz")])
    if not files:
        parser.error(f"{args.matrices} holds no matrices")

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(8) as pool:
        service = Service(args.programs.resolve(), Path(scratch), daemon_flags)
        sides = list(pool.map(lambda file: read_triangles(file, service.folder), files))
        pairs = [pair for both in sides for pair in both]
        with service.running():
            print(service.ask("devices")[0]["machine"], flush=True)
            devices = tune(service, [suite for _, suite in pairs])

        print(
            "\n| Matrix | Triangle | Precision | Plan | b = ones | b = A x |\n" + "|---" * 6 + "|"
        )
        outcomes = []
        with service.running():
            jobs = [
                (own, suite, precision, pool.submit(check_both, service, own, suite, precision))
                for (own, suite), precision in product(pairs, TYPES)
            ]
            for own, suite, precision, job in jobs:
                both = job.result()
                name, plan = own.file.name.split(".")[0], devices[suite.file, precision]
                print(f"| {name} | {own.side} | {precision} | {plan} | {both[0]} | {both[1]} |")
                outcomes += both
            for file in (file for file, both in zip(files, sides, strict=True) if not both):
                [report] = service.ask("solve", file, "--lower")
                refused = "values are complex" in report.get("message", "")
                outcomes.append("refused" if refused else "WRONG")
                print(f"\n{file.name} is complex: {outcomes[-1]}")

    failed = sum(outcome.startswith("WRONG") for outcome in outcomes)
    print(f"\nStored plans: {dict(Counter(devices.values()))}")
    print(f"{len(outcomes) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
