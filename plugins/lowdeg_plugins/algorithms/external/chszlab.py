"""KaMIS and CHILS, through the optional library chszlablib."""

from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from lowdeg_bench import Algorithm, Graph, Randomness, Seconds, Skip, untimed
from lowdeg_bench.kernels import Array
from lowdeg_plugins.algorithms.weights import (
    convert_to_integers,
    get_effective_weights,
    round_to_int64,
)

_MATCHING_SECONDS = 0.01  # the time limit on a graph of maximum degree at most 1


class _ChszlabSolver(Algorithm):
    """The method of chszlablib's `IndependenceProblems` that has the algorithm's `name`."""

    _options: ClassVar[dict[str, int]] = {}
    seconds: Seconds = Field(default=10.0, description="the solver's own time limit")

    def validate(self) -> None:
        if find_spec("chszlablib") is None:
            raise ValueError("it needs chszlablib: pip install chszlablib")

    def run(self, graph: Graph, omega: Randomness) -> Any:
        return self._call_library(graph, omega, None)

    def _call_library(self, graph: Graph, omega: Randomness, weights: Array | None) -> Any:
        """Return the library's set for the non-negative int64 `weights`, or for unit weights."""
        if graph.n == 0:  # OnlineMIS and CHILS crash on it
            return []
        if graph.num_edges >= 2**30:
            raise Skip(f"chszlablib accepts fewer than 2^30 edges, not {graph.num_edges:,}")
        with untimed():
            import chszlablib

            # The solvers require sorted neighbours and no loops, which Graph guarantees.
            converted = chszlablib.Graph.from_csr(*map(np.array, graph.csr), node_weights=weights)
        solve = getattr(chszlablib.IndependenceProblems, self.name)
        # Among disjoint edges the first local optimum is optimal, yet CHILS would not stop there.
        is_matching = graph.degrees.max() <= 1
        seconds = min(self.seconds, _MATCHING_SECONDS) if is_matching else self.seconds
        return solve(converted, time_limit=seconds, seed=omega.seed, **self._options).vertices


class OnlineMis(_ChszlabSolver):
    """KaMIS's OnlineMIS: iterated local search with reductions on the fly. Needs chszlablib.

    It is an external baseline, from Dahlum, Lamm, Sanders, Schulz, Strash and Werneck, Accelerating
    local search for the maximum independent set problem (2016).

    Parameters
    ----------
    seconds
        The solver's own time limit.

    Examples
    --------
    >>> path = Graph.from_edges(3, [(0, 1), (1, 2)])
    >>> len(OnlineMis(seconds=0.1).run(path, Randomness.from_seed(3, 0)))  # doctest: +SKIP
    2
    """

    name = "online_mis"


class ReduMis(_ChszlabSolver):
    """KaMIS's ReduMIS: evolution on the reduced graph. Needs chszlablib, and may overrun.

    It is an external baseline, from Lamm, Sanders, Schulz, Strash and Werneck, Finding near-optimal
    independent sets at scale (2017).

    Parameters
    ----------
    seconds
        The solver's own time limit.

    Examples
    --------
    >>> path = Graph.from_edges(3, [(0, 1), (1, 2)])
    >>> len(ReduMis(seconds=0.1).run(path, Randomness.from_seed(3, 0)))  # doctest: +SKIP
    2
    """

    name = "redumis"


class Chils(_ChszlabSolver):
    """CHILS's iterated local search, on one thread. Needs chszlablib.

    It is an external baseline, from Großmann, Langedal and Schulz, Concurrent iterated local search
    for the maximum weight independent set problem (2025). It runs one search here, not its default
    16. It takes integer weights, so others are scaled, and rounded to 61 bits in all.

    Parameters
    ----------
    seconds
        The solver's own time limit.

    Examples
    --------
    >>> path = Graph.from_edges(3, [(0, 1), (1, 2)])
    >>> len(Chils(seconds=0.1).run(path, Randomness.from_seed(3, 0)))  # doctest: +SKIP
    2
    """

    name = "chils"
    uses_weights = True
    _options: ClassVar[dict[str, int]] = {"num_concurrent": 1}

    def run(self, graph: Graph, omega: Randomness) -> Any:
        if (weights := get_effective_weights(graph)) is None:
            return self._call_library(graph, omega, None)
        with untimed():
            integers = round_to_int64(convert_to_integers(weights)[0])[0]
        vertices = np.asarray(self._call_library(graph, omega, integers), np.int64)
        return vertices[weights[vertices] >= 0]  # CHILS saw a negative weight as 0
