"""Two rules for a vertex of any degree: unconfined vertices and twins.

Some maximum-weight set misses an *unconfined* vertex (Xiao and Nagamochi, Theor. Comput. Sci. 469,
2013; with weights, Xiao, Huang, Zhou and Ding, WWW 2021). *Twins* have the same neighbours, so a
maximal set has both or neither, and they merge into one vertex with the sum of their weights.
"""

import numpy as np

from lowdeg_bench.kernels import Array, lean
from lowdeg_plugins.algorithms.solvers.reductions.lifting import append_to_log
from lowdeg_plugins.algorithms.solvers.reductions.mutable_graph import (
    DEGREE,
    MARK,
    NO_VERTEX,
    START,
    WORK,
    MutableGraph,
    enqueue_vertex,
    get_row,
    remove_vertex,
    reserve_space,
)

_MAX_CONFINING_SET = 16


@lean
def is_unconfined(graph: MutableGraph, v: int, touched: Array, slacks: Array) -> bool:
    """Return whether `v` is unconfined. `touched` and `slacks` are scratch arrays.

    Assume that every maximum set contains `v`, and grow the set S that each must then contain. The
    slack of a neighbour u of S is its weight, less that of its neighbours in S. A maximum set must
    have more than that slack among the neighbours of u outside N[S], or else u could be swapped in.
    If that is impossible, the assumption is false. If it requires one vertex, S gains that vertex.
    """
    table, pool, weights = graph.table, graph.pool, graph.weights
    added, count, read_count, unconfined = v, 0, 0, False
    for _ in range(_MAX_CONFINING_SET):
        touched[count], slacks[count], count = added, -1, count + 1
        table[added, MARK] = count
        for slot in get_row(graph, added):
            u = np.uint64(pool[slot])
            if not table[u, MARK]:
                touched[count], slacks[count], count = u, weights[u], count + 1
                table[u, MARK] = count
            slacks[table[u, MARK] - 1] -= weights[added]
        read_count += table[added, DEGREE] + count
        added = NO_VERTEX
        for i in range(count):
            slack = slacks[i]
            if slack < 0:
                continue
            heaviest, max_weight, other_weight = NO_VERTEX, 0, 0
            for slot in get_row(graph, touched[i]):
                read_count += 1
                x = pool[slot]
                if not table[np.uint64(x), MARK]:
                    weight = weights[np.uint64(x)]
                    other_weight += min(weight, max_weight)
                    if other_weight > slack:
                        break
                    if weight > max_weight:
                        heaviest, max_weight = x, weight
            if other_weight + max_weight <= slack:
                unconfined = True
                break
            if other_weight <= slack:
                added = heaviest
        if unconfined or added == NO_VERTEX:
            break
    for i in range(count):
        table[touched[i], MARK] = 0
    graph.counters[WORK] += read_count
    return unconfined


@lean
def merge_twin(graph: MutableGraph, v: int) -> None:
    """Merge a twin into `v`, if it has one. `v` must have a neighbour."""
    table, pool, weights = graph.table, graph.pool, graph.weights
    pivot, twin = pool[table[v, START]], NO_VERTEX
    for slot in get_row(graph, v):
        u = pool[slot]
        table[u, MARK] = 1
        pivot = u if table[u, DEGREE] < table[pivot, DEGREE] else pivot
    for slot in get_row(graph, pivot):
        u = pool[slot]
        if table[u, DEGREE] == table[v, DEGREE] and u != v:
            twin = u
            for twin_slot in get_row(graph, u):
                if not table[pool[twin_slot], MARK]:
                    twin = NO_VERTEX
                    break
            if twin != NO_VERTEX:
                break
    for slot in get_row(graph, v):
        table[pool[slot], MARK] = 0
    graph.counters[WORK] += table[v, DEGREE] + table[pivot, DEGREE]
    if twin != NO_VERTEX and reserve_space(graph, v, 0, 6):
        for value in (v, np.int64(twin), 2, v, 1, NO_VERTEX):
            append_to_log(graph, value)
        weights[v] += weights[twin]
        remove_vertex(graph, twin)
        enqueue_vertex(graph, v)
