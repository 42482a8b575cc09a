"""Two rules for a vertex v of low degree: domination and the struction.

A neighbour u is *dominated*, and is deleted, if v weighs at least as much as u and those of its own
neighbours that are not adjacent to u.

The *extended struction* (Gellner, Lamm, Schulz, Strash and Zaválnij, ALENEX 2021) replaces N[v] by
a clique with one vertex for each independent subset of N(v) that is heavier than v. That vertex
has the subset's neighbours, and its weight less that of v. The optimum decreases by the weight of
v. Leaves, simplicial vertices, folds of degree 2, funnels and weight transfer are special cases.
"""

from typing import Any, NamedTuple

import numpy as np

from lowdeg_bench.kernels import Array, borrowing, lean, popcount, trailing_zeros
from lowdeg_plugins.algorithms.solvers.reductions.lifting import append_to_log
from lowdeg_plugins.algorithms.solvers.reductions.mutable_graph import (
    DEGREE,
    MARK,
    REMOVED_COUNT,
    STRUCTION_COUNT,
    WORK,
    MutableGraph,
    add_edge,
    count_row_space,
    enqueue_vertex,
    get_row,
    remove_vertex,
    reserve_space,
)

MAX_DEGREE = 62

_SUBSETS_PER_NEIGHBOR = 6  # a neighbourhood with more independent subsets is not examined
_MAX_BOUNDARY_WORDS = 32
_MEMBERS, _EXTENSIONS, _PARENT = range(3)
_SUBSET, _REUSED_MEMBER, _HOST = range(3)
_INSIDE = -1


class Neighborhood(NamedTuple):
    """Scratch arrays for N(v), whose subsets are int64 masks over the indices in `vertices`.

    Subset 0 is empty, and subset i + 1 has only neighbour i. The *boundary* is N(N(v)) less N[v].
    """

    vertices: Array
    masks: Array  # for each neighbour, the neighbours that are adjacent to it
    subsets: Array  # one row for each independent subset
    subset_weights: Array  # less the weight of v
    survivors: Array  # one row for each subset that becomes a vertex
    boundary: Array
    boundary_bits: Array  # for each subset, its neighbours as a bitset over `boundary`

    @classmethod
    def allocate(cls, weight_dtype: Any) -> "Neighborhood":
        vertices, masks = np.empty((2, MAX_DEGREE), np.int64)
        row_count = _SUBSETS_PER_NEIGHBOR * MAX_DEGREE + 1
        subsets, survivors = np.empty((2, row_count, 3), np.int64)
        subset_weights = np.empty(row_count, weight_dtype)
        boundary = np.empty(64 * _MAX_BOUNDARY_WORDS, np.int64)
        boundary_bits = np.empty((row_count, _MAX_BOUNDARY_WORDS), np.uint64)
        return cls(vertices, masks, subsets, subset_weights, survivors, boundary, boundary_bits)


@lean
def load_neighborhood(graph: MutableGraph, local: Neighborhood, v: int) -> None:
    """Fill `local.vertices` and `local.masks`. The first neighbour has the maximum degree."""
    table, pool, vertices, masks = graph.table, graph.pool, local.vertices, local.masks
    degree = 0
    for slot in get_row(graph, v):
        vertices[degree] = pool[slot]
        if table[pool[slot], DEGREE] > table[vertices[0], DEGREE]:
            vertices[0], vertices[degree] = vertices[degree], vertices[0]
        degree += 1
    for i in range(degree):
        table[vertices[i], MARK] = i + 1
    masks[0] = 0  # by symmetry, the longest row need not be read
    for i in range(1, degree):
        mask = 0
        for slot in get_row(graph, vertices[i]):
            mask |= 1 << int(table[np.uint64(pool[slot]), MARK])
        masks[i] = mask >> 1
        masks[0] |= (masks[i] & 1) << i
        graph.counters[WORK] += table[vertices[i], DEGREE] + 4
    for i in range(degree):
        table[vertices[i], MARK] = 0


@lean
def delete_dominated(graph: MutableGraph, local: Neighborhood, v: int) -> bool:
    """Delete the dominated neighbours of `v`, as loaded in `local`. Return whether any were."""
    degree = int(graph.table[v, DEGREE])
    remaining = (1 << degree) - 1
    for i in range(degree):
        replaced, slack = remaining & ~local.masks[i], graph.weights[v]
        while replaced and slack >= 0:
            slack -= graph.weights[local.vertices[trailing_zeros(np.uint64(replaced))]]
            replaced &= replaced - 1
        if slack >= 0:
            remaining ^= 1 << i
            remove_vertex(graph, local.vertices[i])
    return bool(graph.table[v, DEGREE] < degree)


@lean
def try_struction(graph: MutableGraph, local: Neighborhood, v: int, max_weight: int) -> bool:
    """Apply the struction to `v`, as loaded in `local`, and return whether it was applied.

    It must decrease the number of vertices, and merge none to over `max_weight`. If that is 1, it
    must not increase the number of edges either, since unweighted engines exploit sparsity.
    """
    degree = int(graph.table[v, DEGREE])
    subset_count = _list_subsets(graph, local, v, max_weight)
    if not subset_count:
        return False
    word_count = pool_space = 0
    if subset_count > degree + 1:  # otherwise N(v) is a clique, and no edge is added
        word_count, pool_space = _load_boundary(graph, local, v, subset_count)
        if word_count > _MAX_BOUNDARY_WORDS:
            return False
    count = _select_subsets(graph, local, subset_count, word_count, degree)
    if count > degree:
        return False
    if (
        max_weight == 1
        and word_count
        and _count_added_edges(graph, local, v, count, word_count) > 0
    ):
        return False
    pool_space += count * count_row_space(64 * word_count + count) if word_count else 0
    if not reserve_space(graph, v, pool_space, count * (degree + 2) + 2):
        return False
    _replace_neighborhood(graph, local, v, count, word_count)
    return True


@borrowing
def _list_subsets(graph: MutableGraph, local: Neighborhood, v: int, max_weight: int) -> int:
    """List the independent subsets of N(v) by size. Return their number, or 0 past a limit."""
    subsets, subset_weights, degree = (
        local.subsets,
        local.subset_weights,
        int(graph.table[v, DEGREE]),
    )
    subsets[0, _MEMBERS], subsets[0, _EXTENSIONS] = 0, (1 << degree) - 1
    subset_weights[0], parent, count = -graph.weights[v], 0, 1
    while parent < count:
        extensions = subsets[parent, _EXTENSIONS]
        while extensions:
            i = trailing_zeros(np.uint64(extensions))
            extensions &= extensions - 1
            if count > _SUBSETS_PER_NEIGHBOR * degree:
                graph.counters[WORK] += count
                return 0
            subset_weights[count] = subset_weights[parent] + graph.weights[local.vertices[i]]
            if parent and subset_weights[count] > max_weight:
                return 0
            subsets[count, _MEMBERS] = subsets[parent, _MEMBERS] | 1 << i
            subsets[count, _EXTENSIONS] = extensions & ~local.masks[i]
            subsets[count, _PARENT], count = parent, count + 1
        parent += 1
    return count


@borrowing
def _load_boundary(
    graph: MutableGraph, local: Neighborhood, v: int, subset_count: int
) -> tuple[int, int]:
    """Fill `local.boundary` and `local.boundary_bits`, unless they are too small.

    Return the number of words in a bitset, and the pool space that the boundary's rows may need.
    """
    table, pool, bits, degree = graph.table, graph.pool, local.boundary_bits, graph.table[v, DEGREE]
    entry_count = 0
    for i in range(degree):
        entry_count += table[local.vertices[i], DEGREE]
    word_count = entry_count // 64 + 1
    if table[local.vertices[0], DEGREE] > len(local.boundary):
        return word_count, 0
    table[v, MARK] = _INSIDE
    for i in range(degree):
        table[local.vertices[i], MARK] = _INSIDE
    size = pool_space = 0
    for i in range(degree):
        for word in range(min(word_count, _MAX_BOUNDARY_WORDS)):
            bits[i + 1, word] = 0
        for slot in get_row(graph, local.vertices[i]):
            u = np.uint64(pool[slot])
            if not table[u, MARK] and size < len(local.boundary):
                local.boundary[size], size = u, size + 1
                table[u, MARK] = size
                pool_space += count_row_space(table[u, DEGREE] + degree)
            index = table[u, MARK] - 1
            if index >= 0:
                bits[i + 1, index >> 6] |= np.uint64(1) << np.uint64(index & 63)
    table[v, MARK] = 0
    for i in range(degree):
        table[local.vertices[i], MARK] = 0
    for i in range(size):
        table[local.boundary[i], MARK] = 0
    word_count = size // 64 + 1
    if word_count <= _MAX_BOUNDARY_WORDS:
        for subset in range(degree + 1, subset_count):
            parent = local.subsets[subset, _PARENT]
            last = local.subsets[subset, _MEMBERS] ^ local.subsets[parent, _MEMBERS]
            singleton = trailing_zeros(np.uint64(last)) + 1
            for word in range(word_count):
                bits[subset, word] = bits[parent, word] | bits[singleton, word]
    graph.counters[WORK] += entry_count + subset_count
    return word_count, pool_space


@borrowing
def _select_subsets(
    graph: MutableGraph,
    local: Neighborhood,
    subset_count: int,
    word_count: int,
    max_count: int,
) -> int:
    """List the survivors: the subsets heavier than `v` that no other dominates. Return the count.

    A subset dominates another if it is at least as heavy and has no further neighbours.
    """
    survivors, weights, bits, count = local.survivors, local.subset_weights, local.boundary_bits, 0
    for subset in range(subset_count - 1, 0, -1):
        if weights[subset] <= 0:
            continue
        is_dominated, index = False, 0
        while word_count and index < count and not is_dominated:
            other, only_here, only_there = survivors[index, _SUBSET], np.uint64(0), np.uint64(0)
            for word in range(word_count):
                only_here |= bits[subset, word] & ~bits[other, word]
                only_there |= bits[other, word] & ~bits[subset, word]
            is_dominated = not only_there and weights[other] >= weights[subset]
            if not is_dominated and not only_here and weights[subset] >= weights[other]:
                count -= 1
                survivors[index, _SUBSET] = survivors[count, _SUBSET]
            else:
                index += 1
        graph.counters[WORK] += index + 1
        if not is_dominated:
            survivors[count, _SUBSET], count = subset, count + 1
            if count > 2 * max_count:
                break
    return count


@borrowing
def _count_added_edges(
    graph: MutableGraph, local: Neighborhood, v: int, count: int, word_count: int
) -> int:
    """Return the change in the number of edges if the `count` survivors replace N[v]."""
    doubled_change = count * (count - 1)
    for index in range(count):
        for word in range(word_count):
            doubled_change += 2 * popcount(
                local.boundary_bits[local.survivors[index, _SUBSET], word]
            )
    for i in range(graph.table[v, DEGREE]):
        doubled_change += (
            popcount(np.uint64(local.masks[i])) - 2 * graph.table[local.vertices[i], DEGREE]
        )
    return doubled_change // 2


@borrowing
def _replace_neighborhood(
    graph: MutableGraph, local: Neighborhood, v: int, count: int, word_count: int
) -> None:
    """Replace N[v] by the `count` survivors.

    A survivor reuses one of its members, with that member's edges, if no other has taken it.
    Otherwise it takes the index of a removed neighbour.
    """
    survivors, vertices, bits = local.survivors, local.vertices, local.boundary_bits
    degree = int(graph.table[v, DEGREE])
    unused = (1 << degree) - 1
    for index in range(count):
        candidates = local.subsets[survivors[index, _SUBSET], _MEMBERS] & unused
        survivors[index, _REUSED_MEMBER] = candidates & -candidates  # a mask of at most one bit
        unused ^= candidates & -candidates
    remove_vertex(graph, v)
    for i in range(degree):
        if unused >> i & 1:
            remove_vertex(graph, vertices[i])
    for index in range(count):
        subset, reused = survivors[index, _SUBSET], survivors[index, _REUSED_MEMBER]
        i = trailing_zeros(np.uint64(reused if reused else unused))
        unused &= ~(1 << i)
        host = survivors[index, _HOST] = vertices[i]
        graph.weights[host] = local.subset_weights[subset]
        graph.counters[REMOVED_COUNT] -= reused == 0
        enqueue_vertex(graph, host)
        for earlier in range(index):
            if not (reused and local.masks[i] & survivors[earlier, _REUSED_MEMBER]):
                add_edge(graph, host, survivors[earlier, _HOST])
        for word in range(word_count):
            missing = bits[subset, word] & ~bits[i + 1, word] if reused else bits[subset, word]
            while missing:
                add_edge(graph, host, local.boundary[64 * word + trailing_zeros(missing)])
                missing &= missing - np.uint64(1)
        members = local.subsets[subset, _MEMBERS]
        for member in range(degree):
            if members >> member & 1:
                append_to_log(graph, vertices[member])
        append_to_log(graph, popcount(np.uint64(members)))
        append_to_log(graph, host)
    append_to_log(graph, count)
    append_to_log(graph, v)
    graph.counters[STRUCTION_COUNT] += 1
