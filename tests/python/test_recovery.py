"""The Python client against a daemon that dies, restarts or freezes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

import sktune

L = sp.csr_array([[2.0, 0], [2, 4]])


def test_latest_values_are_sent_again(client, daemon):
    matrix = L.copy()
    handle = client.triangular(matrix)
    matrix.indices[:] = -1
    daemon.restart()
    assert_array_equal(handle.solve([2, 10]), [1, 2])

    handle.update_values(sp.eye_array(2))
    daemon.restart()
    assert_array_equal(handle.solve([2, 10]), [2, 10])

    values = 2 * L.data
    handle.update_values(values)
    values[:] = 0
    with pytest.raises(sktune.MatrixError):
        handle.update_values(values)
    daemon.restart()
    assert_array_equal(handle.solve([4, 20]), [1, 2])


def test_without_a_copy_the_loss_is_an_error(client, daemon):
    handle = client.triangular(L, keep_copy=False)
    daemon.restart()
    with pytest.raises(sktune.Error) as refusal:
        handle.solve([2, 10])
    assert refusal.value.reason == "UNKNOWN_HANDLE"


def test_solve_in_flight_outlives_the_daemon(client, daemon):
    handle = client.triangular(2 * sp.eye_array(1_000_000))
    vector = handle.solve(np.full(1_000_000, 4))
    daemon.freeze()
    with ThreadPoolExecutor() as threads:
        solving = threads.submit(handle.solve, vector, out=vector)
        assert wait([solving], 0.1).not_done
        daemon.restart()
    assert_array_equal(solving.result(), 1)


def test_frozen_daemon_meets_deadlines_and_changes_nothing(client, daemon):
    rows = 2_000_000
    handle = client.triangular(2 * sp.eye_array(rows))
    b, x = np.full(rows, 2.0), client.shared_array(rows)
    handle.solve(0 * b, out=x)
    for call in (
        lambda: handle.solve(b, out=x, timeout=0.1),
        lambda: handle.update_values(2 * b, timeout=0.1),
    ):
        daemon.freeze()
        with pytest.raises(TimeoutError):
            call()
        daemon.thaw()
        assert_array_equal(handle.solve(b), 1)
    assert not x.any()


def test_retries_end(daemon):
    with sktune.connect(daemon.unix, retry_seconds=0.05) as client:
        handle = client.triangular(L)
        daemon.stop()
        with pytest.raises(ConnectionError, match=f"{daemon.unix}: start sktuned"):
            handle.solve([2, 10])
    with sktune.connect(daemon.unix, retry_seconds=1e6) as client, pytest.raises(ConnectionError):
        client.triangular(L)


@pytest.mark.parametrize("address", ["localhost", "localhost:65536", "http://localhost:1", 7411])
def test_an_address_of_another_form_is_refused(address):
    with pytest.raises(sktune.InputError, match=f"HOST:PORT, not {address}"):
        sktune.connect(address)


def test_a_closed_client_says_so(daemon):
    with sktune.connect(daemon.unix) as client:
        client.triangular(L)
    with pytest.raises(ValueError, match="the client is closed"):
        client.triangular(L)


def test_a_path_in_the_wrong_place_gets_a_remedy(client, daemon):
    for path in (daemon.socket, str(daemon.socket)):
        with pytest.raises(ValueError, match=f"try {daemon.unix}"):
            sktune.connect(path)
    with pytest.raises(TypeError, match="mmread"):
        client.triangular("L.mtx")


def test_a_forked_child_can_copy_large_arrays():
    script = """
import os, signal, numpy as np
from sktune._arrays import copy_of
ones = copy_of(np.ones(1 << 20))
if os.fork() == 0:
    signal.alarm(20)
    os._exit(not np.array_equal(copy_of(ones), ones))
assert os.wait()[1] == 0
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=sktune.__path__[0] + "/..")


def test_closing_releases_the_handles(client):
    handle = client.triangular(L)
    client.close()
    with pytest.raises(ValueError, match="closed"):
        handle.solve([2, 10])


def test_forked_child_can_neither_use_nor_release_a_handle(daemon, root):
    program = f"""
import os, sktune
client = sktune.connect({daemon.unix!r})
handle = client.triangular([[2]], keep_copy=False)
handle.solve([1])
if os.fork() == 0:
    try:
        handle.solve([1])
    except RuntimeError as error:
        client.close()
        handle.close()
        print(error, flush=True)
    os._exit(0)
os.wait()
print(handle.solve([1]))
"""
    output = subprocess.check_output(
        [sys.executable, "-c", program], cwd=root / "client/python", text=True, timeout=60
    )
    assert "after a fork" in output
    assert output.endswith("[0.5]\n")
