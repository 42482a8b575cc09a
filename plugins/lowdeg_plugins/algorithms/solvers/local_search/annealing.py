"""Simulated annealing of the hard-core model."""

import numpy as np
from pydantic import Field

from lowdeg_bench import Algorithm, Graph, GraphModel, Randomness, execute, get_time_budget
from lowdeg_bench.kernels import Array, stream_key
from lowdeg_plugins.algorithms.solvers.budget import BudgetedAlgorithm
from lowdeg_plugins.algorithms.solvers.engine import Incumbent, create_greedy_incumbent
from lowdeg_plugins.algorithms.solvers.local_search.cooling import Cooling
from lowdeg_plugins.algorithms.solvers.reductions.reducer import (
    Reduction,
    estimate_reduction_memory,
    reduce_graph,
)


class Annealing(BudgetedAlgorithm):
    """Simulated annealing with swaps, after exact reductions: the strongest on random graphs.

    A step adds a vertex with at most one chosen neighbour, and removes that neighbour. Chosen
    vertices are also removed at rate exp(-mu), and mu rises over the budget. The result is the
    largest set seen, made maximal. The method is that of Kirkpatrick, Gelatt and Vecchi (Science
    220, 1983).

    Parameters
    ----------
    steps : int, optional
        A reproducible budget; by default 3 n + min(1000 n, 10^6).
    seconds : float, optional
        A time budget for the whole call, instead of `steps`.
    start : Algorithm, optional
        Improve this algorithm's set, for a "+ local search" row. The walk then begins at a low
        temperature, and the result is never smaller. Its time counts toward `seconds`.

    Examples
    --------
    >>> pentagon = Graph.from_edges(5, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)])
    >>> len(Annealing().run(pentagon, Randomness.from_seed(5, 1)))
    2
    >>> len(Annealing(start="min_degree", steps=100).run(pentagon, Randomness.from_seed(5, 1)))
    2
    """

    name = "annealing"
    start: Algorithm | None = Field(
        default=None, description="the algorithm whose set to improve, by a cold walk"
    )

    def validate(self) -> None:
        super().validate()
        start_seconds = get_time_budget(self.start) if self.start else None
        if self.seconds and start_seconds and start_seconds >= self.seconds:
            raise ValueError(
                f"seconds={self.seconds:g} includes the start's {start_seconds:g} s; "
                f"set it above {start_seconds:g}"
            )

    @property
    def deterministic(self) -> bool:
        return self.seconds is None and (self.start is None or self.start.deterministic)

    def setup(self, model: GraphModel) -> None:
        if self.start is not None:
            self.start.setup(model)

    def memory(self, model: GraphModel) -> float:
        return estimate_reduction_memory(model) if self.start is None else self.start.memory(model)

    def run(self, graph: Graph, omega: Randomness) -> Array:
        budget = self._create_budget(graph)
        if self.start is None:
            incumbent = create_greedy_incumbent(reduce_graph(graph, budget), omega, budget)
        else:
            start_set = np.flatnonzero(execute(self.start, graph, omega).mask)
            initial_set = graph.first_fit(np.append(start_set, omega.order))
            incumbent = Incumbent(Reduction(graph, graph), initial_set, budget)
        if not incumbent.proven and not budget.is_exhausted:
            key, cold_start = stream_key(omega.rng), self.start is not None
            cooling = Cooling(incumbent.graph, incumbent.engine.get_vertices(), key, cold_start)
            cooling.search(budget.allocate_fraction(1), incumbent)
        return incumbent.build_solution()
