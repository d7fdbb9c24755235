"""Times one problem through the CLI, C++ or Python: with sktune, or with the alternative."""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import sktune
from daemon import Daemon
from timing import median_of, seconds_of
from width.problems import Problem
from width.with_scipy import Call, as_held, prepare_scipy

TUNE_WORDS = {
    "product": ["--op", "multiply"],
    "iteration": ["--method", "cg"],
    "bfs": ["--op", "bfs"],
}


@dataclass(frozen=True)
class Way:
    """Without a daemon it is the alternative."""

    state: str
    transport: str = "alternative"
    device: str = "none"
    daemon: Daemon | None = None

    @property
    def address(self) -> str:
        if self.daemon is None:
            return "alternative"
        return self.daemon.tcp if self.transport == "tcp" else self.daemon.unix


@dataclass(frozen=True)
class Outcome:
    seconds: float
    plan_source: str
    answer: np.ndarray


def tune(programs: Path, problem: Problem, daemon: Daemon) -> None:
    words = [*TUNE_WORDS.get(problem.operation, []), "--effort", "quick", "--server", daemon.unix]
    subprocess.check_output([programs / "sktune", "tune", problem.file(".npz"), *words])


def through_cli(programs: Path, problem: Problem, ways: list[Way]) -> Iterator[Outcome]:
    """Whole processes. On the same host the CLI has no daemon, and only reads its database."""
    matrix, b, answer = (str(problem.file(suffix)) for suffix in (".mtx", ".b.npy", ".cli.npy"))
    words = {
        "product": ["multiply", "-x", b],
        "iteration": ["solve", "-b", b, "--method", "cg"],
        "bfs": ["bfs", "--source", "1"],
    }.get(problem.operation, ["solve", "-b", b])

    def run(*command: str | Path) -> tuple[float, str, np.ndarray]:
        printed: list[str] = []
        Path(answer).unlink(missing_ok=True)
        seconds = median_of(
            lambda: seconds_of(lambda: printed.append(subprocess.check_output(command, text=True)))
        )
        return seconds, printed[-1], np.load(answer)

    for way in ways:
        if way.daemon is None:
            script = Path(__file__).with_name("with_scipy.py")
            seconds, _, x = run(sys.executable, script, problem.operation, matrix, b, answer)
            yield Outcome(seconds, "none", x)
            continue
        place = ["--db", str(way.daemon.database), "--device", way.device]
        if way.transport == "tcp":
            place = ["--server", way.address]
        seconds, report, x = run(
            programs / "sktune", *words, matrix, "-o", answer, "--json", *place
        )
        if problem.operation == "bfs":
            x = x[:, 1:] - [0, 1]  # The file counts its vertices from 1.
        yield Outcome(seconds, json.loads(report)["plan_source"], x)


def through_cpp(programs: Path, problem: Problem, ways: list[Way]) -> Iterator[Outcome]:
    files = [problem.file(suffix) for suffix in (".npz", ".b.npy", ".cpp.npy")]
    with subprocess.Popen(
        [programs / "bench_width", problem.operation, *files],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as program:
        assert program.stdin and program.stdout
        for way in ways:
            print(way.state, way.address, file=program.stdin, flush=True)
            if not (reply := program.stdout.readline().split()):
                raise subprocess.CalledProcessError(program.wait(), program.args)
            yield Outcome(float(reply[0]), reply[1], np.load(files[-1]))


def prepare_ours(
    operation: str, A: Any, b: np.ndarray, client: sktune.Client, handles: ExitStack
) -> tuple[Call, sktune.Handle]:
    """With the client's defaults and ordinary arrays."""
    keep = handles.enter_context
    match operation:
        case "triangular":
            triangle = keep(client.triangular(A))
            return lambda _: triangle.solve(b), triangle
        case "product":
            matrix = keep(client.matrix(A))
            return lambda _: matrix @ b, matrix
        case "iteration":
            matrix, factors = keep(client.matrix(A)), keep(client.ic0(A))
            return lambda _: client.cg(matrix, b, M=factors)[0], factors
        case "lu":
            lu = keep(client.splu(A))
            return lambda is_first: lu.solve(b, values=None if is_first else A.data), lu
        case "tridiagonal":
            systems = keep(client.tridiagonal(*A))
            return lambda _: systems.solve(b), systems
        case "bfs":
            graph = keep(client.graph(A))
            return lambda _: graph.bfs(0), graph
    raise ValueError(f"{operation} is no operation")


def time_python(
    is_cold: bool, prepare: Callable[[ExitStack], tuple[Call, sktune.Handle | None]]
) -> Outcome:
    call: Call
    answer: Any
    handle = None

    def first() -> None:
        nonlocal call, handle, answer
        call, handle = prepare(handles)
        answer = call(True)

    def again() -> None:
        nonlocal answer
        answer = call(False)

    def cold() -> float:
        handles.close()
        return seconds_of(first)

    with ExitStack() as handles:
        if not is_cold:
            first()
            if handle is not None:
                again()  # A stream page-locks its vectors on their second use.
        seconds = median_of(cold if is_cold else lambda: seconds_of(again))
        source = "none" if handle is None else handle.plan_source
        return Outcome(seconds, source, np.transpose(answer))


def through_python(_: Path, problem: Problem, ways: list[Way]) -> Iterator[Outcome]:
    operation, b = problem.operation, problem.b
    A = as_held(operation, problem.matrix)

    def run(way: Way) -> Outcome:
        is_cold = way.state == "cold"
        if way.daemon is None:
            return time_python(is_cold, lambda _: (prepare_scipy(operation, A, b), None))
        with sktune.connect(way.address, shared_memory=way.transport == "host") as client:
            client.triangular([[1]]).close()  # Connects.
            return time_python(is_cold, lambda held: prepare_ours(operation, A, b, client, held))

    yield from map(run, ways)


INTERFACES = {"cpp": through_cpp, "python": through_python, "cli": through_cli}
