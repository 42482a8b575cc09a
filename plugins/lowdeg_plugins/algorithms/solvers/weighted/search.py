"""The weighted search of `exact` and `portfolio`: reductions, heuristics, branch and bound."""

from typing import NamedTuple

import numpy as np

from lowdeg_bench import Graph, Randomness
from lowdeg_bench.kernels import Array, stream_key
from lowdeg_plugins.algorithms.solvers.budget import Budget
from lowdeg_plugins.algorithms.solvers.reductions.reducer import reduce_graph
from lowdeg_plugins.algorithms.solvers.reporter import Reporter
from lowdeg_plugins.algorithms.solvers.weighted.branch_and_bound import solve_components
from lowdeg_plugins.algorithms.solvers.weighted.heuristics import WeightedHeuristics
from lowdeg_plugins.algorithms.solvers.weighted.incumbent import WeightedIncumbent
from lowdeg_plugins.algorithms.weights import (
    convert_to_integers,
    round_to_int64,
    sort_by_weight_ratio,
)

_FIRST_ROUND_STEPS_PER_VERTEX = 20
_ROUND_GROWTH = 2
_MAX_LAST_ROUND_GROWTH = 10  # the last round takes most of the budget, for one slow schedule


class WeightedResult(NamedTuple):
    vertices: Array
    proven: bool
    engine: str
    core_size: int


class WeightedSearch(NamedTuple):
    """Rounds of growing length, each with the heuristics and then branch and bound.

    Branch and bound gets `proof_ratio` steps for each step of the heuristics, and takes the
    components with at most `max_component_size` vertices.
    """

    proof_ratio: float
    max_component_size: int

    def run(
        self, graph: Graph, weights: Array, omega: Randomness, budget: Budget
    ) -> WeightedResult:
        reduction = reduce_graph(graph, budget, convert_to_integers(weights)[0])
        core, incumbent = (
            reduction.graph,
            WeightedIncumbent(weights, reduction, Reporter(budget.start)),
        )
        order = omega.order[omega.order < core.n]
        order = sort_by_weight_ratio(core, round_to_int64(incumbent.weights)[0], order)
        incumbent.replace_vertices(core.first_fit(order), np.array(True), "greedy")
        proven = not core.num_edges or self._run_rounds(incumbent, stream_key(omega.rng), budget)
        return WeightedResult(incumbent.build_solution(), proven, incumbent.engine, core.n)

    def _run_rounds(self, incumbent: WeightedIncumbent, key: np.uint64, budget: Budget) -> bool:
        """Improve `incumbent` within `budget`, and return whether it is proven optimal."""
        incumbent.report_set()
        heuristics = WeightedHeuristics(incumbent, key)
        chunks = solve_components(incumbent, self.max_component_size)
        steps, is_finished = _FIRST_ROUND_STEPS_PER_VERTEX * incumbent.graph.n, False
        while not budget.is_exhausted:
            share = budget.allocate_fraction(1 if is_finished else 1 / (1 + self.proof_ratio))
            is_last = share.steps_available < _MAX_LAST_ROUND_GROWTH * steps
            heuristics.run_round(share if is_last else share.allocate_steps(steps))
            proof_steps = int(self.proof_ratio * steps)
            share = budget.allocate_fraction(1) if is_last else budget.allocate_steps(proof_steps)
            while not is_finished and not share.is_exhausted:
                chunk_steps = next(chunks, 0)
                share.record_steps(chunk_steps)
                incumbent.report_set()
                is_finished = not chunk_steps
            if is_finished and incumbent.components.sizes.max() <= self.max_component_size:
                return True
            steps *= _ROUND_GROWTH
        return False
