"""Connected components, as dense graphs in the vertex order that suits branch and bound."""

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import (
    Adjacency,
    Array,
    clear_bit,
    empty_bitset,
    has_bit,
    kernel,
    neighbors,
    neighbors_within,
    row_buffer,
    set_bit,
)
from lowdeg_plugins.algorithms.solvers.exact.bipartite import LEFT, NO_SIDE


class Components:
    """The components of a graph: vertex v is in `labels[v]`, and c has `sizes[c]` vertices.

    `sides` is a 2-colouring of the bipartite components, and NO_SIDE on the others. `non_bipartite`
    lists the labels of those others by increasing size.
    """

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._buffer, self._scratch = np.empty((2, graph.n + 1), np.int32)
        everything = np.ones(graph.n, bool)
        self.labels, self.sides, self._grouped = _find_components(graph.adjacency, everything)
        self.sizes = np.bincount(self.labels)
        self._ends = np.cumsum(self.sizes)
        non_bipartite = np.flatnonzero(self.sides[self._grouped[self._ends - 1]] == NO_SIDE)
        self.non_bipartite = non_bipartite[np.argsort(self.sizes[non_bipartite], kind="stable")]

    def get_vertices(self, c: int) -> Array:
        return self._grouped[self._ends[c] - self.sizes[c] : self._ends[c]].copy()

    def extract_sparse_component(self, c: int) -> tuple[Graph, Array]:
        """Return component `c` in time linear in its size, and its vertices' original indices."""
        vertices, (indptr, indices) = self.get_vertices(c), self._graph.csr
        self._scratch[vertices] = np.arange(len(vertices))
        degrees = self._graph.degrees[vertices]
        slots = np.repeat(indptr[vertices + 1] - np.cumsum(degrees), degrees)
        ends = np.repeat(vertices, degrees), indices[slots + np.arange(len(slots))]
        edges = self._scratch[np.column_stack(ends)[ends[0] < ends[1]]]
        return Graph.from_edges(len(vertices), edges), vertices

    def extract_component(self, c: int) -> tuple[Graph, Array]:
        """Return component `c` as a dense graph, and its vertices' indices in the whole graph."""
        vertices = self.get_vertices(c)
        bits = np.zeros((len(vertices), (len(vertices) + 63) // 64), np.uint64)
        _build_component(self._graph.adjacency, vertices, self._scratch, self._buffer, bits)
        return Graph.from_lower_bits(bits), vertices


def merge_sets(graph: Graph, mask: Array, other_mask: Array, weights: Array | None = None) -> Array:
    """Return an independent set that is at least as heavy as `mask` and as `other_mask`.

    In each component of their symmetric difference, it follows `mask` unless the other is heavier.
    """
    differs = mask != other_mask
    changed = np.flatnonzero(differs)
    labels = _find_components(graph.adjacency, differs)[0][changed]
    changes = np.where(other_mask[changed], 1, -1) * (1 if weights is None else weights[changed])
    gains = np.zeros(len(changed), changes.dtype)
    np.add.at(gains, labels, changes)
    differs[changed] = gains[labels] > 0
    merged: Array = mask ^ differs
    return merged


@kernel
def _find_components(adjacency: Adjacency, mask: Array) -> tuple[Array, Array, Array]:
    """Return the labels, sides and vertices grouped by component, of the subgraph on `mask`."""
    n = len(adjacency.indptr) - 1
    labels, sides, queue = np.empty(n, np.int32), np.empty(n, np.int8), np.empty(n, np.int32)
    unseen, buffer = empty_bitset(n), row_buffer(adjacency)
    for v in range(n):
        sides[v] = NO_SIDE
        if mask[v]:
            set_bit(unseen, v)
    head = tail = label = 0
    for root in range(n):
        if has_bit(unseen, root):
            clear_bit(unseen, root)
            first, sides[root] = tail, LEFT
            queue[tail], tail = root, tail + 1
            while head < tail:
                v, head = queue[head], head + 1
                labels[v] = label
                for i in range(neighbors_within(adjacency, v, unseen, buffer) if tail < n else 0):
                    clear_bit(unseen, buffer[i])
                    sides[buffer[i]] = 1 - sides[v]
                    queue[tail], tail = buffer[i], tail + 1
            if _has_same_side_edge(adjacency, queue[first:tail], sides, buffer):
                for i in range(first, tail):
                    sides[queue[i]] = NO_SIDE
            label += 1
    return labels, sides, queue


@kernel
def _has_same_side_edge(adjacency: Adjacency, vertices: Array, sides: Array, buffer: Array) -> bool:
    for v in vertices:
        for u in neighbors(adjacency, v, buffer):
            if sides[u] == sides[v]:
                return True
    return False


@kernel
def _build_component(
    adjacency: Adjacency, vertices: Array, scratch: Array, buffer: Array, bits: Array
) -> None:
    """Sort `vertices` so that each has maximum degree among those up to it, and fill `bits`."""
    for v in vertices:
        scratch[v] = adjacency.indptr[v + 1] - adjacency.indptr[v]
    for last in range(len(vertices) - 1, -1, -1):
        max_index = last
        for i in range(last):
            if scratch[vertices[i]] > scratch[vertices[max_index]]:
                max_index = i
        vertices[max_index], vertices[last] = vertices[last], vertices[max_index]
        for u in neighbors(adjacency, vertices[last], buffer):
            scratch[u] -= 1
    for i in range(len(vertices)):
        scratch[vertices[i]] = i
    for i in range(len(vertices)):
        row = bits[i]
        for u in neighbors(adjacency, vertices[i], buffer):
            set_bit(row, scratch[u])
