#!/usr/bin/env python3
"""Measure what the clients and the wire add to a solve, and print Markdown tables.

    run.py SUITE [--programs DIR] [--device D] [--launcher WORDS] [--no-huge]

SUITE is a folder from `bench/workloads.py SUITE --npz`; its generated matrices are used. Times are
medians of whole calls, in a loop, on plans tuned with quick effort. `plan` is the tuner's
host-to-host time, and `server` is the same time as the server reports it in use. An upload includes
the client's private copy and the server's analysis. The huge matrix needs 20 GB of memory.
"""

import argparse
import json
import re
import shlex
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "client/python"))
import sktune  # noqa: E402

Record = dict[str, Any]

MILLION_ROWS = ("grid2d", "power_law")


def median_seconds(call: Callable[[], object], least_calls: int = 15) -> float:
    samples: list[float] = []
    end = time.perf_counter() + 0.2
    while len(samples) < least_calls or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def bare_tcp_seconds() -> float:
    """A million doubles there and back over plain sockets: the floor for one TCP connection."""

    def echo(peer: socket.socket) -> None:
        buffer = bytearray(8_000_000)
        while peer.recv_into(buffer, 0, socket.MSG_WAITALL):
            peer.sendall(buffer)

    b, x = np.ones(1_000_000), np.ones(1_000_000)

    def round_trip() -> None:
        near.sendall(b.data)
        near.recv_into(x.data, 0, socket.MSG_WAITALL)

    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as near,
    ):
        threading.Thread(target=echo, args=[listener.accept()[0]]).start()
        return median_seconds(round_trip)


@contextmanager
def daemon(command: list[str]) -> Iterator[tuple[str, str]]:
    """Yields its Unix and its TCP address."""
    with tempfile.TemporaryDirectory() as folder:
        unix = f"unix:{folder}/socket"
        flags = ["--db", f"{folder}/plans.db", "--listen", unix, "--listen", "127.0.0.1:0"]
        log = Path(folder, "log")
        with log.open("w") as file, subprocess.Popen([*command, *flags], stderr=file) as process:
            try:
                while not (tcp := re.search(r"listening on (127\S+)\n", log.read_text())):
                    if process.poll() is not None:
                        sys.exit("sktuned did not start")
                    time.sleep(0.02)
                yield unix, tcp[1]
            finally:
                process.terminate()
                print(log.read_text(), file=sys.stderr)


def measure_python(client: sktune.Client, file: Path) -> Record:
    matrix = scipy.sparse.load_npz(file)
    b = np.ones(matrix.shape[0])
    shared_b, shared_x = client.shared_array(b.shape), client.shared_array(b.shape)
    shared_b[:] = b

    start = time.perf_counter()
    with client.triangular(matrix) as handle:
        upload_seconds = time.perf_counter() - start
        record = handle.tune(effort="quick").record
        x, info = handle.solve_with_info(b, verify=True)
        assert record and info.used_shared_memory
        runs = [handle.solve_with_info(shared_b, out=shared_x)[1].run_seconds for _ in range(15)]
        result = {
            "matrix": file.stem,
            "rows": len(b),
            "bytes": sum(array.nbytes for array in (matrix.indptr, matrix.indices, matrix.data)),
            "upload": upload_seconds,
            "plan_seconds": record.plan_seconds,
            "run_seconds": statistics.median(runs),
            "shared": median_seconds(lambda: handle.solve(shared_b, out=shared_x)),
            "ordinary": median_seconds(lambda: handle.solve(b)),
        }
        assert np.array_equal(shared_x, x)
        assert np.array_equal(client.spsolve_triangular(matrix, b), x)
    result["one_call"] = median_seconds(lambda: client.spsolve_triangular(matrix, b), 3)
    result["scipy"] = median_seconds(lambda: scipy.sparse.linalg.spsolve_triangular(matrix, b), 3)
    return result


def table(title: str, heading: str, rows: list[list[object]]) -> None:
    print(f"\n{title}\n\n| {heading} |\n{'|---' * len(rows[0])}|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def microseconds(*seconds: float) -> list[str]:
    return [f"{1e6 * value:,.0f}" for value in seconds]


def report_python(results: list[Record]) -> None:
    table(
        "Python, on the same host, in µs.",
        "matrix | rows | plan | server | shared | over plan | ordinary | over shared | one call"
        " | SciPy | upload GB/s",
        [
            [
                r["matrix"],
                f"{r['rows']:,}",
                *microseconds(r["plan_seconds"], r["run_seconds"]),
                *microseconds(r["shared"], r["shared"] - r["plan_seconds"]),
                *microseconds(r["ordinary"], r["ordinary"] - r["shared"]),
                *microseconds(r["one_call"], r["scipy"]),
                f"{r['bytes'] / r['upload'] / 1e9:.2f}",
            ]
            for r in results
        ],
    )
    print()
    for way in ("shared", "ordinary", "one_call"):
        speedup = statistics.geometric_mean(r["scipy"] / r[way] for r in results)
        print(f"- Faster than SciPy, {way.replace('_', ' ')}: {speedup:.1f}x (geometric mean)")


def report_cpp(results: list[Record]) -> None:
    table(
        "C++, in µs.",
        "matrix | rows | arrays | plan | server | call | over plan | over server",
        [
            [
                r["matrix"],
                f"{r['rows']:,}",
                r["way"],
                *microseconds(r["plan_seconds"], r["run_seconds"], r["seconds"]),
                *microseconds(r["seconds"] - r["plan_seconds"], r["seconds"] - r["run_seconds"]),
            ]
            for r in results
            if r["way"] != "upload"
        ],
    )
    print(f"\n- A million doubles and back on bare TCP sockets: {1e6 * bare_tcp_seconds():,.0f} µs")
    report_uploads([r for r in results if r["way"] == "upload" and r["matrix"] != "small"])


def report_uploads(results: list[Record]) -> None:
    for r in results:
        size = r["bytes"] / 1e9
        print(
            f"- C++ upload of {r['matrix']}, {size:.2f} GB: {size / r['seconds']:.2f} GB/s;"
            f" the transfer alone, {size / r['transfer']:.2f} GB/s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suite", type=Path)
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--launcher", type=shlex.split, default=[], help="put before each program")
    parser.add_argument("--no-huge", action="store_true")
    args = parser.parse_args()
    files = [f for f in sorted(args.suite.glob("*.npz")) if not f.name.startswith(("tril_", "L_"))]
    if not files:
        parser.error(f"{args.suite} has no generated .npz matrix")

    with daemon([*args.launcher, args.programs / "sktuned", "--device", args.device]) as addresses:

        def run_cpp(*matrices: str | Path) -> list[Record]:
            command = [*args.launcher, args.programs / "bench_clients", *addresses, *matrices]
            return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

        report_cpp(run_cpp("small", *(file for file in files if file.stem in MILLION_ROWS)))
        with sktune.connect(addresses[0]) as client:
            client.triangular([[1]]).close()  # Connects.
            report_python([measure_python(client, file) for file in files])
        if not args.no_huge:
            report_uploads(run_cpp("huge"))


if __name__ == "__main__":
    main()
