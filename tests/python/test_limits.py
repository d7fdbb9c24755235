"""A daemon under load: its budgets and queues, and what it takes back."""

import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import numpy as np
import pytest
import scipy.sparse as sp

import sktune
from sktune._arrays import Matrix
from sktune.v1 import sktune_pb2 as v1

ROWS = 50_000  # A running sum of so many rows takes about 2 MiB.


def is_kept(system):
    try:
        system.handle.update_values(system.matrix.data)
    except sktune.Error as error:
        assert error.reason == "UNKNOWN_HANDLE"
        return False
    return True


@contextmanager
def half_an_upload(daemon, eventually):
    """Yields a function that sends the rest, and returns the reply."""
    matrix, rest = Matrix.of(sp.eye_array(1000, format="csr")), threading.Event()

    def requests():
        yield v1.UploadRequest(matrix=matrix.describe(), triangular={}).SerializeToString()
        rest.wait()
        data = b"".join(array.tobytes() for array in matrix.arrays)
        yield v1.UploadRequest(data=data).SerializeToString()

    def finish():
        rest.set()
        return v1.UploadReply.FromString(call.result())

    before = daemon.metric("memory_bytes")
    with grpc.insecure_channel(daemon.unix) as channel:
        call = channel.stream_unary("/sktune.v1.Sktune/Upload").future(requests())
        eventually(lambda: daemon.metric("memory_bytes") > before)
        try:
            yield finish
        finally:
            rest.set()


def test_the_least_recently_used_handles_are_evicted(folder, start_daemon, running_sum):
    daemon = start_daemon(folder, "--host-memory", "16MiB")
    with sktune.connect(daemon.unix) as client:
        copied = running_sum(client, ROWS - 1)
        used, unused = (running_sum(client, ROWS + more, keep_copy=False) for more in (0, 1))
        others = []
        for more in range(2, 14):
            others.append(running_sum(client, ROWS + more))
            assert is_kept(used)
            assert daemon.metric("memory_bytes") <= 16 << 20
        assert not is_kept(unused)
        evicted = daemon.metric("reclaimed_handles_total", cause="memory")
        assert evicted + daemon.metric("handles") == 15
        copied.solve()


def test_a_client_at_its_share_evicts_only_its_own(folder, start_daemon, running_sum, keys):
    daemon = start_daemon(folder, "--host-memory", "24MiB", "--tokens", keys / "tokens")
    with (
        sktune.connect(daemon.unix, token_file=keys / "one.token") as modest,
        sktune.connect(daemon.unix, token_file=keys / "two.token") as greedy,
    ):
        oldest = running_sum(modest, ROWS, keep_copy=False)
        many = [running_sum(greedy, ROWS + more, keep_copy=False) for more in range(1, 16)]
        with pytest.raises(sktune.LimitError, match="this client's share of 12"):
            running_sum(greedy, 10 * ROWS)
        assert [is_kept(system) for system in (oldest, many[0], many[-1])] == [True, False, True]


def test_everything_is_given_back(daemon, client, eventually):
    matrix = sp.diags_array([-1.0, 4.0, -1.0], offsets=[-1, 0, 1], shape=(500, 500))
    handles = [client.splu(matrix), client.ilu0(matrix), client.matrix(matrix)]
    assert daemon.metric("memory_bytes") > 3 * matrix.data.nbytes
    for handle in handles:
        handle.close()
    eventually(lambda: daemon.metric("memory_bytes") == 0)


def test_a_full_queue_refuses_at_once(folder, start_daemon, eventually):
    daemon = start_daemon(folder, "--max-requests", 1)
    with sktune.connect(daemon.unix) as client:
        with half_an_upload(daemon, eventually) as finish:
            with pytest.raises(sktune.LimitError) as caught:
                client.triangular([[2]])
            assert caught.value.reason == "TOO_MANY_REQUESTS"
            assert finish().rows == 1000
        assert client.triangular([[2]]).solve([1]) == 0.5
    assert daemon.metric("errors_total", method="Upload", reason="TOO_MANY_REQUESTS") == 1


def test_what_is_abandoned_is_reclaimed(folder, start_daemon, running_sum, eventually):
    daemon = start_daemon(folder, "--idle-seconds", 0.5)
    with (
        sktune.connect(daemon.unix) as near,
        sktune.connect(daemon.tcp, shared_memory=False) as far,
    ):
        with half_an_upload(daemon, eventually) as finish:
            systems = [running_sum(client, 10) for client in (near, far)]
            assert [system.solve().used_shared_memory for system in systems] == [True, False]
            eventually(lambda: daemon.metric("memory_bytes") == daemon.shared_regions() == 0)
            assert daemon.metric("reclaimed_handles_total", cause="idle") == 2
            with pytest.raises(grpc.RpcError):
                finish()
        for system in systems:
            system.solve()


def test_a_deadline_stops_the_work(daemon, client, eventually):
    rows = 200_000  # Plain CG would take half as many steps.
    matrix = client.matrix(sp.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(rows, rows)))
    with pytest.raises(sktune.DeadlineError):
        client.cg(matrix, np.ones(rows), M="none", maxiter=10**9, timeout=0.3)
    eventually(lambda: daemon.metric("errors_total", reason="CANCELLED") > 0, seconds=10)


def test_an_idle_daemon_uses_no_cpu(folder, start_daemon, running_sum):
    daemon = start_daemon(folder, "--threads", 2)
    with sktune.connect(daemon.unix) as client:
        system = running_sum(client, 100)
        system.handle.tune(effort="quick")
        system.solve()
        before = daemon.cpu_seconds()
        time.sleep(1.2)
        assert daemon.cpu_seconds() - before < 0.025  # Two ticks of the clock.


def test_sigterm_lets_requests_finish_and_takes_no_more(folder, start_daemon, eventually):
    daemon = start_daemon(folder, "--probes", "127.0.0.1:0")
    with (
        grpc.insecure_channel(daemon.wait_for_log(r"probes are answered at (\S+)")[1]) as probes,
        sktune.connect(daemon.unix, retry_seconds=0) as client,
        half_an_upload(daemon, eventually) as finish,
    ):
        health = probes.unary_unary("/grpc.health.v1.Health/Check")
        assert health(b"") == b"\x08\x01"  # SERVING
        handle = client.triangular([[2]])
        daemon.process.send_signal(signal.SIGTERM)
        eventually(lambda: health(b"") == b"\x08\x02")  # NOT_SERVING
        time.sleep(1.2)
        with pytest.raises(sktune.UnavailableError):
            handle.solve([1])
        assert finish().rows == 1000
    assert daemon.process.wait(10) == 0


def test_handles_are_spread_over_the_devices(folder, start_daemon, running_sum, eventually):
    daemon = start_daemon(folder, device="0,1", environment={"POCL_DEVICES": "pthread pthread"})
    with sktune.connect(daemon.unix) as client:
        systems = [running_sum(client, 40, keep_plan=True) for _ in range(4)]
        assert [daemon.metric("handles", device=index) for index in (0, 1)] == [2, 2]
        daemon.store(systems[0].handle, "gpu.levels lanes=1")
        eventually(lambda: all(system.handle.plan_source == "cached" for system in systems))
        with ThreadPoolExecutor(4) as pool:
            infos = list(pool.map(lambda system: system.solve(), systems))
        assert {info.plan_id for info in infos} == {systems[0].handle.report().plan_id}
        assert all(daemon.metric("memory_bytes", device=index) > 0 for index in (0, 1))

        matrix = sp.diags_array([-1.0, 4.0, -1.0], offsets=[-1, 0, 1], shape=(30, 30))
        pair = [client.matrix(matrix), client.ilu0(matrix)]
        assert sorted(daemon.metric("handles", device=index) for index in (0, 1)) == [2, 4]
        # A triangle can precondition too, from either device.
        lower = [client.triangular(sp.tril(matrix)) for _ in range(4)]
        results = [client.gmres(pair[0], np.ones(30), M=each, location="device") for each in lower]
        assert {info.location for _, info in results} == {"host", "device"}
        assert all(np.allclose(matrix @ x, 1) for x, _ in results)


def test_a_full_gpu_evicts_only_what_is_on_it(folder, start_daemon, running_sum, eventually):
    daemon = start_daemon(folder, "--gpu-memory", "16KiB", device="0")
    with sktune.connect(daemon.unix) as client:
        bystander = running_sum(client, 5, keep_copy=False)
        systems = [running_sum(client, 100 + more) for more in range(8)]
        too_large = running_sum(client, 1500)
        for system in [*systems, too_large]:
            daemon.store(system.handle, "gpu.levels lanes=1")
            system.handle.close()
        systems = [running_sum(client, 100 + more) for more in range(8)]
        for system in systems * 2:
            assert system.solve().plan_id == system.handle.report().plan_id
        assert daemon.metric("reclaimed_handles_total", cause="memory") > 0
        assert daemon.metric("device_faults_total") == 0
        running_sum(client, 1500).solve()
        assert daemon.metric("device_faults_total", kind="memory") > 0
        assert is_kept(bystander)


def test_a_plan_that_keeps_running_slow_is_tuned_again(daemon, running_sum, eventually):
    with sktune.connect(daemon.unix) as client:
        system = running_sum(client, 150_000)
        daemon.store(system.handle, "cpu.reference", plan_seconds=1e-6)
        eventually(lambda: system.handle.plan_source == "cached")
        for _ in range(63):
            system.solve()
        assert daemon.metric("slow_plans_total") == 0
        system.solve()
        assert daemon.metric("slow_plans_total") == 1
        eventually(lambda: system.handle.plan_source == "tuned")
        assert system.handle.report().record.plan_seconds > 1e-5


def test_requests_are_counted_and_timed(daemon, client, transport, running_sum, eventually):
    system = running_sum(client, 100_000)
    system.solve()
    with pytest.raises(sktune.ResultOverflowError):
        system.handle.solve(np.full(100_000, 1e308))
    method = "SharedMemory" if transport == "shared" else "Solve"
    assert daemon.metric("errors_total", method=method, reason="OVERFLOW") == 1
    eventually(lambda: daemon.metric("requests_total", method=method) >= 2)
    phases = {
        phase: daemon.metric("request_phase_seconds_total", method="Upload", phase=phase)
        for phase in ("queue", "transfer", "compute")
    }
    assert phases["transfer"] > 0 and phases["compute"] > 0
    assert sum(phases.values()) == pytest.approx(
        daemon.metric("request_seconds_sum", method="Upload")
    )
    assert daemon.metric("plan_lookups_total", result="miss") == 1
