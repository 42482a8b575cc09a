"""`verify` reads a solver's output as the algorithm `command` does."""

import networkx as nx
import numpy as np
import pytest

import lowdeg_bench as lb
from lowdeg_bench.export.solution_files import read_solution
from lowdeg_plugins.algorithms.external.answers import parse_answer

PATH = lb.Graph.from_networkx(nx.path_graph([1, 2, 3, 4]))


@pytest.mark.parametrize(
    ("text", "answer_format"),
    [
        ("c found\n# twice\n% thrice\n1\n3\n", "ids1"),
        ("[0, 2]\r\n", "ids0"),
        ("s OPTIMUM\nv 1 3\n", "ids1"),
        ("1\n0\n1\n0\n", "mask"),
        ("1010", "mask"),
        ("s vc 4 2\n2\n4\n", "cover"),
    ],
)
def test_read_solution_matches_parse_answer(workspace, text, answer_format):
    path = workspace.write("answer.txt", text)
    mask, _ = read_solution(path, PATH, lb.IndependentSet(), answer_format)
    assert np.flatnonzero(mask).tolist() == [0, 2]
    assert parse_answer(text, answer_format, PATH.n).tolist() == mask.tolist()
