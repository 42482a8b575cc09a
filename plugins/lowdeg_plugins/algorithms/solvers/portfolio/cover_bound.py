"""The upper bound that a clique cover gives an incumbent."""

import numpy as np

from lowdeg_plugins.algorithms.solvers.budget import Budget
from lowdeg_plugins.algorithms.solvers.engine import Incumbent
from lowdeg_plugins.algorithms.solvers.exact.clique_cover import (
    count_cliques,
    count_cover_steps,
    find_clique_cover,
    improve_cover,
)

_MAX_BOUND_RATIO = 1.5  # with a first cover this far above the set, no cover is likely to be tight
_MIN_BUDGET_IN_COVERS = 30  # for any work beyond the first cover
_IMPROVEMENT_FRACTION, _MAX_IMPROVEMENT_IN_COVERS = 0.08, 100


def compute_cover_bound(incumbent: Incumbent, rng: np.random.Generator, budget: Budget) -> None:
    """Give `incumbent` its clique covers, unless it has them or `budget` is too small."""
    graph, cover_steps = incumbent.graph, count_cover_steps(incumbent.graph)
    if incumbent.covers or budget.steps_available < 2 * cover_steps:
        return
    cover = greedy_cover = find_clique_cover(graph)
    count = count_cliques(cover)
    if (
        incumbent.size < count < min(_MAX_BOUND_RATIO * incumbent.size, graph.n / 2)
        and np.ptp(np.bincount(cover))  # equal cliques are most likely the planted ones
        and budget.steps_available >= _MIN_BUDGET_IN_COVERS * cover_steps
    ):
        cover = min(cover, find_clique_cover(graph, largest_first=True), key=count_cliques)
        budget = budget.allocate_fraction(_IMPROVEMENT_FRACTION)
        budget = budget.allocate_steps(int(_MAX_IMPROVEMENT_IN_COVERS * cover_steps))
        cover = improve_cover(graph, cover, rng, budget, incumbent.size)
    incumbent.covers = [greedy_cover, cover]
    incumbent.bound = min(incumbent.bound, count_cliques(cover))
