"""Searches and tridiagonal systems on the command line."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

EDGES = "# FromNodeId\tToNodeId\n30\t1412\n30\t10\n1412\t9007199254740993\n7\t30\n"


def test_an_edge_list_keeps_its_ids(either):
    Path("edges.txt").write_text(EDGES)
    report = either.object("bfs", "edges.txt", "--source", "030", "-o", "tree.csv", "--verify")
    assert Path("tree.csv").read_text().split() == [
        "vertex,depth,parent",
        "7,-1,-1",
        "10,1,30",
        "30,0,30",
        "1412,1,30",
        "9007199254740993,2,1412",
    ]
    assert (report["method"], report["frontier_sizes"], report["levels"]) == ("bfs", [1, 2, 1], 3)
    assert (report["reached"], report["largest_degree"]) == (4, 2)
    assert sum(run["frontiers"] for run in report["variants"]) == 3
    assert either.object("bfs", "edges.txt", "--source", 30, "--undirected")["reached"] == 5
    assert "no vertex 8" in either.failure("bfs", "edges.txt", "--source", 8)
    assert ".csv" in either.failure("bfs", "edges.txt", "--source", 7, "-o", "tree.npy")


def test_a_matrix_counts_from_one(cli, write):
    matrix = write([[0, 5, 0], [0, 0, 0], [1, 0, 0]])
    assert "largest degree 1" in cli.run("bfs", matrix, "--source", 1, "-o", "tree.npy").stdout
    assert_array_equal(np.load("tree.npy"), [[1, 0, 1], [2, 1, 1], [3, -1, -1]])
    assert "counts its 3 from 1" in cli.failure("bfs", matrix, "--source", 0)
    assert "searches" in cli.failure("tune", matrix, "--undirected", status=2)


def test_a_tuned_rule_is_used_shown_and_forgotten(cli, grid):
    flags = "--op", "bfs", "--undirected"
    tuned = cli.object("tune", grid, *flags, "--effort", "quick")
    assert tuned["rows"] == 144
    assert cli.object("bfs", grid, "--source", 1, "--undirected")["plan_source"] == "cached"
    assert "edges: cpu." in cli.run("show", grid, *flags).stdout
    assert cli.object("show", tuned["fingerprint"][:8])["plan_source"] == "cached"
    assert cli.object("forget", grid, *flags)["forgotten"] == 1


def test_a_tridiagonal_matrix_is_recognised(either, write):
    matrix = write([[0, 1, 0], [1, 0, 1], [0, 1, 1]])
    Path("b.csv").write_text("2\n4\n5\n")
    assert_array_equal(either.solution(matrix, "-b", "b.csv", "--verify"), [1, 2, 3])
    assert either.object("solve", matrix)["method"] == "tridiagonal"
    assert either.object("solve", matrix, "--method", "lu")["method"] == "lu"
    other = write([[1, 1, 0], [1, 1, 1], [1, 0, 1]], "other.mtx")
    assert "row 3, column 1" in either.failure("solve", other, "--method", "tridiagonal")
    assert "row 3" in either.failure("solve", write([[1, 1, 0], [1, 2, 0], [0, 1, 0]]))


def test_a_tridiagonal_plan_is_found_by_file_and_by_fingerprint(cli, write):
    matrix = write([[4, 1, 0], [1, 4, 1], [0, 1, 4]])
    tuned = cli.object("tune", matrix, "--effort", "quick")
    assert cli.object("solve", matrix)["plan_source"] == "cached"
    for name in matrix, tuned["fingerprint"][:8]:
        assert cli.object("show", name)["plan_source"] == "cached"
    assert cli.object("forget", matrix)["forgotten"] == 2
