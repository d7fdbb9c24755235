"""Devices, databases and processes that fail, and the right answers that come anyway."""

import json
import os
import resource
import shutil
import socket
import sqlite3
import subprocess
import threading
from contextlib import closing, suppress

import grpc
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import sktune

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it changes user or mounts")


def query(database, sql):
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


def solves_every_way(daemon, running_sum):
    with sktune.connect(daemon.unix) as client:
        system = running_sum(client, 50)
        for step in (1, 2, 3):
            system.solve(step)
        assert system.handle.plan_source
        counts = np.arange(1, 51)
        assert np.allclose(client.splu(system.matrix).solve(np.ones(50)), counts)
        assert np.allclose(client.gmres(system.matrix, np.ones(50), M="ilu0")[0], counts)


@pytest.mark.parametrize("fault", ["build", "memory", "timeout", "other"])
def test_the_cpu_answers_for_a_device(folder, start_daemon, programs, running_sum, fault):
    preload = {"LD_PRELOAD": str(programs / "libfaulty_opencl.so"), "OPENCL_FAULTS": str(folder)}
    daemon = start_daemon(folder, device="0", environment=preload)
    with sktune.connect(daemon.unix) as client:
        daemon.store(running_sum(client, 40).handle, "gpu.levels lanes=1")
        if fault == "build":
            daemon.restart()  # It keeps the programs that it has built.
        (folder / fault).touch()
        system = running_sum(client, 40)
        system.solve()
        assert daemon.metric("device_faults_total", kind=fault) > 0
        assert "stands in" in daemon.log or "left unused" in daemon.log
        x, info = client.gmres(system.matrix, np.ones(40), M="ilu0", location="device")
        assert np.allclose(x, np.arange(1, 41))
        assert info.location == "host"

        (folder / fault).unlink()
        system.solve(2)


def test_a_required_gpu_must_be_there(folder, refusal, monkeypatch):
    assert "GPU is required" in refusal("--require-gpu")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(folder))
    assert "GPU is required" in refusal("--require-gpu", device="auto")


@pytest.mark.parametrize("damage", ["header", "pages", "newer"])
def test_a_bad_database_fails_no_solve_and_is_untouched(daemon, running_sum, run_cli, damage):
    daemon.stop()
    query(daemon.database, f"PRAGMA user_version = {99 if damage == 'newer' else 1}")
    before = bytearray(daemon.database.read_bytes())
    for place in {"header": range(16), "pages": range(4096, len(before)), "newer": ()}[damage]:
        before[place] = 0xFF
    daemon.database.write_bytes(before)
    daemon.start()
    solves_every_way(daemon, running_sum)
    words = {"header": "not a database", "pages": "malformed", "newer": "a newer sktune"}[damage]
    assert words in daemon.log
    assert words in run_cli("list", "--server", daemon.unix, status=1)
    assert daemon.metric("database_errors_total") > 0
    assert daemon.database.read_bytes() == before


def test_a_database_is_taken_up_once_it_is_mended(folder, start_daemon, running_sum):
    (folder / "plans.db").write_text("This is no database, and is longer than nothing.")
    daemon = start_daemon(folder)
    daemon.database.unlink()
    with sktune.connect(daemon.unix) as client:
        assert running_sum(client, 10).handle.tune(effort="quick").record


def test_a_locked_database_fails_no_solve(daemon, running_sum, eventually):
    with closing(sqlite3.connect(daemon.database, isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        solves_every_way(daemon, running_sum)
        eventually(lambda: daemon.metric("tunings_total", result="finished") > 0)
        solves_every_way(daemon, running_sum)
        assert holder.execute("SELECT count(*) FROM plans").fetchone() == (0,)
    eventually(lambda: query(daemon.database, "SELECT * FROM plans"))


def test_a_database_that_cannot_grow_fails_no_solve(daemon, running_sum):
    with sktune.connect(daemon.unix) as client:
        running_sum(client, 20).handle.tune(effort="quick")
        size = os.path.getsize(f"{daemon.database}-wal")
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, size))
        system = running_sum(client, 30)
        with pytest.raises(sktune.Error, match=r"plans\.db"):
            system.handle.tune(effort="quick")
        assert system.solve().plan_source == "tuned"
        assert running_sum(client, 20).solve().plan_source == "cached"


@needs_root
@pytest.mark.parametrize("state", ["full", "read-only"])
def test_a_full_or_read_only_disk_fails_no_solve(folder, start_daemon, running_sum, state):
    def mount(*words):
        return subprocess.run(["mount", *words, disk], capture_output=True).returncode == 0

    (disk := folder / "disk").mkdir()
    if not mount("-t", "tmpfs", "-o", "size=512k", "tmpfs"):
        pytest.skip("mounting is not allowed")
    try:
        daemon = start_daemon(folder, database=disk / "plans.db")
        if state == "full":
            with suppress(OSError):
                (disk / "ballast").write_bytes(bytes(1 << 20))
        else:
            daemon.stop()
            assert mount("-o", "remount,ro")
            daemon.start()
        solves_every_way(daemon, running_sum)
        with sktune.connect(daemon.unix) as client, pytest.raises(sktune.Error, match=state[:4]):
            running_sum(client, 30).handle.tune(effort="quick")
        assert daemon.database.exists()
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_sigkill_in_mid_tuning_or_mid_write_loses_no_plan(daemon, running_sum, eventually):
    with sktune.connect(daemon.unix, retry_seconds=0) as client:
        tuned = running_sum(client, 20).handle.tune(effort="quick")
        with pytest.raises(sktune.UnavailableError):
            running_sum(client, 20_000).handle.tune(progress=lambda *_: daemon.stop())
    daemon.start()

    with sktune.connect(daemon.unix) as client:
        system = running_sum(client, 30)
        log, lines = daemon.folder / "plans.db-wal", [{"level_count": 1}] * 300_000
        size = log.stat().st_size

        def kill_in_mid_write():
            eventually(lambda: log.stat().st_size > size + 100_000)  # SQLite's cache has spilled.
            daemon.stop()

        (killer := threading.Thread(target=kill_in_mid_write)).start()
        with pytest.raises(grpc.RpcError):
            daemon.store(system.handle, "cpu.reference", profile=lines)
        killer.join()
        daemon.start()
        assert query(daemon.database, "PRAGMA integrity_check") == [("ok",)]
        assert running_sum(client, 20).handle.report().record == tuned.record
        assert system.handle.report().record is None


def test_damaged_plans_are_rejected_or_left_unused(folder, start_daemon, running_sum):
    daemon = start_daemon(folder, "--log-format", "json")
    with sktune.connect(daemon.unix) as client:
        with running_sum(client, 10).handle as handle:
            for variant, fields in (
                ("cpu.reference\nlevels 3..2 cpu.reference", {}),
                ("cpu.single band=99999999999", {}),
                ("cpu." + "x" * 9000, {}),
                ("cpu.reference", {"plan_seconds": -1}),
                ("cpu.reference", {"race": [{"seconds": np.inf}]}),
            ):
                with pytest.raises(grpc.RpcError, match="BAD_PLAN"):
                    daemon.store(handle, variant, **fields)
        assert query(daemon.database, "SELECT * FROM plans") == []

        forgery = 'cpu."}\x1b[2J\\'
        for rows, variant in enumerate(("cpu.single band=-1", "gpu.levels lanes=1", forgery), 11):
            daemon.store(running_sum(client, rows).handle, variant)
            assert running_sum(client, rows).solve().plan_source == "estimated"
    assert "\x1b" not in daemon.log
    assert any(forgery in json.loads(line)["message"] for line in daemon.log.splitlines())


def test_a_plan_for_other_hardware_is_no_silent_miss(folder, start_daemon, running_sum, run_cli):
    daemon = start_daemon(folder, "--threads", 1)
    with sktune.connect(daemon.unix) as client:
        system = running_sum(client, 10)
        scipy.io.mmwrite(folder / "a.mtx", sp.coo_matrix(system.matrix))
        flags = ["--db", daemon.database, "--device", "cpu", "--effort", "quick"]
        run_cli("tune", folder / "a.mtx", "--threads", 2, *flags)
        assert system.solve().plan_source == "estimated"
        daemon.wait_for_log("for other hardware: 2 threads .* here it is 1 threads")


@needs_root
def test_root_tunes_for_a_daemon_with_a_user_of_its_own(folder, start_daemon, programs, run_cli):
    user, state = 61_234, folder / "state"
    state.mkdir()
    os.chown(state, user, user)
    folder.chmod(0o755)
    matrix = sp.diags_array([-1.0, 4.0, -2.0], offsets=[-3, 0, 1], shape=(30, 30), format="coo")
    scipy.io.mmwrite(folder / "a.mtx", matrix)
    (config := folder / "sktune.toml").write_text(f'db = "{state}/plans.db"\ndevice = "cpu"\n')

    def tune(*flags):
        run_cli("tune", folder / "a.mtx", "--config", config, "--effort", "quick", *flags)

    tune("--lower")
    program = shutil.copy(programs / "sktuned", folder)  # The build may be closed to that user.
    daemon = start_daemon(state, program=program, user=user)
    tune("--method", "lu")
    tune("--method", "gmres", "--preconditioner", "ilu0")
    assert {file.name: file.stat().st_uid for file in state.glob("plans.db*")} == {
        f"plans.db{suffix}": user for suffix in ("", "-wal", "-shm")
    }
    with sktune.connect(daemon.tcp, shared_memory=False) as client:
        b = np.ones(30)
        infos = [
            client.triangular(sp.tril(matrix)).solve_with_info(b)[1],
            client.splu(matrix).solve_with_info(b)[1],
            client.gmres(matrix, b, M="ilu0")[1],
        ]
        assert [info.plan_source for info in infos] == ["cached"] * 3
        assert client.triangular([[2]]).tune(effort="quick").record


def test_systemd_is_told_of_the_start_and_the_stop(folder, start_daemon):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(folder / "notify"))
        manager.settimeout(30)
        daemon = start_daemon(folder, environment={"NOTIFY_SOCKET": str(folder / "notify")})
        assert manager.recv(99) == b"READY=1"
        daemon.process.terminate()
        assert manager.recv(99) == b"STOPPING=1"
