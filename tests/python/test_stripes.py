"""Large arrays over several connections, from the client libraries."""

import numpy as np
import pytest
import scipy.sparse as sp
from tests.python.balancer import Balancer

import sktune

ROWS = 700_001  # A matrix that C++ spreads, and vectors that Python does too.


@pytest.fixture
def solve_by(folder, run_cli, running_sum):
    def python(address):
        with sktune.connect(address, shared_memory=False) as client:
            system = running_sum(client, ROWS)
            for step in (1, 2):
                system.solve(step)

    def cli(address):
        sp.save_npz(folder / "a.npz", sp.diags(1.0 + np.arange(ROWS)).tocsr(), compressed=False)
        run_cli("solve", folder / "a.npz", "-o", folder / "x.npy", "--server", address)
        assert np.array_equal(np.load(folder / "x.npy"), 1 / (1.0 + np.arange(ROWS)))

    return {"python": python, "cli": cli}


@pytest.mark.parametrize("interface", ["python", "cli"])
def test_each_connection_carries_a_share(daemon, solve_by, interface):
    balancer = Balancer(daemon.tcp)
    solve_by[interface](balancer.address)
    assert [count > 2 << 20 for [count] in balancer.sent_bytes] == [True] * 4


@pytest.mark.parametrize("interface", ["python", "cli"])
def test_connections_to_other_nodes_are_given_up(daemon, start_daemon, folder, solve_by, interface):
    nodes = daemon, start_daemon(folder / "other")
    solve_by[interface](Balancer(*(node.tcp for node in nodes)).address)
    assert sum(node.metric("errors_total", reason="UNKNOWN_STRIPE") for node in nodes) == 1


@pytest.mark.parametrize("interface", ["python", "cli"])
def test_a_refused_stripe_says_why(start_daemon, folder, keys, solve_by, interface):
    daemon = start_daemon(folder, "--tokens", keys / "tokens")
    with pytest.raises((sktune.AccessError, AssertionError), match=r"(?i)token") as caught:
        solve_by[interface](daemon.tcp)
    assert "connections" not in str(caught.value)


def test_one_connection_is_enough(daemon, running_sum):
    balancer = Balancer(daemon.tcp)
    with sktune.connect(balancer.address, shared_memory=False, connections=1) as client:
        running_sum(client, ROWS).solve()
    assert len(balancer.sent_bytes) == 1
