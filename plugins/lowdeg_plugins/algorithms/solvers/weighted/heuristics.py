"""The division of a weighted search's budget between annealing and ejection chains."""

import numpy as np

from lowdeg_plugins.algorithms.solvers.budget import Budget
from lowdeg_plugins.algorithms.solvers.local_search.ejection_chains import EjectionChains
from lowdeg_plugins.algorithms.solvers.reporter import get_chunk_steps
from lowdeg_plugins.algorithms.solvers.weighted.annealing import WeightedAnnealing
from lowdeg_plugins.algorithms.solvers.weighted.incumbent import WeightedIncumbent
from lowdeg_plugins.algorithms.weights import round_to_int64

_MIN_FRACTION, _FIRST_FRACTION, _MAX_FRACTION = 0.1, 0.4, 0.8  # of a round, for annealing
_MIN_CHUNK_STEPS, _MAX_CHUNK_STEPS = 200, 2**14


class WeightedHeuristics:
    """Rounds of one annealing schedule, and then ejection chains from the incumbent's set.

    Annealing's fraction of a round is halved after a round in which the chains gained more, and is
    otherwise doubled. Annealing tends to win on small graphs, and the chains on large ones.
    """

    def __init__(self, incumbent: WeightedIncumbent, key: np.uint64) -> None:
        self._incumbent, self._weights = incumbent, round_to_int64(incumbent.weights)[0]
        self._annealing = WeightedAnnealing(incumbent, key)
        vertices = np.flatnonzero(incumbent.mask)
        self._chains = EjectionChains(incumbent.graph, vertices, ~key, self._weights)
        self._annealing_fraction = _FIRST_FRACTION

    def run_round(self, budget: Budget) -> None:
        incumbent, chains = self._incumbent, self._chains
        initial_weight = chains.size
        self._annealing.search(budget.allocate_fraction(self._annealing_fraction))
        chains.replace_set(incumbent.mask)
        annealed_weight = merged_weight = chains.size
        next_merge_steps = 0
        while not budget.is_exhausted:
            steps = min(get_chunk_steps(budget.steps_used, _MIN_CHUNK_STEPS), _MAX_CHUNK_STEPS)
            budget.record_steps(chains.advance(steps, 0))
            if chains.size > merged_weight and budget.steps_used >= next_merge_steps:
                incumbent.merge_set(chains.get_mask(), chains.name)
                merged_weight, next_merge_steps = (
                    chains.size,
                    budget.steps_used + 10 * incumbent.graph.n,
                )
            incumbent.report_set()
        incumbent.merge_set(chains.get_mask(), chains.name)
        have_chains_won = chains.size - annealed_weight > annealed_weight - initial_weight
        fraction = self._annealing_fraction * (0.5 if have_chains_won else 2)
        self._annealing_fraction = min(max(fraction, _MIN_FRACTION), _MAX_FRACTION)
