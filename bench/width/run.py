#!/usr/bin/env python3
"""Time every operation through every interface, beside what its user would otherwise call.

It prints a JSON object for each measurement, which report.py turns into tables. The exit status is
1 if an answer was wrong or a run failed.

    cold    No plan is stored. From the caller's matrix to the first answer.
    cached  A plan is stored, from quick tuning. One more call on a handle; an LU's refactors too.

The CLI's time is always that of a whole process, from a Matrix Market file to a .npy file. The
daemons tune nothing in the background, so that a cold pattern stays cold. The alternatives are
timed first, on one BLAS thread, and several at once on a machine of 8 cores or more.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads would spin while something is timed.
ROOT = Path(__file__).resolve().parents[2]
sys.path[:1] = [str(ROOT / "bench"), str(ROOT / "client/python")]
import sktune  # noqa: E402
from daemon import running_daemon  # noqa: E402
from width.interfaces import INTERFACES, Way, tune  # noqa: E402
from width.problems import INPUTS, SIZES, Problem  # noqa: E402

START = time.monotonic()


def measure(programs: Path, ways: list[Way], problem: Problem, interface: str) -> bool:
    """Returns whether all went right."""
    all_right = True
    try:
        for outcome, way in zip(INTERFACES[interface](programs, problem, ways), ways, strict=True):
            is_right = problem.is_solved_by(outcome.answer)
            all_right &= is_right
            record = {
                "operation": problem.operation,
                "size": problem.size,
                "rows": problem.matrix.shape[0],
                "entries": problem.matrix.nnz,
                "interface": interface,
                "transport": way.transport,
                "device": way.device,
                "state": way.state,
                "seconds": outcome.seconds,
                "plan_source": outcome.plan_source,
                "is_right": is_right,
                "elapsed_seconds": round(time.monotonic() - START, 1),
            }
            os.write(sys.stdout.fileno(), f"{json.dumps(record)}\n".encode())  # Whole lines.
    except (sktune.Error, subprocess.CalledProcessError) as error:
        print(f"{problem.operation}, {problem.size}, {interface}: {error}", file=sys.stderr)
        return False
    return all_right


def measure_alternative(programs: Path, problem: Problem, interface: str) -> bool:
    states = ["cold"] if interface == "cli" else ["cold", "cached"]
    return measure(programs, [Way(state) for state in states], problem, interface)


def measure_ours(
    programs: Path, problems: list[Problem], interfaces: list[str], device: str
) -> bool:
    start = partial(running_daemon, programs, "--device", device, "--no-background-tuning")
    results = []
    with start() as cold, start() as cached:
        ways = [
            Way(state, transport, device, daemon)
            for state, daemon in (("cold", cold), ("cached", cached))
            for transport in ("host", "tcp")
        ]
        for problem in map(replace, problems):  # A copy, which takes its arrays with it.
            tune(programs, problem, cached)
            results += [measure(programs, ways, problem, interface) for interface in interfaces]
    return all(results)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--device", nargs="+", default=["auto", "cpu"], help="each in turn")
    parser.add_argument("--operations", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=SIZES)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--scale", type=float, default=1.0, help="of the large inputs' rows")
    args = parser.parse_args()
    cores = len(os.sched_getaffinity(0))

    with tempfile.TemporaryDirectory() as folder:
        floor = Problem("triangular", "floor", Path(folder))
        problems = [
            Problem(operation, size, Path(folder))
            for size, operation in product(args.sizes, args.operations)
        ]
        with ProcessPoolExecutor(cores) as pool:
            list(pool.map(partial(Problem.write, scale=args.scale), [*problems[::-1], floor]))
        with ProcessPoolExecutor(max(1, cores // 4)) as pool:
            jobs = zip(*product(problems[::-1], args.interfaces), strict=True)
            results = list(pool.map(partial(measure_alternative, args.programs), *jobs))
        for device in args.device:
            results.append(measure_ours(args.programs, [floor, *problems], args.interfaces, device))
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
