"""The `portfolio` solver: reductions, then budget allocation among complementary engines."""

from lowdeg_bench import Graph, GraphModel, Randomness, Solution
from lowdeg_plugins.algorithms.solvers.budget import BudgetedAlgorithm
from lowdeg_plugins.algorithms.solvers.engine import create_greedy_incumbent
from lowdeg_plugins.algorithms.solvers.portfolio.engines import (
    MAX_PROOF_SIZE,
    estimate_search_memory,
    run_engines,
)
from lowdeg_plugins.algorithms.solvers.reductions.reducer import reduce_graph
from lowdeg_plugins.algorithms.solvers.weighted.search import WeightedSearch
from lowdeg_plugins.algorithms.weights import get_effective_weights

_WEIGHTED_SEARCH = WeightedSearch(proof_ratio=0.25, max_component_size=MAX_PROOF_SIZE)


class Portfolio(BudgetedAlgorithm):
    """Reductions, then whichever engines do best on the graph: the solver to try first.

    Annealing competes with NuMVC's edge weights, a search over a clique cover, ejection chains and
    vertex penalties. Each is ranked only by the sizes that it reaches. The run ends early at a
    proof, which may come from the reductions, the number of cliques in the cover, or the search of
    `exact`. The portfolio approach follows Gomes and Selman (Artificial Intelligence 126, 2001).

    With weights, it maximises the total weight by annealing, ejection chains and branch and bound.

    `info` has `proven`, and `engine`: the name of the engine that found the set.

    Parameters
    ----------
    steps : int, optional
        A reproducible budget, which the engines share; by default 3 n + min(1000 n, 10^6).
    seconds : float, optional
        A time budget for the whole call, instead of `steps`.

    Examples
    --------
    >>> pentagon = Graph.from_edges(5, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)])
    >>> solution = Portfolio(seconds=60).run(pentagon, Randomness.from_seed(5, 1))
    >>> len(solution), solution.info["proven"]
    (2, True)
    """

    name = "portfolio"
    uses_weights = True

    def memory(self, model: GraphModel) -> float:
        return estimate_search_memory(model)

    def run(self, graph: Graph, omega: Randomness) -> Solution:
        budget = self._create_budget(graph)
        if (weights := get_effective_weights(graph)) is not None:
            result = _WEIGHTED_SEARCH.run(graph, weights, omega, budget)
            return Solution(result.vertices, {"proven": result.proven, "engine": result.engine})
        incumbent = create_greedy_incumbent(reduce_graph(graph, budget), omega, budget)
        if not incumbent.proven and not budget.is_exhausted:
            run_engines(incumbent, omega.rng, budget)
        vertices = incumbent.build_solution()
        return Solution(vertices, {"proven": incumbent.proven, "engine": incumbent.engine.name})
