"""Iterated local search by ejection chains, for weighted and unweighted graphs.

A chain inserts one vertex and removes its chosen neighbours. It continues with the best vertex near
those that it removed, and never reverses one of its own moves. A chain that loses weight is undone.
Since each region of the graph keeps its own best state, this beats annealing on large graphs with
local structure. Ejection chains are from Glover (Discrete Appl. Math. 65, 1996).
"""

from typing import NamedTuple

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import Array, borrowing, lean, random_exponential, random_unit
from lowdeg_plugins.algorithms.solvers.engine import IncrementalEngine

# These are in units of the initial set's mean weight.
_START_TEMPERATURE = 0.6  # a first move that loses x is made with probability exp(-x / this)
_NOISE = 0.5  # added at random to the gains of the candidates
_MAX_MOVE_LOSS, _MAX_CHAIN_LOSS = 1, 2

_MAX_MOVES, _MAX_NON_IMPROVING_MOVES = 100, 20  # in a chain
_WORK_PER_STEP = 20
_WEIGHT, _CHAIN, _DRAW_COUNT, _WORK, _CANDIDATE_COUNT = range(5)
_NO_VERTEX = -1


class _State(NamedTuple):
    indptr: Array
    indices: Array
    weights: Array
    gains: Array  # each vertex's weight, less that of its chosen neighbours
    chosen: Array  # mask
    marks: Array  # 2 c while a vertex is a candidate of chain c, and 2 c + 1 once it is excluded
    candidates: Array
    flipped: Array  # the vertices that the chain has inserted or removed
    counters: Array


class EjectionChains(IncrementalEngine):
    """A search from the non-empty independent set `vertices`. `size` is the set's weight."""

    name = "ejection chains"

    def __init__(
        self, graph: Graph, vertices: Array, key: np.uint64, weights: Array | None = None
    ) -> None:
        self.graph, self._key = graph, key
        weights = np.ones(graph.n, np.int64) if weights is None else weights
        self._mean_weight = float(weights[vertices].mean())
        candidates, flipped = np.empty((2, graph.n), np.int32)
        chosen, marks = np.zeros(graph.n, bool), np.zeros(graph.n, np.int64)
        counters = np.zeros(5, np.int64)
        self._state = _State(
            *graph.csr, weights, weights.copy(), chosen, marks, candidates, flipped, counters
        )
        self.replace_set(np.isin(np.arange(graph.n), vertices))

    @property
    def size(self) -> int:
        return int(self._state.counters[_WEIGHT])

    def get_mask(self) -> Array:
        return self._state.chosen

    def get_vertices(self) -> Array:
        return np.flatnonzero(self._state.chosen)

    def replace_set(self, mask: Array) -> None:
        """Continue from the independent set `mask`."""
        _flip_vertices(self._state, np.flatnonzero(mask != self._state.chosen).astype(np.int32))

    def advance(self, steps: int, target_size: int) -> int:
        work = _run_chains(self._state, self._key, self._mean_weight, _WORK_PER_STEP * steps)
        return work // _WORK_PER_STEP


@lean
def _run_chains(state: _State, key: np.uint64, mean_weight: float, work: int) -> int:
    """Offer a chain to each vertex in cyclic order, for about `work`. Return the work done."""
    counters, n = state.counters, len(state.gains)
    counters[_WORK], v = 0, counters[_CHAIN] % n
    while counters[_WORK] < work:
        v = v + 1 if v + 1 < n else 0
        counters[_CHAIN] += 1
        counters[_WORK] += 4
        if not state.chosen[v]:
            allowance = _START_TEMPERATURE * random_exponential(key, -counters[_CHAIN])
            if state.gains[v] + allowance * mean_weight >= 0:
                _run_chain(state, key, mean_weight, v)
    return int(counters[_WORK])


@borrowing
def _run_chain(state: _State, key: np.uint64, mean_weight: float, v: int) -> None:
    counters, gains = state.counters, state.gains
    initial_weight, flip_count, non_improving_count = counters[_WEIGHT], 0, 0
    counters[_CANDIDATE_COUNT] = 0
    for _ in range(_MAX_MOVES):
        flip_count = _insert_vertex(state, v, flip_count, -_MAX_MOVE_LOSS * mean_weight)
        v = _select_candidate(state, key, _NOISE * mean_weight)
        if v == _NO_VERTEX:
            break
        if gains[v] <= 0:
            change, non_improving_count = (
                counters[_WEIGHT] - initial_weight,
                non_improving_count + 1,
            )
            if (
                change > 0
                or non_improving_count > _MAX_NON_IMPROVING_MOVES
                or change + gains[v] < -_MAX_CHAIN_LOSS * mean_weight
            ):
                break
    if counters[_WEIGHT] < initial_weight:
        _flip_vertices(state, state.flipped[:flip_count])


@borrowing
def _insert_vertex(state: _State, v: int, flip_count: int, min_gain: float) -> int:
    """Insert `v`, and make the vertices that gain candidates. Return the new `flip_count`."""
    indptr, indices, weights, gains, chosen, marks, candidates, flipped, counters = state
    candidate_mark, count, first_removed = (
        2 * counters[_CHAIN],
        counters[_CANDIDATE_COUNT],
        flip_count,
    )
    for slot in range(np.uint64(indptr[v]), np.uint64(indptr[v + 1])):
        u = np.uint64(indices[slot])
        gains[u] -= weights[v]
        marks[u] = candidate_mark + 1
        flipped[np.uint64(flip_count)] = u
        flip_count += chosen[u]
    counters[_WEIGHT] += gains[v]
    chosen[v], marks[v], flipped[flip_count] = True, candidate_mark + 1, v
    for removed in flipped[first_removed:flip_count]:
        chosen[removed], weight = False, weights[removed]
        for slot in range(np.uint64(indptr[removed]), np.uint64(indptr[removed + 1])):
            u = np.uint64(indices[slot])
            gains[u] += weight
            if gains[u] > min_gain and marks[u] < candidate_mark:
                marks[u], candidates[count], count = candidate_mark, u, count + 1
        counters[_WORK] += indptr[removed + 1] - indptr[removed] + 8
    counters[_WORK] += indptr[v + 1] - indptr[v] + 8
    counters[_CANDIDATE_COUNT] = count
    return flip_count + 1


@borrowing
def _select_candidate(state: _State, key: np.uint64, noise: float) -> int:
    """Drop the excluded candidates, and return the best of the others, or _NO_VERTEX."""
    counters, candidates = state.counters, state.candidates
    best, best_score, count = _NO_VERTEX, -np.inf, 0
    for index in range(counters[_CANDIDATE_COUNT]):
        v = candidates[index]
        if state.marks[v] == 2 * counters[_CHAIN]:
            candidates[count], count, gain = v, count + 1, state.gains[v]
            score = gain + noise * (
                1.0 if gain > 0 else random_unit(key, counters[_DRAW_COUNT] + index)
            )
            if score > best_score:
                best, best_score = v, score
    counters[_DRAW_COUNT] += counters[_CANDIDATE_COUNT]
    counters[_WORK] += 2 * counters[_CANDIDATE_COUNT]
    counters[_CANDIDATE_COUNT] = count
    return best


@lean
def _flip_vertices(state: _State, vertices: Array) -> None:
    """Remove each of `vertices` that is chosen, and insert each other one."""
    for v in vertices:
        change = -state.weights[v] if state.chosen[v] else state.weights[v]
        state.chosen[v] = not state.chosen[v]
        for slot in range(np.uint64(state.indptr[v]), np.uint64(state.indptr[v + 1])):
            state.gains[np.uint64(state.indices[slot])] -= change
        state.counters[_WEIGHT] += change
        state.counters[_WORK] += state.indptr[v + 1] - state.indptr[v] + 8
