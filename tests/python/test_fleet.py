"""Three daemons behind HAProxy, with the configuration that is shipped."""

import os
import shutil
import signal
import socket
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from scipy.sparse.linalg import spilu
from tests.python.balancer import Balancer

import sktune

HAPROXY = shutil.which("haproxy", path=f"{os.environ['PATH']}:/usr/sbin")
CLIENTS = 12


@pytest.fixture
def nodes(folder, start_daemon, keys):
    flags = ["--tls-cert", keys / "server.pem", "--tls-key", keys / "server.key"]
    flags += ["--tokens", keys / "tokens", "--threads", 1]
    return [start_daemon(folder / name, *flags) for name in "abc"]


@pytest.fixture
def proxy(root, folder, keys, nodes):
    both = folder / "proxy.pem"
    both.write_text((keys / "server.pem").read_text() + (keys / "server.key").read_text())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        settings = {f"SKTUNE_NODE_{number}": node.tcp for number, node in enumerate(nodes, 1)}
        settings |= {"SKTUNE_PROXY_CERT": both, "SKTUNE_PROXY_CA": keys / "ca.pem"}
        settings["SKTUNE_PROXY_LISTEN"] = f"fd@{listener.fileno()}"
        command = [HAPROXY, "-f", root / "deploy/haproxy.cfg"]
        with subprocess.Popen(command, env=settings, pass_fds=[listener.fileno()]) as process:
            yield f"127.0.0.1:{listener.getsockname()[1]}"
            process.terminate()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "drained"])
def test_no_request_fails_when_a_node_goes(
    proxy, nodes, keys, folder, running_sum, run_cli, eventually, how
):
    access = {"server_ca": keys / "ca.pem", "token_file": keys / "one.token"}
    rounds, is_done = Counter(), threading.Event()

    def load(number):
        rows = 50 + number * (1 if number % 3 else 4000)
        with sktune.connect(proxy, shared_memory=False, **access) as client:
            system, counts = running_sum(client, rows), np.arange(1.0, rows + 1)
            lu, matrix = client.splu(system.matrix), client.matrix(system.matrix)
            own = spilu(system.matrix.tocsc())
            factors = client.factors(own.L, own.U, own.perm_r, own.perm_c)
            while not is_done.is_set():
                step = 2.0 ** (rounds[number] % 5)
                system.solve(step)
                x = lu.solve(np.ones(rows), values=system.matrix.data / step)
                assert np.array_equal(x, step * counts)
                assert np.allclose(client.gmres(matrix, np.ones(rows), M=factors)[0], counts)
                running_sum(client, rows + 100).solve()
                rounds[number] += 1

    def load_by_cli(number):
        scipy.io.mmwrite(folder / f"{number}.mtx", sp.eye_array(50 + number, format="coo"))
        flags = [f"--{name.replace('_', '-')}={file}" for name, file in access.items()]
        while not is_done.is_set():
            run_cli(
                "solve",
                folder / f"{number}.mtx",
                "--verify",
                "--repeat",
                50,
                "--server",
                proxy,
                *flags,
            )
            rounds[number] += 1

    with ThreadPoolExecutor(CLIENTS) as pool:
        loads = [pool.submit(load if n < CLIENTS - 2 else load_by_cli, n) for n in range(CLIENTS)]

        def wait_for_two_rounds():
            goals = [rounds[number] + 2 for number in range(CLIENTS)]
            eventually(
                lambda: (
                    all(rounds[n] >= goal for n, goal in enumerate(goals))
                    or any(each.done() for each in loads)
                )
            )

        try:
            wait_for_two_rounds()
            assert all(node.metric("requests_total", method="Solve") > 0 for node in nodes)
            max(nodes, key=lambda node: node.metric("handles")).stop(how)
            wait_for_two_rounds()
        finally:
            is_done.set()
            for each in loads:
                each.result()


def test_stripes_reach_their_matrix_s_node(proxy, nodes, keys, running_sum):
    access = {"server_ca": keys / "ca.pem", "token_file": keys / "one.token"}
    counter = Balancer(proxy)
    with sktune.connect(counter.address, shared_memory=False, **access) as client:
        system = running_sum(client, 700_001)
        for step in (1, 2):
            system.solve(step)
    assert [count > 2 << 20 for [count] in counter.sent_bytes] == [True] * 4
    assert not any(node.metric("errors_total", reason="UNKNOWN_STRIPE") for node in nodes)
