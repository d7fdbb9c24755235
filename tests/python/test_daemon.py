"""How sktuned starts and stops."""

import os
import signal
import stat
import subprocess
import sys

import pytest

import sktune


def solves(address):
    with sktune.connect(address) as client:
        x, info = client.triangular([[2]]).solve_with_info([1])
    return x == 0.5 and info.used_shared_memory


@pytest.mark.parametrize("variable", ["XDG_RUNTIME_DIR", "HOME"])
def test_default_socket_is_private_and_found(programs, folder, monkeypatch, variable):
    for name in ("SKTUNE_SERVER", "XDG_RUNTIME_DIR", "XDG_STATE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", variable):
        monkeypatch.setenv(name, str(folder))
    command = [programs / "sktuned", "--device", "cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, umask=0) as daemon:
        try:
            assert any("listening on" in line for line in daemon.stderr)
            assert solves(None)
            sockets = list(folder.rglob("sktune.sock*"))
            assert [stat.S_IMODE(path.stat().st_mode) for path in sockets] == [0o660, 0o660]
        finally:
            daemon.terminate()
    assert daemon.returncode == 0
    assert not any(map(os.path.exists, sockets))


def test_stops_cleanly_with_clients_connected(client, daemon):
    handle = client.triangular([[2]])
    handle.solve([1])
    assert daemon.stop(signal.SIGINT) == 0
    daemon.start()
    assert handle.solve([1]) == 0.5


def test_stops_though_a_client_freezes_in_mid_reply(folder, start_daemon, root):
    daemon = start_daemon(folder, "--drain-seconds", 0)
    program = f"""
import signal, numpy, scipy.sparse, sktune, sktune._calls
sktune._calls.Stream.read_array = lambda *_: signal.raise_signal(signal.SIGSTOP)
client = sktune.connect({daemon.unix!r}, shared_memory=False)
client.spsolve_triangular(scipy.sparse.eye_array(1000), numpy.ones((1000, 4000)))
"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=root / "client/python") as client:
        try:
            assert os.WIFSTOPPED(os.waitpid(client.pid, os.WUNTRACED)[1])
            daemon.process.terminate()
            assert daemon.process.wait(30) == 0
        finally:
            client.kill()


def test_a_path_is_not_a_uri(folder, start_daemon, programs):
    daemon = start_daemon(folder / "100%41 #?é")
    assert daemon.socket.is_socket()
    assert solves(daemon.unix)
    subprocess.run([programs / "sktune", "list", "--server", daemon.unix], check=True)


def test_a_second_daemon_leaves_the_first_alone(daemon, refusal):
    assert "another server" in refusal("--listen", daemon.unix)
    assert "taken" in refusal("--listen", daemon.tcp)
    assert solves(daemon.unix)
    assert solves(daemon.tcp)


def test_bad_addresses_and_flags(folder, refusal):
    for address in ("0.0.0.0:0", "[::]:0", ":0"):
        assert "loopback" in refusal("--listen", address)
    for address in ("127.0.0.1", "127.0.0.1:65536", "sktune.sock"):
        assert "unix:PATH or HOST:PORT" in refusal("--listen", address)
    assert "103 bytes" in refusal("--listen", f"unix:{folder}/{'x' * 100}")

    (folder / "notes").write_text("keep me")
    assert "no socket" in refusal("--listen", f"unix:{folder}/notes")
    assert (folder / "notes").read_text() == "keep me"

    (folder / "config.toml").write_text("thraeds = 2")
    assert "thraeds" in refusal("--config", folder / "config.toml", status=2)
