"""The immutable graph that every plugin sees."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import index
from typing import Any

import numpy as np

from lowdeg_bench.errors import InvalidSet
from lowdeg_bench.graphs import building, editing, vertex_sets
from lowdeg_bench.graphs.frozen import freeze
from lowdeg_bench.graphs.weights import IGNORED_WEIGHTS_NOTE, convert_weights
from lowdeg_bench.kernels import Adjacency, Array, members

_NO_INDICES = freeze(np.empty(0, np.int32))
_NO_BITS = freeze(np.empty((0, 0), np.uint64))


@dataclass(frozen=True, eq=False)
class Graph:
    """A simple undirected graph on the vertices 0 ... n - 1. Build one with a `from_` method.

    It cannot be changed, so every algorithm in a trial can be given the same one. A sparse graph is
    stored as lists of neighbours and a dense one as packed bits, and every method works on both.

    Parameters
    ----------
    adjacency
        The arrays, as kernels take them.
    p
        The model's edge probability, which the paper lets algorithms know, or the observed density
        where there is no model.
    names
        The vertices' names in the file or networkx graph that this came from.
    notes
        What was changed in reading it.
    weights
        A read-only int64 or float64 weight for each vertex, or None. Set it with `with_weights`.

    Examples
    --------
    >>> Graph.from_edges(3, [(0, 1), (1, 2)]).is_independent({0, 2})
    True
    """

    adjacency: Adjacency = field(repr=False)
    p: float
    names: Sequence[Any] | Array | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()
    weights: Array | None = field(default=None, repr=False, kw_only=True)

    MAX_VERTICES = 2**31 - 1
    DENSE_FROM = 1 / 32  # the density past which packed bits use less memory than CSR

    @classmethod
    def from_edges(
        cls, n: int, edges: Iterable[Any], p: float | None = None, *, weights: Any = None
    ) -> "Graph":
        """Build a graph from pairs of vertex numbers, and optionally a weight for each vertex.

        Repeated edges count once; loops are dropped and noted.
        """
        n = index(n)
        if not 0 <= n <= cls.MAX_VERTICES:
            raise ValueError(f"n must be between 0 and {cls.MAX_VERTICES}, not {n}")
        pairs = _validate_pairs(n, edges)
        keys = building.encode_pairs(pairs)
        keys.sort()
        graph = cls.from_lower(*building.split_keys(n, keys), p)
        if loop_count := len(pairs) - len(keys):
            note = "dropped 1 loop" if loop_count == 1 else f"dropped {loop_count} loops"
            graph = replace(graph, notes=(note,))
        if weights is not None:
            graph = graph.with_weights(weights)
        return graph.to_dense() if _compute_density(n, graph.num_edges) >= cls.DENSE_FROM else graph

    @classmethod
    def from_networkx(cls, g: Any) -> "Graph":
        """Convert `g`. Vertex i is its i-th node, or node i if the nodes are 0 ... n - 1.

        If any node has the attribute `weight`, the graph is weighted and the others weigh 1.
        """
        names = list(range(len(g))) if set(g) == set(range(len(g))) else list(g)
        vertex_by_name = {name: v for v, name in enumerate(names)}
        graph = cls.from_edges(
            len(names), [(vertex_by_name[u], vertex_by_name[v]) for u, v in g.edges()]
        )
        weights = [g.nodes[name].get("weight") for name in names]
        if any(weight is not None for weight in weights):
            graph = graph.with_weights([1 if weight is None else weight for weight in weights])
        return replace(graph, names=tuple(names))

    @classmethod
    def from_lower(
        cls, counts: Array, lower: Array, p: float | None = None, *, room: Array | None = None
    ) -> "Graph":
        """Build a sparse graph from `lower`, which lists each v's `counts[v]` neighbours below v.

        The graph takes ownership of `room`, if given: an int32 array of at least `2 * len(lower)`
        entries. `lower` may be a slice of it that starts at `len(lower)` or later, to save memory.
        """
        entry_count = 2 * len(lower)
        indices = np.empty(entry_count, np.int32) if room is None else room[:entry_count]
        if indices.dtype != np.int32 or indices.shape != (entry_count,):
            raise ValueError(
                f"room must be an int32 array of at least {entry_count} entries, "
                f"not {indices.dtype} of shape {indices.shape}"
            )
        if np.shares_memory(indices[: len(lower)], lower):
            raise ValueError("lower must not start in the first half of room")
        indptr = np.empty(len(counts) + 1, np.int64)
        if not building.fill_symmetric_csr(counts, lower, indptr, indices):
            raise ValueError(
                "lower must list counts[v] neighbors for each vertex v, strictly increasing and "
                "less than v"
            )
        return cls._from_arrays(indptr, p, indices=indices)

    @classmethod
    def from_lower_bits(cls, bits: Array, p: float | None = None) -> "Graph":
        """Build a dense graph from the lower triangle of `bits`, taking ownership of the array."""
        if bits.dtype != np.uint64 or bits.shape != (len(bits), (len(bits) + 63) // 64):
            raise ValueError(
                "bits must be a uint64 array of shape (n, ceil(n / 64)), "
                f"not {bits.dtype} of shape {bits.shape}"
            )
        bits = np.ascontiguousarray(bits)
        return cls._from_arrays(building.fill_symmetric_bits(bits), p, bits=bits)

    @classmethod
    def _from_arrays(
        cls, indptr: Array, p: float | None, indices: Array = _NO_INDICES, bits: Array = _NO_BITS
    ) -> "Graph":
        if p is None:
            p = _compute_density(len(indptr) - 1, int(indptr[-1]) // 2)
        if not 0 <= p <= 1:
            raise ValueError(f"p must be between 0 and 1, not {p}")
        return cls(Adjacency(freeze(indptr), freeze(indices), freeze(bits)), float(p))

    @property
    def n(self) -> int:
        """The number of vertices."""
        return len(self.adjacency.indptr) - 1

    @property
    def num_edges(self) -> int:
        """The number of edges, each counted once."""
        return int(self.adjacency.indptr[-1]) // 2

    @property
    def is_dense(self) -> bool:
        """Whether the storage is packed bits."""
        return len(self.adjacency.bits) > 0

    @property
    def has_unequal_weights(self) -> bool:
        """Whether it has `weights`, and they are not all equal."""
        return self.weights is not None and bool((self.weights != self.weights[:1]).any())

    @cached_property
    def degrees(self) -> Array:
        """The number of neighbours of each vertex."""
        return freeze(self.adjacency.indptr[1:] - self.adjacency.indptr[:-1])

    @cached_property
    def csr(self) -> tuple[Array, Array]:
        """`indptr` (int64) and `indices` (int32, sorted in each row); converted if dense."""
        if not self.is_dense:
            return self.adjacency.indptr, self.adjacency.indices
        indices = np.empty(2 * self.num_edges, np.int32)
        building.fill_indices(self.adjacency, indices)
        return self.adjacency.indptr, freeze(indices)

    @cached_property
    def bits(self) -> Array:
        """Each vertex's neighbours as a bitset, shape (n, ceil(n / 64)); converted if sparse."""
        if self.is_dense:
            return self.adjacency.bits
        bits = np.zeros((self.n, (self.n + 63) // 64), np.uint64)
        building.fill_bits(self.adjacency, bits)
        return freeze(bits)

    def neighbors(self, v: int) -> Array:
        """Return the neighbours of `v`, sorted."""
        indptr, indices, bits = self.adjacency
        if not 0 <= v < len(indptr) - 1:
            raise IndexError(f"vertex {v} is out of range: the vertices are 0 to {self.n - 1}")
        if len(bits):
            return freeze(members(bits[v]).astype(np.int32))
        return indices[indptr[v] : indptr[v + 1]]

    def edges(self) -> Array:
        """Return each edge once as a row (u, v) with u < v, sorted."""
        edges = np.empty((self.num_edges, 2), np.int64)
        building.fill_edges(self.adjacency, edges)
        return edges

    def is_independent(self, vertices: Any) -> bool:
        """Return whether `vertices`, distinct vertex numbers or a mask, is an independent set."""
        try:
            mask = vertex_sets.convert_to_mask(vertices, self.n)
        except InvalidSet:
            return False
        return vertex_sets.drop_conflicts(self.adjacency, mask)[1] == 0

    def first_fit(self, order: Any) -> Array:
        """Scan `order`, select each vertex with no selected neighbour, and return them sorted."""
        return vertex_sets.run_first_fit(
            self.adjacency, freeze(np.ascontiguousarray(order, np.int32))
        )

    def toggled(self, pairs: Iterable[Any]) -> "Graph":
        """Return a copy in which each of `pairs` is removed if it is an edge, and added if not.

        A repeated pair counts once. A few pairs cost about as much as copying the arrays.

        Examples
        --------
        >>> Graph.from_edges(3, [(0, 1)]).toggled([(1, 0), (1, 2)]).edges().tolist()
        [[1, 2]]
        """
        pair_array = _validate_pairs(self.n, pairs)
        keys = building.encode_pairs(pair_array)
        if len(keys) < len(pair_array):
            raise ValueError("each of pairs must have two different vertices")
        entries = np.sort(editing.to_matrix_entries(keys), axis=None)
        distinct = entries[np.diff(entries, prepend=-1) > 0]
        return replace(self, adjacency=editing.toggle_entries(self.adjacency, distinct))

    def with_weights(self, weights: Any) -> "Graph":
        """Return this graph with a copy of `weights`, one for each vertex, or with none if None.

        Unequal weights add a note that says that sizes ignore them.

        Examples
        --------
        >>> Graph.from_edges(3, [(0, 1)]).with_weights([5, -1, 2**62]).weights.tolist()
        [5, -1, 4611686018427387904]
        """
        graph = replace(self, weights=None if weights is None else convert_weights(weights, self.n))
        notes = tuple(note for note in self.notes if note != IGNORED_WEIGHTS_NOTE)
        if graph.has_unequal_weights:
            notes += (IGNORED_WEIGHTS_NOTE,)
        return replace(graph, notes=notes)

    def get_arrays(self) -> tuple[Array, ...]:
        """Return the arrays that define the graph: those of `adjacency`, then any `weights`."""
        return self.adjacency if self.weights is None else (*self.adjacency, self.weights)

    def to_sparse(self) -> "Graph":
        """Return the same graph, stored as CSR."""
        return replace(self, adjacency=Adjacency(*self.csr, _NO_BITS))

    def to_dense(self) -> "Graph":
        """Return the same graph, stored as packed bits."""
        return replace(self, adjacency=Adjacency(self.adjacency.indptr, _NO_INDICES, self.bits))

    def to_complement(self) -> "Graph":
        """Return the complement, with the same names, notes and weights. It takes n^2 / 8 bytes.

        Examples
        --------
        >>> Graph.from_edges(3, [(0, 1), (1, 2)]).to_complement().edges().tolist()
        [[0, 2]]
        """
        graph = Graph.from_lower_bits(~self.bits)
        adjacency = (graph.to_sparse() if graph.p < self.DENSE_FROM else graph).adjacency
        is_p_observed = self.p == _compute_density(self.n, self.num_edges)
        p = graph.p if is_p_observed else 1 - self.p
        return Graph(adjacency, p, self.names, self.notes, weights=self.weights)

    def to_scipy(self) -> Any:
        """Return the adjacency matrix, as a new `scipy.sparse.csr_array` of floats."""
        from scipy.sparse import csr_array

        indptr, indices = self.csr
        index_dtype = np.int32 if len(indices) < 2**31 else np.int64
        parts = np.ones(len(indices)), indices.astype(index_dtype), indptr.astype(index_dtype)
        return csr_array(parts, shape=(self.n, self.n))

    def to_networkx(self) -> Any:
        """Return a new `networkx.Graph` on the nodes 0 ... n - 1, with any weights as `weight`."""
        import networkx

        g = networkx.empty_graph(self.n)
        g.add_edges_from(zip(*self.edges().T.tolist(), strict=True))
        if self.weights is not None:
            networkx.set_node_attributes(g, dict(enumerate(self.weights.tolist())), "weight")
        return g

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Unpickled and deep-copied arrays are writable.
        vars(self).update(state)
        if self.weights is not None:
            vars(self)["weights"] = freeze(self.weights)

    def __repr__(self) -> str:
        return f"Graph(n={self.n}, num_edges={self.num_edges}, p={self.p:g})"


def _compute_density(n: int, edge_count: int) -> float:
    return edge_count / (n * (n - 1) // 2) if edge_count else 0.0


def _validate_pairs(n: int, edges: Iterable[Any]) -> Array:
    pairs = np.asarray(edges if hasattr(edges, "__array__") else list(edges))
    if not pairs.size:
        return np.empty((0, 2), np.int64)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise ValueError(
            f"edges must be pairs of integers, not {pairs.dtype} of shape {pairs.shape}"
        )
    if pairs.min() < 0 or pairs.max() >= n:
        u, v = pairs[((pairs < 0) | (pairs >= n)).any(axis=1).argmax()]
        raise ValueError(f"edge ({u}, {v}) is out of range: the vertices are 0 to {n - 1}")
    return np.ascontiguousarray(pairs, None if pairs.dtype == np.int32 else np.int64)
