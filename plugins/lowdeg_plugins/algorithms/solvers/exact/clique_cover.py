"""A partition of the vertices into few cliques, whose number bounds every independent set."""

from itertools import cycle

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import (
    Adjacency,
    Array,
    clear_bit,
    count_within,
    empty_bitset,
    kernel,
    neighbors,
    neighbors_within,
    row_buffer,
    set_bit,
)
from lowdeg_plugins.algorithms.solvers.budget import Budget

_MAX_FAILED_ROUNDS = 40
_MAX_SORTED_SIZE = 64  # larger cliques count as equally large


def find_clique_cover(graph: Graph, *, largest_first: bool = False) -> Array:
    """Return each vertex's clique index in `graph`, in O(n d^2) time at mean degree d.

    A clique starts at a vertex of minimum degree, and grows by the candidate that keeps the most
    other candidates. That finds planted cliques however the vertices are numbered. With
    `largest_first`, which is several times slower, a clique is kept only if no vertex starts a
    larger one.
    """
    sizes = np.minimum(graph.degrees + 1, _MAX_SORTED_SIZE if largest_first else 1)
    return _build_cover(graph.adjacency, np.argsort(graph.degrees, kind="stable"), sizes)


def improve_cover(
    graph: Graph, cover: Array, rng: np.random.Generator, budget: Budget, target_count: int
) -> Array:
    """Return a cover with no more cliques than `cover`, by iterated greedy (Culberson, 1992).

    Each round sorts, reverses or shuffles the cliques, and puts each vertex in the first new clique
    that it fits. The rounds end with `budget`, at `target_count` cliques, or once many in a row
    remove no clique.
    """
    count, failure_count = count_cliques(cover), 0
    size_signs = cycle([-1, 0, 1, None])
    while count > target_count and failure_count < _MAX_FAILED_ROUNDS and not budget.is_exhausted:
        if (sign := next(size_signs)) is None:
            keys = rng.permutation(count)
        else:
            keys = sign * count * np.bincount(cover) - np.arange(count)
        cover = _refit_vertices(graph.adjacency, np.argsort(keys[cover], kind="stable"))
        budget.record_steps(100 + graph.n + graph.num_edges // 4)
        failure_count = failure_count + 1 if count_cliques(cover) == count else 0
        count = count_cliques(cover)
    return cover


def count_cliques(cover: Array) -> int:
    return int(cover.max(initial=-1)) + 1


def count_cover_steps(graph: Graph) -> float:
    """Return the estimated steps for `find_clique_cover(graph)`: half the rows that it reads."""
    return (graph.n + graph.num_edges) / 2


@kernel
def _build_cover(adjacency: Adjacency, order: Array, sizes: Array) -> Array:
    """Cover the graph in passes over `order`, each of which keeps the cliques of one size or more.

    `sizes` estimates the clique that each vertex starts, and is lowered as that is computed.
    """
    n = len(order)
    cliques, clique_count = np.empty(n, np.int32), 0
    uncovered, candidates = empty_bitset(n), empty_bitset(n)
    for v in range(n):
        set_bit(uncovered, v)
    candidate_list, buffer = row_buffer(adjacency), row_buffer(adjacency)
    overlaps = np.empty(n, np.int32)  # a candidate's neighbours among the candidates
    clique, min_size = np.empty(n, np.int32), n + 1
    while min_size:
        next_size = 0
        for root in order:
            if sizes[root] >= min_size:
                count = neighbors_within(adjacency, root, uncovered, candidate_list)
                for u in candidate_list[:count]:
                    set_bit(candidates, u)
                for u in candidate_list[:count]:
                    overlaps[u] = count_within(adjacency, u, candidates)
                clique[0], sizes[root] = root, 1
                while count:
                    v = _select_candidate(adjacency, candidate_list[:count], overlaps)
                    clique[sizes[root]] = v
                    sizes[root] += 1
                    count = _filter_candidates(
                        adjacency, v, candidate_list[:count], candidates, overlaps, buffer
                    )
            if sizes[root] >= min_size:
                for v in clique[: sizes[root]]:
                    cliques[v], sizes[v] = clique_count, 0
                    clear_bit(uncovered, v)
                clique_count += 1
            next_size = max(next_size, sizes[root])
        min_size = next_size
    return cliques


@kernel
def _refit_vertices(adjacency: Adjacency, order: Array) -> Array:
    """Return the cover that puts each vertex of `order` in the first clique that it extends."""
    n, buffer, clique_count = len(order), row_buffer(adjacency), 0
    cliques, sizes, visits = (
        np.empty(n, np.int32),
        np.empty(n + 1, np.int32),
        np.empty(n + 1, np.int32),
    )
    for v in range(n):
        cliques[v], sizes[v], visits[v] = n, 0, 0
    sizes[n], visits[n] = -1, 0  # clique n holds the vertices that are not yet placed
    for v in order:
        row, first = neighbors(adjacency, v, buffer), clique_count
        for u in row:
            visits[cliques[u]] += 1
        for u in row:
            if visits[cliques[u]] == sizes[cliques[u]]:
                first = min(first, cliques[u])
            visits[cliques[u]] = 0
        cliques[v], clique_count = first, max(clique_count, first + 1)
        sizes[first] += 1
    return cliques


@kernel
def _select_candidate(adjacency: Adjacency, candidate_list: Array, overlaps: Array) -> int:
    """Return the candidate with the highest entry in `overlaps`.

    Ties go to the minimum degree, since such a vertex fits the fewest other cliques.
    """
    indptr, best = adjacency.indptr, candidate_list[0]
    for v in candidate_list:
        fewer_neighbors = indptr[v + 1] - indptr[v] < indptr[best + 1] - indptr[best]
        if overlaps[v] > overlaps[best] or (overlaps[v] == overlaps[best] and fewer_neighbors):
            best = v
    return int(best)


@kernel
def _filter_candidates(
    adjacency: Adjacency,
    v: int,
    candidate_list: Array,
    candidates: Array,
    overlaps: Array,
    buffer: Array,
) -> int:
    """Move the neighbours of `v` to the front of `candidate_list`, and return their number."""
    neighbor_count = neighbors_within(adjacency, v, candidates, buffer)
    kept_count = 0
    for i in range(len(candidate_list)):  # both lists are sorted
        u = candidate_list[i]
        if kept_count < neighbor_count and buffer[kept_count] == u:
            candidate_list[i], candidate_list[kept_count] = candidate_list[kept_count], u
            kept_count += 1
        else:
            clear_bit(candidates, u)
    if 2 * kept_count < len(candidate_list):
        for u in candidate_list[:kept_count]:
            overlaps[u] = count_within(adjacency, u, candidates)
    else:
        for dropped in candidate_list[kept_count:]:
            for u in buffer[: neighbors_within(adjacency, dropped, candidates, buffer)]:
                overlaps[u] -= 1
    return kept_count
