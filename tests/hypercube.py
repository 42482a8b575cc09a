"""An algorithm's output on every graph with a few vertices, and the built-in polynomials."""

import math
from functools import cache

import numpy as np

import lowdeg_bench as lb
from lowdeg_bench.loading.registry import get_installed_registry

POLYNOMIALS = sorted(
    entry.cls.name
    for entry in get_installed_registry().entries
    if issubclass(entry.cls, lb.Polynomial) and entry.origin == "lowdeg-bench"
)


def evaluate_on_cube(algorithm, p, omega):
    """Return f on every graph, with `p` and `omega` fixed.

    Axis i is the i-th pair in the interpolation path's order, and the last axis is the vertex.
    """
    n = len(omega.labels)
    values = [lb.execute(algorithm, graph, omega).values for graph in _list_graphs(n, p)]
    return np.array(values, float).reshape(*(2,) * math.comb(n, 2), n)


@cache
def _list_graphs(n, p):
    pairs = np.array([(u, v) for v in range(n) for u in range(v)])
    masks = np.ndindex((2,) * len(pairs))
    return [lb.Graph.from_edges(n, pairs[np.array(mask, bool)], p) for mask in masks]
