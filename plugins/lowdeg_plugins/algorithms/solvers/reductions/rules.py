"""The loop that applies the reduction rules to the queued vertices of a `MutableGraph`."""

from collections.abc import Callable
from functools import cache
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from lowdeg_bench.kernels import Array, lean, popcount, trailing_zeros
from lowdeg_plugins.algorithms.solvers.reductions.mutable_graph import (
    DEGREE,
    IS_FULL,
    NO_VERTEX,
    WORK,
    MutableGraph,
    dequeue_vertex,
    remove_vertex,
)
from lowdeg_plugins.algorithms.solvers.reductions.struction import (
    MAX_DEGREE,
    Neighborhood,
    delete_dominated,
    load_neighborhood,
    try_struction,
)
from lowdeg_plugins.algorithms.solvers.reductions.unconfined import is_unconfined, merge_twin

_INSTRUCTIONS: dict[Any, Callable[[Any], int]] = {
    popcount: lambda word: int(word).bit_count(),
    trailing_zeros: lambda word: (int(word) & -int(word)).bit_length() - 1,
}


class Workspace(NamedTuple):
    """The scratch arrays of all rules."""

    neighborhood: Neighborhood
    touched: Array
    slacks: Array

    @classmethod
    def allocate(cls, weights: Array) -> "Workspace":
        neighborhood = Neighborhood.allocate(weights.dtype)
        return cls(neighborhood, np.empty(len(weights), np.int64), np.empty_like(weights))


@lean
def apply_rules(
    graph: MutableGraph, workspace: Workspace, max_weight: int, low_degree_only: bool, work: int
) -> bool:
    """Test queued vertices for about `work`, or until IS_FULL. Return whether none is left.

    No struction creates a weight over `max_weight`. If that is 1, all weights remain 1.
    """
    local, work_limit = workspace.neighborhood, graph.counters[WORK] + work
    while graph.counters[WORK] < work_limit and not graph.counters[IS_FULL]:
        v = np.int64(dequeue_vertex(graph, low_degree_only))
        graph.counters[WORK] += 4
        if v == NO_VERTEX:
            return True
        if not graph.weights[v]:
            continue
        if graph.table[v, DEGREE] <= MAX_DEGREE:
            load_neighborhood(graph, local, v)
            if delete_dominated(graph, local, v) or try_struction(graph, local, v, max_weight):
                continue
        if is_unconfined(graph, v, workspace.touched, workspace.slacks):
            remove_vertex(graph, v)
        elif max_weight > 1 and graph.table[v, DEGREE]:
            merge_twin(graph, v)
    return False


@cache
def create_interpreted_copy(kernel: Any) -> Any:
    """Return `kernel` as Python code that calls no compiled code, for weights of any length."""
    function = getattr(kernel, "py_func", kernel)
    namespace = dict(function.__globals__)
    for name in function.__code__.co_names:
        value = namespace.get(name)
        if hasattr(value, "py_func"):
            namespace[name] = create_interpreted_copy(value)
        elif callable(value):
            namespace[name] = _INSTRUCTIONS.get(value, value)
    return FunctionType(function.__code__, namespace)
