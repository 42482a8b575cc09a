"""Noise on a regular graph, by random edge switchings.

A switching replaces the edges ab and xy with ax and by, unless that gives a loop or a repeated
edge. It is as likely as its inverse, so the uniform distribution is stationary.
"""

import math

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import (
    Array,
    inline,
    kernel,
    random_below,
    random_exponential,
    stream_key,
)


def switch_edges(graph: Graph, rho: float, rng: np.random.Generator) -> Graph:
    """Return the regular `graph` after switchings that leave each pair a correlation near `rho`.

    An attempt picks 2 of the m edges, and succeeds with probability near (1 - p)^2. So a Poisson
    number with mean -m ln(`rho`) / (2 (1 - p)) is made.
    """
    n, edge_count = graph.n, graph.num_edges
    if not edge_count:
        return graph
    density = 2 * edge_count / (n * (n - 1))
    if density > 0.5:  # most attempts would fail
        return switch_edges(graph.to_complement(), rho, rng).to_complement()
    neighbors = graph.csr[1].reshape(n, -1).copy()
    _run_switchings(stream_key(rng), -edge_count * math.log(rho) / (2 * (1 - density)), neighbors)
    neighbors.sort()
    is_lower = neighbors < np.arange(n)[:, None]
    result = Graph.from_lower(is_lower.sum(axis=1, dtype=np.int32), neighbors[is_lower], graph.p)
    return result.to_dense() if graph.is_dense else result


@inline
def _find_neighbor(neighbors: Array, v: int, u: int) -> int:
    """Return the index of `u` in the row of `v`, or -1."""
    for index in range(neighbors.shape[1]):
        if neighbors[v, index] == u:
            return index
    return -1


@kernel
def _run_switchings(key: np.uint64, mean_count: float, neighbors: Array) -> None:
    """Attempt a Poisson(`mean_count`) number of switchings on the unsorted rows `neighbors`."""
    n, d = neighbors.shape
    counter, time = 0, random_exponential(key, 0)
    while time < mean_count:
        a, i = divmod(random_below(key, counter + 1, n * d), d)
        x, j = divmod(random_below(key, counter + 2, n * d), d)
        b, y = neighbors[a, i], neighbors[x, j]
        is_loop = a == x or b == y
        if (
            not is_loop
            and max(_find_neighbor(neighbors, a, x), _find_neighbor(neighbors, b, y)) < 0
        ):
            neighbors[b, _find_neighbor(neighbors, b, a)] = y
            neighbors[y, _find_neighbor(neighbors, y, x)] = b
            neighbors[a, i], neighbors[x, j] = x, a
        counter += 3
        time += random_exponential(key, counter)
