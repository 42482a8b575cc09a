"""A weighted graph that the reduction rules edit in place, with a queue of changed vertices."""

from typing import NamedTuple

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import Array, borrowing, lean

START, DEGREE, MARK, _CAPACITY, _QUEUED = range(5)
"""The columns of `MutableGraph.table`. A rule may use MARK, and must reset it to 0."""

POOL_END, LOG_END, WORK, STRUCTION_COUNT, REMOVED_COUNT, IS_FULL = range(6)
"""The public entries of `MutableGraph.counters`. WORK is about the number of entries read."""

NO_VERTEX = -1
LOW_DEGREE = 2

_HEAD, _TAIL, _STACK_SIZE = range(6, 9)
_IN_QUEUE, _IN_STACK = 1, 2
_SPARE_ENTRIES = 2**12


class MutableGraph(NamedTuple):
    """Unsorted adjacency rows in one `pool`. A vertex of weight 0 is absent, and has no edges.

    A vertex is queued when its row or weight changes. Those of low degree are dequeued first.
    """

    table: Array  # one row for each vertex
    pool: Array
    weights: Array
    pending: Array  # row 0 is a ring buffer, and row 1 the stack of low-degree vertices
    log: Array  # see `lifting`
    counters: Array

    @classmethod
    def from_graph(cls, graph: Graph, weights: Array) -> "MutableGraph":
        """Copy `graph` and its `weights`, with no vertex queued."""
        (indptr, indices), n = graph.csr, graph.n
        table, counters = np.zeros((n, 5), np.int32), np.zeros(9, np.int64)
        table[:, START] = indptr[:-1]
        table[:, DEGREE] = table[:, _CAPACITY] = graph.degrees
        pool = np.empty(2 * len(indices) + _SPARE_ENTRIES, np.int32)
        pool[: len(indices)], counters[POOL_END] = indices, len(indices)
        pending = np.empty((2, 1 << n.bit_length()), np.int32)
        log = np.empty(4 * n + _SPARE_ENTRIES, np.int32)
        return cls(table, pool, weights.copy(), pending, log, counters)

    def double_storage(self) -> "MutableGraph":
        """Return this graph with a pool and a log of twice the size, and IS_FULL cleared."""
        pool, log = (np.resize(array, 2 * len(array)) for array in (self.pool, self.log))
        self.counters[IS_FULL] = False
        return self._replace(pool=pool, log=log)

    def enqueue_all(self) -> None:
        """Queue every vertex that is present. The queue must be empty."""
        vertices = np.flatnonzero(self.weights)
        is_low = self.table[vertices, DEGREE] <= LOW_DEGREE
        self.table[vertices, _QUEUED] = np.where(is_low, _IN_STACK, _IN_QUEUE)
        # The last vertex goes first, since `remove_vertex` searches a sorted row from its end.
        queue, stack = vertices[~is_low][::-1], vertices[is_low]
        self.pending[0, : len(queue)], self.pending[1, : len(stack)] = queue, stack
        self.counters[[_HEAD, _TAIL, _STACK_SIZE]] = 0, len(queue), len(stack)


@borrowing
def get_row(graph: MutableGraph, v: int) -> range:
    """Return the indices in `graph.pool` of the neighbours of `v`."""
    start = np.uint64(graph.table[np.uint64(v), START])
    return range(start, start + np.uint64(graph.table[np.uint64(v), DEGREE]))


@borrowing
def enqueue_vertex(graph: MutableGraph, v: int) -> None:
    table, counters, index = graph.table, graph.counters, np.uint64(v)
    if table[index, DEGREE] <= LOW_DEGREE:
        if not table[index, _QUEUED] & _IN_STACK:
            table[index, _QUEUED] |= _IN_STACK
            graph.pending[1, np.uint64(counters[_STACK_SIZE])] = v
            counters[_STACK_SIZE] += 1
    elif not table[index, _QUEUED] & _IN_QUEUE:
        table[index, _QUEUED] |= _IN_QUEUE
        graph.pending[0, np.uint64(counters[_TAIL] & (graph.pending.shape[1] - 1))] = v
        counters[_TAIL] += 1


@borrowing
def dequeue_vertex(graph: MutableGraph, low_degree_only: bool) -> int:
    """Return the next queued vertex, which may be absent, or NO_VERTEX."""
    counters, v = graph.counters, NO_VERTEX
    if counters[_STACK_SIZE]:
        counters[_STACK_SIZE] -= 1
        v = graph.pending[1, counters[_STACK_SIZE]]
        graph.table[v, _QUEUED] &= ~_IN_STACK
    elif counters[_HEAD] < counters[_TAIL] and not low_degree_only:
        v = graph.pending[0, counters[_HEAD] & (graph.pending.shape[1] - 1)]
        counters[_HEAD] += 1
        graph.table[v, _QUEUED] &= ~_IN_QUEUE
    return v


@lean
def add_edge(graph: MutableGraph, u: int, v: int) -> None:
    """Join the non-adjacent vertices `u` and `v`. A full row moves to the end of the pool."""
    table, pool, counters = graph.table, graph.pool, graph.counters
    for _ in range(2):
        start, degree = table[u, START], table[u, DEGREE]
        if degree == table[u, _CAPACITY]:
            for i in range(degree):
                pool[counters[POOL_END] + i] = pool[start + i]
            table[u, START], table[u, _CAPACITY] = counters[POOL_END], 2 * degree + 4
            counters[POOL_END] += 2 * degree + 4
        pool[table[u, START] + degree] = v
        table[u, DEGREE] += 1
        enqueue_vertex(graph, u)
        u, v = v, u
    counters[WORK] += 8


@borrowing
def count_row_space(degree: int) -> int:
    """Return the most pool entries that a row can take while it grows to `degree`."""
    return 4 * degree + 8


@borrowing
def reserve_space(graph: MutableGraph, v: int, pool_space: int, log_space: int) -> bool:
    """Return whether a rule for `v` fits in the storage. If not, set IS_FULL and queue `v`."""
    counters = graph.counters
    if counters[POOL_END] + pool_space > len(graph.pool) or counters[LOG_END] + log_space > len(
        graph.log
    ):
        counters[IS_FULL] = True
        enqueue_vertex(graph, v)
    return not counters[IS_FULL]


@lean
def remove_vertex(graph: MutableGraph, v: int) -> None:
    """Remove `v` with its edges."""
    table, pool = graph.table, graph.pool
    for slot in get_row(graph, v):
        u = np.uint64(pool[slot])
        table[u, DEGREE] -= 1
        position = last = table[u, START] + table[u, DEGREE]
        while pool[np.uint64(position)] != v:
            position -= 1
        pool[np.uint64(position)] = pool[np.uint64(last)]
        graph.counters[WORK] += 8 + ((last - position) >> 2)
        enqueue_vertex(graph, np.int64(u))
    table[v, DEGREE] = graph.weights[v] = 0
    graph.counters[REMOVED_COUNT] += 1
