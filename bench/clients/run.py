#!/usr/bin/env python3
"""Measure what the clients and the wire add to a solve. It prints a line a matrix, then each goal.

SUITE is a folder from `bench/workloads.py SUITE --npz`; its generated matrices are used. Times are
medians of whole calls, with each kind of array in turn, on plans tuned with quick effort. `plan` is
the tuner's host-to-host time. Since a machine's speed drifts, a call's cost is also given over the
server's own time for that very solve. An upload, the median of three, includes the client's private
copy and the server's analysis. The huge matrix needs 20 GB of memory.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

ROOT = Path(__file__).resolve().parents[2]
sys.path[:1] = [str(ROOT / "bench"), str(ROOT / "client/python")]
import sktune  # noqa: E402
from daemon import running_daemon  # noqa: E402
from timing import median_of, seconds_of  # noqa: E402

Record = dict[str, float]
Records = dict[str, Record]  # By the matrix's name.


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
        return median_of(lambda: seconds_of(round_trip), 0.2)


def scipy_seconds(file: Path) -> float:
    matrix = scipy.sparse.load_npz(file)
    b = np.ones(matrix.shape[0])
    return median_of(lambda: seconds_of(lambda: scipy.sparse.linalg.spsolve_triangular(matrix, b)))


def in_turns(**ways: Callable[[], object]) -> Record:
    """Each way's median time. They take turns, so that a slow spell falls on all of them."""
    samples: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(5):
        for name, call in ways.items():
            call()
            start, enough = time.perf_counter(), len(samples[name]) + 4
            while len(samples[name]) < enough or time.perf_counter() - start < 0.01:
                samples[name].append(seconds_of(call))
    return {name: statistics.median(own) for name, own in samples.items()}


def transfer_seconds(client: sktune.Client, matrix: scipy.sparse.csr_matrix) -> float:
    """With a wrong first offset, a matrix crosses the wire and is refused before any analysis."""
    broken = matrix.copy()
    broken.indptr[0] = -1
    start = time.perf_counter()
    with suppress(sktune.InputError):
        client.triangular(broken, keep_copy=False)
    return time.perf_counter() - start


def measure_python(client: sktune.Client, file: Path) -> Record:
    matrix = scipy.sparse.load_npz(file)
    b = np.ones(matrix.shape[0])
    shared_b, shared_x = client.shared_array(b.shape), client.shared_array(b.shape)
    shared_b[:] = b
    handles: list[sktune.Triangular] = []
    uploads = []
    for _ in range(3):
        handles.clear()
        uploads.append(seconds_of(lambda: handles.append(client.triangular(matrix))))

    def overhead() -> float:
        start = time.perf_counter()
        _, info = handle.solve_with_info(shared_b, out=shared_x)
        return time.perf_counter() - start - info.run_seconds

    with handles[0] as handle:
        record = handle.report().record
        x, info = handle.solve_with_info(b, verify=True)
        assert record and info.used_shared_memory
        result = in_turns(
            shared=lambda: handle.solve(shared_b, out=shared_x), ordinary=lambda: handle.solve(b)
        )
        assert np.array_equal(shared_x, x)
        assert np.array_equal(client.spsolve_triangular(matrix, b), x)
        return result | {
            "rows": len(b),
            "bytes": sum(array.nbytes for array in (matrix.indptr, matrix.indices, matrix.data)),
            "upload": statistics.median(uploads),
            "transfer": transfer_seconds(client, matrix),
            "plan": record.plan_seconds,
            "shared_overhead": median_of(overhead, 0.02),
            "one_call": median_of(
                lambda: seconds_of(lambda: client.spsolve_triangular(matrix, b)), 0.02
            ),
        }


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def upload_rate(record: Record) -> float:
    return record["bytes"] / record["upload"] / 1e9


def print_matrix(name: str, client: str, r: Record) -> None:
    seconds: list[float | None] = [r["plan"], r["shared"] - r["plan"], r["shared_overhead"]]
    seconds += [r["ordinary"] - r["shared"], r.get("tcp"), r.get("tcp_overhead")]
    times = ["" if value is None else f"{1e6 * value:,.0f}" for value in seconds]
    transfer = f"{r['bytes'] / r['transfer'] / 1e9:.2f}"
    print_row(name, f"{r['rows']:,}", client, *times, f"{upload_rate(r):.2f}", transfer)


def print_goal(what: str, figures: Record, least: float = -np.inf, most: float = np.inf) -> None:
    missed = [name for name, figure in figures.items() if not least <= figure <= most]
    ends = sorted({min(figures.values()), max(figures.values())}) if figures else []
    print_row(
        what,
        f"at most {most:,}" if most < np.inf else f"at least {least:,}",
        " to ".join(f"{end:,.0f}" if abs(end) >= 20 else f"{end:.2f}" for end in ends),
        ", ".join(missed),
    )


def print_goals(cpp: Records, python: Records, scipy_times: Record) -> None:
    def each(records: Records, figure: Callable[[Record], float]) -> Record:
        return {name: figure(record) for name, record in records.items()}

    def of_a_million(records: Records) -> Records:
        return {name: r for name, r in records.items() if 1e6 <= r["rows"] <= 1 << 20}

    print("\n| Figure | Goal | Measured | Missed by |\n|---|--:|--:|---|")
    for client, records, most in ("C++", cpp, 100), ("Python", python, 200):
        shared = f"{client}, shared arrays, µs over the"
        print_goal(
            f"{shared} plan", each(records, lambda r: 1e6 * (r["shared"] - r["plan"])), most=most
        )
        print_goal(
            f"{shared} server", each(records, lambda r: 1e6 * r["shared_overhead"]), most=most
        )
        further = each(of_a_million(records), lambda r: 1e3 * (r["ordinary"] - r["shared"]))
        print_goal(f"{client}, ordinary arrays of a million rows, ms more", further, most=1.5)
        large = {name: records[name] for name in scipy_times}
        print_goal(f"{client}, uploads, GB/s", each(large, upload_rate), least=1)
    print_goal(
        "C++, TCP, a million rows, ms", each(of_a_million(cpp), lambda r: 1e3 * r["tcp"]), most=6
    )
    print_row("The same bytes on a bare socket, ms", "", f"{1e3 * bare_tcp_seconds():.2f}", "")
    print_goal("C++, TCP, 100 rows, µs", {"small": 1e6 * cpp["small"]["tcp"]}, most=120)
    for way, what in ("ordinary", "a handle"), ("one_call", "`spsolve_triangular`"):
        ratios = [seconds / python[name][way] for name, seconds in scipy_times.items()]
        mean = {"the mean": statistics.geometric_mean(ratios)}
        print_goal(f"Python, {what}, times as fast as SciPy", mean, least=10)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suite", type=Path, metavar="SUITE")
    parser.add_argument("--programs", type=Path, default=ROOT / "build/bin")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--no-huge", action="store_true")
    args = parser.parse_args()
    files = [f for f in sorted(args.suite.glob("*.npz")) if not f.name.startswith(("tril_", "L_"))]
    if not files:
        parser.error(f"{args.suite} has no generated .npz matrix")
    with ProcessPoolExecutor(max(1, len(os.sched_getaffinity(0)) // 4)) as pool:
        scipy_times = dict(
            zip((f.stem for f in files), pool.map(scipy_seconds, files), strict=True)
        )

    def run_cpp(matrix: str | Path) -> Record:
        command = [args.programs / "bench_clients", daemon.unix, daemon.tcp, matrix]
        return dict(json.loads(subprocess.check_output(command)))

    print_row(
        "Matrix | Rows | Client | Plan, µs | Shared, over it | Over the server | Ordinary, further",
        "TCP | Over the server | Upload, GB/s | Transfer alone",
    )
    print("|---|--:|---|" + "--:|" * 8)
    with (
        running_daemon(args.programs, "--device", args.device) as daemon,
        sktune.connect(daemon.unix) as client,
    ):
        cpp, python = {"small": run_cpp("small")}, {}
        print_matrix("small", "C++", cpp["small"])
        for file in files:
            cpp[file.stem] = run_cpp(file)
            print_matrix(file.stem, "C++", cpp[file.stem])
            python[file.stem] = measure_python(client, file)
            print_matrix(file.stem, "Python", python[file.stem])
        print_goals(cpp, python, scipy_times)
        if not args.no_huge:
            huge = run_cpp("huge")
            what = f"C++, one upload of {huge['bytes'] / 1e9:.2f} GB, GB/s"
            print_goal(what, {"huge": upload_rate(huge)}, least=1)


if __name__ == "__main__":
    main()
