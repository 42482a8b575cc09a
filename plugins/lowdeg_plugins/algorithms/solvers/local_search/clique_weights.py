"""Local search for a set with a vertex in every clique of a cover, with clique weights.

Vertices that have the same neighbours outside their own cliques form a twin *class*. They are never
adjacent unless they share a clique, and whatever blocks one blocks all, so they are added and
removed together. A clique is *satisfied* if a chosen class has a vertex in it. Classes with no edge
between them give an independent set with one vertex for each satisfied clique, and some such set is
maximum.

On a graph made from a formula, each clique is a clause and each class is a literal, so
this is local search with clause weights. A vertex with no twin is a class by itself.
"""

from typing import NamedTuple

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import (
    Array,
    borrowing,
    clear_bit,
    has_bit,
    kernel,
    lean,
    random_below,
    random_word,
    set_bit,
)
from lowdeg_plugins.algorithms.solvers.engine import IncrementalEngine

_STEPS_PER_MOVE = 4
_SAMPLE_SIZE = 64  # unsatisfied cliques that a move examines
_MAX_TENURE = 3  # moves for which a removed class cannot be added
# All weights are halved when their mean reaches a limit. Some formulas need a low one and others a
# high one, so it alternates after each phase. The low one is twice the squared mean clique size.
_HIGH_MEAN_WEIGHT, _PHASE_MOVES = 1000, 2**16
_MAX_AGE = 1 << 30  # greater ages count as equal
_UNSATISFIED, _BEST, _MOVES, _TOTAL_WEIGHT = range(4)
_NO_CLASS = -1


class _Lists(NamedTuple):
    """List i is `items[starts[i] : starts[i + 1]]`."""

    starts: Array
    items: Array


class _State(NamedTuple):
    conflicts: _Lists  # of each class: the classes that cannot be chosen with it
    cliques: _Lists  # of each class
    classes: _Lists  # of each clique
    weights: Array  # of each clique
    support: Array  # of each clique: how many chosen classes satisfy it
    support_sums: Array  # of each clique: the sum of their ids, which identifies a single one
    losses: Array  # of each class: the weight of the cliques that it alone satisfies
    scores: Array  # of each class: the weight it would satisfy, less its conflicts' losses
    moved_at: Array  # of each class
    unsatisfied: Array  # cliques, in no order
    positions: Array  # of each clique in `unsatisfied`
    chosen: Array  # bitset
    best: Array  # bitset
    counters: Array  # indexed by _UNSATISFIED ... _TOTAL_WEIGHT
    restart_interval: int  # moves between restarts, or 0 for none
    low_mean_weight: int


class CliqueWeights(IncrementalEngine):
    """Clique-weighting local search from the empty set. `cover` has each vertex's clique index.

    If `restarting`, it restarts after about one move per class. That suits graphs on which the
    first descent decides the result, such as those of Steiner triple systems.
    """

    name = "clique weights"

    def __init__(self, graph: Graph, cover: Array, key: np.uint64, *, restarting: bool) -> None:
        self.graph, self._cover, self._key = graph, cover, key
        indptr, indices = graph.csr
        signatures = _hash_neighborhoods(indptr, indices, cover, key)
        _, representatives, self._class_ids = np.unique(
            signatures, return_index=True, return_inverse=True
        )
        count, cliques = len(representatives), int(cover.max()) + 1
        memberships = np.unique(self._class_ids * cliques + cover)
        twin_class, clique = np.divmod(memberships, cliques)
        chosen, best = np.zeros((2, (count + 63) // 64), np.uint64)
        self._state = _State(
            conflicts=_Lists(
                *_find_conflicts(indptr, indices, cover, self._class_ids, representatives)
            ),
            cliques=_group_items(twin_class, clique),
            classes=_group_items(clique, twin_class),
            weights=np.ones(cliques, np.int32),
            support=np.zeros(cliques, np.int32),
            support_sums=np.zeros(cliques, np.int64),
            losses=np.zeros(count, np.int32),
            scores=np.bincount(twin_class).astype(np.int32),
            moved_at=np.empty(count, np.int64),
            unsatisfied=np.arange(cliques),
            positions=np.arange(cliques),
            chosen=chosen,
            best=best,
            counters=np.zeros(4, np.int64),
            restart_interval=count if restarting else 0,
            low_mean_weight=min(2 * graph.n**2 // cliques**2, _HIGH_MEAN_WEIGHT),
        )
        self._state.counters[[_UNSATISFIED, _TOTAL_WEIGHT]] = cliques
        _restart(self._state, key)

    @property
    def size(self) -> int:
        return int(self._state.counters[_BEST])

    def get_vertices(self) -> Array:
        return _select_clique_members(self._state.best, self._class_ids, self._cover)

    def advance(self, steps: int, target_size: int) -> int:
        move_count = -(-steps // _STEPS_PER_MOVE)
        return _STEPS_PER_MOVE * _advance(self._state, self._key, move_count, target_size)


def _group_items(owners: Array, items: Array) -> _Lists:
    starts = np.append(0, np.cumsum(np.bincount(owners)))
    return _Lists(starts, items[np.argsort(owners, kind="stable")].astype(np.uint32))


@kernel
def _hash_neighborhoods(indptr: Array, indices: Array, cover: Array, key: np.uint64) -> Array:
    """Return a 64-bit hash of each vertex's neighbours outside its clique in `cover`."""
    signatures = np.zeros(len(cover), np.uint64)
    for v in range(len(cover)):
        for u in indices[indptr[v] : indptr[v + 1]]:
            if cover[u] != cover[v]:
                signatures[v] += random_word(key, -1 - u)
    return signatures


@kernel
def _find_conflicts(
    indptr: Array, indices: Array, cover: Array, class_ids: Array, representatives: Array
) -> tuple[Array, Array]:
    """Return each class's conflicting classes, as the arrays of a `_Lists`.

    `representatives` has one vertex per class, which is adjacent to all of another class or none.
    """
    starts, items = np.zeros(len(representatives) + 1, np.int64), np.empty(len(indices), np.uint32)
    count = 0
    for twin_class, v in enumerate(representatives):
        for u in indices[indptr[v] : indptr[v + 1]]:
            if cover[u] != cover[v] and representatives[class_ids[u]] == u:
                items[count] = class_ids[u]
                count += 1
        starts[twin_class + 1] = count
    return starts, items[:count]


@kernel
def _select_clique_members(chosen: Array, class_ids: Array, cover: Array) -> Array:
    satisfied, taken = np.zeros(len(cover), np.bool_), np.zeros(len(cover), np.bool_)
    for v in range(len(cover)):
        if has_bit(chosen, class_ids[v]) and not satisfied[cover[v]]:
            satisfied[cover[v]] = taken[v] = True
    return np.flatnonzero(taken)


@lean
def _advance(state: _State, key: np.uint64, move_count: int, target_size: int) -> int:
    """Make `move_count` moves, stopping early at `target_size`. Return the number made.

    `target_size` must be at most the number of cliques.
    """
    counters = state.counters
    for move in range(move_count):
        counters[_MOVES] += 1
        if state.restart_interval and counters[_MOVES] % state.restart_interval == 0:
            _restart(state, key)
        first = random_below(key, 2 * counters[_MOVES], counters[_UNSATISFIED])
        tenure = 1 + random_below(key, 2 * counters[_MOVES] + 1, _MAX_TENURE)
        twin_class = _select_class(state, first, tenure)
        if twin_class == _NO_CLASS or state.scores[twin_class] <= 0:
            _increment_weights(state, first)
        if twin_class == _NO_CLASS:
            continue
        _add_class(state, twin_class)
        if len(state.weights) - counters[_UNSATISFIED] > counters[_BEST]:
            counters[_BEST] = len(state.weights) - counters[_UNSATISFIED]
            for index in range(len(state.chosen)):
                state.best[index] = state.chosen[index]
            if counters[_BEST] >= target_size:
                return move + 1
    return move_count


@borrowing
def _get_slots(lists: _Lists, i: int) -> range:
    first, end = lists.starts[np.uint64(i)], lists.starts[np.uint64(i + 1)]
    return range(np.uint64(first), np.uint64(end))


@borrowing
def _get_sampled_clique(state: _State, first: int, i: int) -> int:
    """Return the unsatisfied clique at position `first` + `i`, cyclically."""
    position, count = first + i, state.counters[_UNSATISFIED]
    return int(state.unsatisfied[np.uint64(position if position < count else position - count)])


@borrowing
def _select_class(state: _State, first: int, tenure: int) -> int:
    """Return the non-tabu class of highest score, oldest first, in the sampled cliques."""
    best, best_rank = _NO_CLASS, -(1 << 62)
    moves = state.counters[_MOVES]
    for i in range(min(_SAMPLE_SIZE, state.counters[_UNSATISFIED])):
        for slot in _get_slots(state.classes, _get_sampled_clique(state, first, i)):
            twin_class = state.classes.items[slot]
            age = min(moves - state.moved_at[twin_class], _MAX_AGE - 1)
            rank = state.scores[twin_class] * _MAX_AGE + age if age > tenure else best_rank
            best = twin_class if rank > best_rank else best
            best_rank = max(rank, best_rank)
    return best


@borrowing
def _increment_weights(state: _State, first: int) -> None:
    count = min(_SAMPLE_SIZE, state.counters[_UNSATISFIED])
    for i in range(count):
        clique = _get_sampled_clique(state, first, i)
        state.weights[clique] += 1
        _add_to_scores(state, state.classes, clique, 1)
    state.counters[_TOTAL_WEIGHT] += count
    is_high_phase = state.counters[_MOVES] // _PHASE_MOVES % 2
    max_mean = _HIGH_MEAN_WEIGHT if is_high_phase else state.low_mean_weight
    if state.counters[_TOTAL_WEIGHT] > max_mean * len(state.weights):
        _scale_weights(state)


@lean
def _scale_weights(state: _State) -> None:
    for clique in range(len(state.weights)):
        decrease = state.weights[clique] // 2
        state.weights[clique] -= decrease
        state.counters[_TOTAL_WEIGHT] -= decrease
        if state.support[clique] == 0:
            _add_to_scores(state, state.classes, clique, -decrease)
        elif state.support[clique] == 1:
            _add_to_loss(state, state.support_sums[clique], -decrease)


@borrowing
def _add_class(state: _State, twin_class: int) -> None:
    """Choose `twin_class`, and remove the classes that conflict with it."""
    loss = 0
    for slot in _get_slots(state.cliques, twin_class):
        clique = state.cliques.items[slot]
        weight = state.weights[clique]
        if state.support[clique] == 0:
            loss += weight
            _add_to_scores(state, state.classes, clique, -weight)
            state.counters[_UNSATISFIED] -= 1
            last = state.unsatisfied[state.counters[_UNSATISFIED]]
            state.unsatisfied[state.positions[clique]], state.positions[last] = (
                last,
                state.positions[clique],
            )
        elif state.support[clique] == 1:
            _add_to_loss(state, state.support_sums[clique], -weight)
        state.support[clique] += 1
        state.support_sums[clique] += twin_class
    set_bit(state.chosen, twin_class)
    state.losses[twin_class] = loss
    for slot in _get_slots(state.conflicts, twin_class):
        other = state.conflicts.items[slot]
        state.scores[other] -= loss
        if has_bit(state.chosen, other):
            _remove_class(state, other)


@borrowing
def _remove_class(state: _State, twin_class: int) -> None:
    clear_bit(state.chosen, twin_class)
    state.moved_at[twin_class] = state.counters[_MOVES]
    _add_to_loss(state, twin_class, -state.losses[twin_class])
    for slot in _get_slots(state.cliques, twin_class):
        clique = state.cliques.items[slot]
        state.support[clique] -= 1
        state.support_sums[clique] -= twin_class
        if state.support[clique] == 0:
            _add_to_scores(state, state.classes, clique, state.weights[clique])
            state.unsatisfied[state.counters[_UNSATISFIED]] = clique
            state.positions[clique] = state.counters[_UNSATISFIED]
            state.counters[_UNSATISFIED] += 1
        elif state.support[clique] == 1:
            _add_to_loss(state, state.support_sums[clique], state.weights[clique])


@borrowing
def _add_to_loss(state: _State, twin_class: int, amount: int) -> None:
    state.losses[np.uint64(twin_class)] += amount
    _add_to_scores(state, state.conflicts, twin_class, -amount)


@borrowing
def _add_to_scores(state: _State, lists: _Lists, i: int, amount: int) -> None:
    for slot in _get_slots(lists, i):
        state.scores[lists.items[slot]] += amount


@lean
def _restart(state: _State, key: np.uint64) -> None:
    """Empty the set, reset the weights, and give the classes random ages to break ties by."""
    for twin_class in range(len(state.scores)):
        if has_bit(state.chosen, twin_class):
            _remove_class(state, twin_class)
    for clique in range(len(state.weights)):
        _add_to_scores(state, state.classes, clique, 1 - state.weights[clique])
        state.weights[clique] = 1
    state.counters[_TOTAL_WEIGHT] = len(state.weights)
    moves, age_key = state.counters[_MOVES], random_word(key, -state.counters[_MOVES])
    for twin_class in range(len(state.scores)):
        state.moved_at[twin_class] = (
            moves - _MAX_TENURE - random_below(age_key, twin_class, _MAX_AGE // 2)
        )
