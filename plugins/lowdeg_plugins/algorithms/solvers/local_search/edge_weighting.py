"""Local search with edge weights and configuration checking."""

from lowdeg_bench import Graph, GraphModel, Randomness, Skip
from lowdeg_bench.kernels import Array, stream_key
from lowdeg_plugins.algorithms.greedy.min_degree import MinDegree
from lowdeg_plugins.algorithms.solvers.budget import BudgetedAlgorithm
from lowdeg_plugins.algorithms.solvers.engine import Incumbent
from lowdeg_plugins.algorithms.solvers.local_search.edge_weights import (
    MAX_EDGES,
    EdgeWeights,
    count_setup_steps,
)
from lowdeg_plugins.algorithms.solvers.reductions.reducer import Reduction

_MIN_DEGREE_STEPS_PER_VERTEX = 12


class EdgeWeighting(BudgetedAlgorithm):
    """NuMVC's local search, with edge weights and configuration checking.

    It holds one vertex more than the best independent set, and swaps vertices until no edge lies
    among them. The vertex that adds the least weight of such edges is added. Then one endpoint of a
    random such edge is removed, but not one whose neighbours are all unchanged since it was added.
    The remaining edges gain weight, and all weights are scaled down when their mean reaches n/2.

    Written from the description by Cai, Su, Luo and Sattar (JAIR 46, 2013). It applies no
    reductions, and starts from the set of `min_degree`.

    Parameters
    ----------
    steps : int, optional
        A reproducible budget, of which a swap uses 4; by default 3 n + min(1000 n, 10^6).
    seconds : float, optional
        A time budget for the whole call, instead of `steps`.

    Examples
    --------
    >>> pentagon = Graph.from_edges(5, [(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)])
    >>> len(EdgeWeighting().run(pentagon, Randomness.from_seed(5, 1)))
    2
    """

    name = "edge_weighting"

    def memory(self, model: GraphModel) -> float:
        variables = model.variables()
        return 8 * min(variables.get("n", 0) * variables.get("d", 0), 2 * MAX_EDGES)

    def run(self, graph: Graph, omega: Randomness) -> Array:
        if graph.num_edges > MAX_EDGES:
            raise Skip(f"edge_weighting keeps weights for at most {MAX_EDGES:,} edges")
        budget = self._create_budget(graph)
        if budget.has_time_for(_MIN_DEGREE_STEPS_PER_VERTEX * graph.n + graph.num_edges):
            initial_set = MinDegree().run(graph, omega)
        else:
            initial_set = graph.first_fit(omega.order)
        incumbent = Incumbent(Reduction(graph, graph), initial_set, budget)
        if not incumbent.proven and budget.has_time_for(count_setup_steps(graph)):
            EdgeWeights(graph, initial_set, stream_key(omega.rng)).search(budget, incumbent)
        return incumbent.build_solution()
