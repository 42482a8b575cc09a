"""Reduction of a graph within a budget, and the mapping of a set back to the original graph."""

from dataclasses import dataclass

import numpy as np

from lowdeg_bench import Graph, GraphModel
from lowdeg_bench.kernels import Array, lean
from lowdeg_plugins.algorithms.solvers.budget import Budget, read_clock
from lowdeg_plugins.algorithms.solvers.clustering import has_local_structure
from lowdeg_plugins.algorithms.solvers.reductions.lifting import lift_mask
from lowdeg_plugins.algorithms.solvers.reductions.mutable_graph import (
    DEGREE,
    IS_FULL,
    LOG_END,
    LOW_DEGREE,
    REMOVED_COUNT,
    START,
    WORK,
    MutableGraph,
)
from lowdeg_plugins.algorithms.solvers.reductions.rules import (
    Workspace,
    apply_rules,
    create_interpreted_copy,
)
from lowdeg_plugins.algorithms.weights import convert_to_integers

_MAX_EDGES_PER_VERTEX = 100  # above this no rule applies, and adjacency lists are too large
_MAX_POOL_SIZE = 2**30  # entries, which are indexed by int32
_SIZE_PER_SECOND = 8e6  # vertices and edges; a larger graph takes too long to copy and rebuild
_REBUILD_COST = 5  # the time to rebuild a graph and restore a set, over the time to copy the graph
_DEFAULT_FRACTION, _THOROUGH_FRACTION = 0.4, 0.7  # of the budget
_WORK_PER_STEP = 50
_INTERPRETED_WORK_COST = 16
_CHUNK_WORK, _INTERPRETED_CHUNK_WORK = 2**18, 2**10  # between deadline checks
_MIN_LOW_DEGREE_FRACTION = 0.02
_AMPLE_STEPS_PER_SIZE = 300  # with this budget, testing every vertex is negligible
_MIN_PASS_YIELD = 0.03  # a pass is repeated if it removes this many for each remaining vertex


@dataclass(frozen=True)
class Reduction:
    """A reduced `graph`, from whose maximum sets those of `original` can be restored.

    `weights` are None for an unweighted reduction.
    """

    original: Graph
    graph: Graph
    weights: Array | None = None
    original_ids: Array | None = None  # of each vertex of `graph`; None if no rule was applied
    log: Array | None = None

    def lift_set(self, vertices: Array) -> Array:
        """Map the independent set `vertices` of `graph` to a mask over `original`.

        The result is independent, and is as far below the optimum as `vertices`.
        """
        mask = np.zeros(self.original.n, bool)
        mask[vertices if self.original_ids is None else self.original_ids[vertices]] = True
        if self.log is not None:
            lift_mask(self.log, mask)
        return mask

    def restore_maximal_set(self, vertices: Array) -> Array:
        """Map the maximal set `vertices` of `graph` to a maximal set of `original`."""
        if self.original_ids is None:
            return vertices
        mask = self.lift_set(vertices)
        return self.original.first_fit(np.append(np.flatnonzero(mask), np.flatnonzero(~mask)))


def reduce_graph(
    graph: Graph,
    budget: Budget,
    weights: Array | None = None,
    *,
    is_thorough: bool = False,
) -> Reduction:
    """Reduce `graph` in a part of `budget`, whose deadline is moved earlier to allow for lifting.

    `weights` come from `convert_to_integers`. Unless `is_thorough`, an unweighted graph without
    local structure is reduced only if it has vertices of low degree, and in a short budget only at
    those.
    """
    fraction = _THOROUGH_FRACTION if is_thorough else _DEFAULT_FRACTION
    start, seconds, size = read_clock(), fraction * budget.seconds_left, graph.n + graph.num_edges
    unchanged = Reduction(graph, graph, weights)
    if graph.num_edges >= min(_MAX_EDGES_PER_VERTEX * graph.n, _MAX_POOL_SIZE // 8) or size > min(
        seconds * _SIZE_PER_SECOND, budget.steps_left
    ):
        return unchanged
    low_degree_only = False
    if not (is_thorough or weights is not None or has_local_structure(graph)):
        if np.mean(graph.degrees <= LOW_DEGREE) < _MIN_LOW_DEGREE_FRACTION:
            return unchanged
        low_degree_only = budget.steps_available < _AMPLE_STEPS_PER_SIZE * size
    mutable = _copy_graph(graph, weights)
    rebuild_seconds = _REBUILD_COST * (read_clock() - start)
    work_limit = _WORK_PER_STEP * fraction * budget.steps_left
    deadline = start + seconds - rebuild_seconds
    mutable = _run_passes(mutable, weights is not None, low_degree_only, work_limit, deadline)
    if not mutable.counters[REMOVED_COUNT]:
        return unchanged
    original_ids = np.flatnonzero(mutable.weights)
    edges = np.empty((mutable.table[:, DEGREE].sum() // 2, 2), np.int32)
    _list_edges(
        mutable.table, mutable.pool, np.cumsum(mutable.weights > 0, dtype=np.int32) - 1, edges
    )
    budget.deadline -= rebuild_seconds / 4
    return Reduction(
        graph,
        Graph.from_edges(len(original_ids), edges),
        None if weights is None else convert_to_integers(mutable.weights[original_ids])[0],
        original_ids,
        mutable.log[: mutable.counters[LOG_END]].copy(),
    )


def estimate_reduction_memory(model: GraphModel) -> float:
    """Return the bytes that `reduce_graph` needs, or 0 if `model` is too dense to be reduced."""
    variables = model.variables()
    n, d = variables.get("n", 0), variables.get("d", 0)
    if d >= 2 * _MAX_EDGES_PER_VERTEX:
        return 0
    return n * (
        90 + 20 * d if d < 10 else 90 + 4 * d
    )  # a denser graph is copied, but rarely rebuilt


def _copy_graph(graph: Graph, weights: Array | None) -> MutableGraph:
    """Return a mutable copy of `graph` without the edges of its vertices of weight 0."""
    if weights is None:
        return MutableGraph.from_graph(graph, np.ones(graph.n, np.int64))
    if not weights.all():
        edges = graph.edges()
        graph = Graph.from_edges(graph.n, edges[(weights > 0)[edges].all(axis=1)])
    mutable = MutableGraph.from_graph(graph, weights)
    mutable.counters[REMOVED_COUNT] = np.count_nonzero(weights == 0)
    return mutable


def _run_passes(
    graph: MutableGraph,
    is_weighted: bool,
    low_degree_only: bool,
    work_limit: float,
    deadline: float,
) -> MutableGraph:
    """Apply the rules until a pass over all vertices removes few, and return the graph.

    A second pass is needed since a change can make a vertex unconfined without touching its row.
    """
    n, counters, workspace = len(graph.weights), graph.counters, Workspace.allocate(graph.weights)
    # Each vertex may have `max_weight` in addition to its own, and no sum may overflow.
    apply_chunk, chunk_work, max_weight = apply_rules, _CHUNK_WORK, 2**61 // n if is_weighted else 1
    if graph.weights.dtype == object:
        apply_chunk, chunk_work = create_interpreted_copy(apply_rules), _INTERPRETED_CHUNK_WORK
        max_weight, work_limit = sum(graph.weights) + 1, work_limit / _INTERPRETED_WORK_COST
    graph.enqueue_all()
    previous_count = 0
    while counters[WORK] < work_limit and read_clock() < deadline:
        if counters[IS_FULL]:
            if 2 * len(graph.pool) > _MAX_POOL_SIZE:
                break
            graph = graph.double_storage()
        if apply_chunk(graph, workspace, max_weight, low_degree_only, chunk_work):
            removed_count = counters[REMOVED_COUNT] - previous_count
            previous_count = counters[REMOVED_COUNT]
            if low_degree_only or removed_count <= _MIN_PASS_YIELD * (n - previous_count):
                break
            graph.enqueue_all()
    return graph


@lean
def _list_edges(table: Array, pool: Array, new_ids: Array, edges: Array) -> None:
    """Fill `edges` with those of a `MutableGraph`, with each vertex v renamed to `new_ids[v]`."""
    count = 0
    for v in range(len(table)):
        for slot in range(table[v, START], table[v, START] + table[v, DEGREE]):
            if pool[slot] < v:
                edges[count, 0], edges[count, 1] = new_ids[v], new_ids[pool[slot]]
                count += 1
