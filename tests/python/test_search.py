"""Searches through the Python client and a real daemon, by both transports."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import shortest_path

import sktune


def depths_by_scipy(G, sources, directed=True):
    distances = shortest_path(G, directed=directed, unweighted=True, indices=sources)
    return np.where(np.isinf(distances), -1, distances)


@pytest.mark.parametrize("directed", [True, False])
def test_depths_are_scipys_and_parents_are_neighbours(client, directed):
    G = sp.random_array((400, 400), density=0.005, rng=np.random.default_rng(1), format="csr")
    edges = (G if directed else G + G.T).toarray() != 0
    sources = [7, 0, 399]
    graph = client.graph(G, directed)
    for _ in range(2):
        depths, parents = graph.bfs(sources)
        assert_array_equal(depths, depths_by_scipy(G, sources, directed))
        for source, depth, parent in zip(sources, depths, parents, strict=True):
            later = np.flatnonzero(depth > 0)
            assert parent[source] == source
            assert_array_equal(parent < 0, depth < 0)
            assert edges[parent[later], later].all()
            assert_array_equal(depth[parent[later]], depth[later] - 1)
        graph.tune(effort="quick")
    assert_array_equal(client.bfs(G.tocoo(), 7, directed)[0], depths[0])


def test_what_counts_as_an_edge(client):
    stored_zero = sp.csr_array(([0.0], [1], [0, 1, 1]), shape=(2, 2))
    dense = np.array([[0, 1, 0, np.inf, np.nan], *np.zeros((4, 5))])
    for G in stored_zero, dense:
        assert_array_equal(client.bfs(G, 0)[0], depths_by_scipy(G, 0))


def test_a_deep_search_reports_every_frontier_even_after_a_restart(client, daemon):
    size = 3000
    graph = client.graph(sp.eye_array(size, k=1), directed=False)
    daemon.restart()
    depth, _, info = graph.bfs_with_info(10, verify=True)
    assert_array_equal(depth, abs(np.arange(size) - 10))
    assert info.frontier_sizes == np.bincount(depth).tolist()
    assert len(info.variants) == size - 10
    assert all(variant.startswith("cpu.") for variant in info.variants)
    assert info.largest_degree == 2


def test_results_can_land_in_shared_memory(client):
    out = client.shared_array(6, np.int32)
    depth, parent = client.graph(sp.eye_array(3, k=1)).bfs(1, out=out)
    assert_array_equal(out, [-1, 0, 1, -1, 1, 1])
    assert np.shares_memory(depth, out)
    assert np.shares_memory(parent, out)


def test_refusals(client):
    graph = client.graph(sp.eye_array(3))
    assert graph.bfs([])[0].shape == (0, 3)
    for source in 3, -1, 2**32, 0.5, [[0]]:
        with pytest.raises(sktune.InputError, match="source"):
            graph.bfs(source)
    with pytest.raises(sktune.Error, match="square"):
        client.graph(np.ones((2, 3)))
    with pytest.raises(TypeError):
        client.cg(np.eye(3), np.ones(3), M=graph)
