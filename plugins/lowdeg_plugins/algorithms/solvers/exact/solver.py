"""A maximum independent set, with a proof when time allows."""

import numpy as np
from pydantic import Field

from lowdeg_bench import Algorithm, Graph, GraphModel, Randomness, Seconds, Solution
from lowdeg_plugins.algorithms.solvers.budget import Budget, read_clock
from lowdeg_plugins.algorithms.solvers.clustering import has_local_structure
from lowdeg_plugins.algorithms.solvers.engine import Incumbent, create_greedy_incumbent
from lowdeg_plugins.algorithms.solvers.exact.search import ExactSearch, count_pass_steps
from lowdeg_plugins.algorithms.solvers.portfolio.cover_bound import compute_cover_bound
from lowdeg_plugins.algorithms.solvers.portfolio.engines import (
    estimate_search_memory,
    run_engines,
    screen_engines,
)
from lowdeg_plugins.algorithms.solvers.reductions.reducer import reduce_graph
from lowdeg_plugins.algorithms.solvers.weighted.search import WeightedSearch
from lowdeg_plugins.algorithms.weights import get_effective_weights

_SEARCH_FRACTION = 0.9  # of the time; if there is no proof by then, the portfolio has the rest
_FIRST_STEPS, _FIRST_STEPS_PER_VERTEX = 400_000, 60  # of exact search, before the cover is computed
_NEAR_GAP, _NEAR_FRACTION = 3, 0.03
_HEURISTIC_TIME_RATIO = 0.25  # to the exact search's time, unless the gap is at most _NEAR_GAP
_WEIGHTED_SEARCH = WeightedSearch(proof_ratio=8, max_component_size=2000)


class Exact(Algorithm):
    """A proven optimum or, when time runs out, the best set found, marked as not proven.

    Reductions come first. Of the components that they leave, the bipartite ones are solved by
    matching, and the others by branch and bound (Li and Quan, AAAI 2010) or core-guided MaxSAT
    search. The engines of `portfolio` also run if they may reach a clique cover's bound. `info` has
    `proven`, and `core`: the number of vertices left by the reductions. With weights, it maximises
    the total weight, in exact arithmetic.

    Parameters
    ----------
    seconds : float, default 10
        When to give up on a proof.

    Examples
    --------
    >>> pentagon = Graph.from_edges(5, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)])
    >>> solution = Exact().run(pentagon, Randomness.from_seed(5, 1))
    >>> len(solution), solution.info["proven"]
    (2, True)
    """

    name = "exact"
    uses_weights = True
    seconds: Seconds = Field(default=10.0, le=1e9, description="when to give up on a proof")

    def memory(self, model: GraphModel) -> float:
        return estimate_search_memory(model)

    def run(self, graph: Graph, omega: Randomness) -> Solution:
        budget = Budget(seconds=self.seconds)
        if (weights := get_effective_weights(graph)) is not None:
            result = _WEIGHTED_SEARCH.run(graph, weights, omega, budget)
            return Solution(result.vertices, {"proven": result.proven, "core": result.core_size})
        incumbent = create_greedy_incumbent(
            reduce_graph(graph, budget, is_thorough=True), omega, budget
        )
        core = incumbent.graph
        if not incumbent.proven and budget.has_time_for(2 * count_pass_steps(core)):
            exact_search = ExactSearch(core, incumbent.engine.get_vertices(), omega.rng)
            if exact_search.can_attempt_proof():
                search_budget = budget.allocate_fraction(_SEARCH_FRACTION)
                _search_for_proof(exact_search, incumbent, omega.rng, search_budget)
        if not incumbent.proven and not budget.is_exhausted:
            run_engines(incumbent, omega.rng, budget.allocate_fraction(1))
        return Solution(incumbent.build_solution(), {"proven": incumbent.proven, "core": core.n})


def _search_for_proof(
    exact_search: ExactSearch, incumbent: Incumbent, rng: np.random.Generator, budget: Budget
) -> None:
    """Run `exact_search` in rounds, with the portfolio's engines in between if they may help."""
    steps, allocator = _FIRST_STEPS + _FIRST_STEPS_PER_VERTEX * incumbent.graph.n, None
    while True:
        start = read_clock()
        exact_search.search(budget.allocate_steps(steps), incumbent)
        if incumbent.proven or budget.is_exhausted:
            return
        if allocator is not None:
            ratio = 1 if incumbent.bound - incumbent.size <= _NEAR_GAP else _HEURISTIC_TIME_RATIO
            seconds = min(ratio * (read_clock() - start), budget.seconds_left)
            allocator.run_final_phase(Budget(seconds=seconds, parent=budget))
        elif _may_benefit_from_heuristics(incumbent, rng, budget):
            allocator = screen_engines(incumbent, None, rng, budget.allocate_steps(steps))
        steps *= 2


def _may_benefit_from_heuristics(
    incumbent: Incumbent, rng: np.random.Generator, budget: Budget
) -> bool:
    """Return whether annealing is a weak lower bound, or a set may meet a clique cover's bound."""
    compute_cover_bound(incumbent, rng, budget)
    gap = incumbent.bound - incumbent.size
    return gap <= max(_NEAR_GAP, _NEAR_FRACTION * incumbent.bound) or has_local_structure(
        incumbent.graph
    )
