"""Compilation of the portfolio's engines on several cores."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import Array, compile_in_parallel
from lowdeg_plugins.algorithms.solvers.budget import Budget
from lowdeg_plugins.algorithms.solvers.engine import Engine, create_silent_incumbent
from lowdeg_plugins.algorithms.solvers.exact.clique_cover import find_clique_cover
from lowdeg_plugins.algorithms.solvers.local_search.clique_weights import CliqueWeights
from lowdeg_plugins.algorithms.solvers.local_search.cooling import Cooling
from lowdeg_plugins.algorithms.solvers.local_search.edge_weights import EdgeWeights
from lowdeg_plugins.algorithms.solvers.local_search.vertex_penalties import (
    MAX_SET_SIZE,
    VertexPenalties,
)


def compile_engines(set_size: int) -> None:
    """Compile the usual engines for a set of `set_size`. Any other kernel compiles on first use."""
    compile_in_parallel(_SMALL_SET_WARM_UPS if set_size < MAX_SET_SIZE else _WARM_UPS)


def _run_engine(create_engine: Callable[[Graph, Array, np.uint64], Engine]) -> None:
    pentagon = Graph.from_edges(5, [(v, (v + 1) % 5) for v in range(5)])
    incumbent = create_silent_incumbent(pentagon)
    engine = create_engine(pentagon, incumbent.engine.get_vertices(), np.uint64(0))
    engine.search(Budget(steps=1), incumbent)
    engine.get_maximal_set()


def _create_clique_weights(graph: Graph, _: Array, key: np.uint64) -> Engine:
    return CliqueWeights(graph, find_clique_cover(graph), key, restarting=True)


def _create_vertex_penalties(graph: Graph, _: Array, key: np.uint64) -> Engine:
    return VertexPenalties(graph, key)


# The caller starts at the front of the list, and other processes at the back.
_WARM_UPS = [
    partial(_run_engine, engine) for engine in (Cooling, EdgeWeights, _create_clique_weights)
]
_SMALL_SET_WARM_UPS = [*_WARM_UPS[:2], partial(_run_engine, _create_vertex_penalties), _WARM_UPS[2]]
