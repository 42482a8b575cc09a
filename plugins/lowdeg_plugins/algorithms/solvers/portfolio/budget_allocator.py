"""Allocation of a budget among engines by the set sizes that they reach.

Screening comes first: rounds of growing length, in which every engine has the same budget. An
engine that lags far behind the incumbent is dropped. The remaining budget is divided by lag.
"""

from collections.abc import Sequence

from lowdeg_plugins.algorithms.solvers.budget import Budget
from lowdeg_plugins.algorithms.solvers.engine import Engine, Incumbent

_ROUND_GROWTH = 3
_MAX_LAG = 4  # vertices; an engine that lags by more is dropped
_LAG_PENALTY = 3  # each vertex of lag divides an engine's share by this
_ANNEALING_WEIGHT = 4  # against 1 for any other engine that lags as much
_MIN_ANNEALING_FRACTION = 0.35  # screening underrates annealing, which gains most from a long run
_FINAL_ROUNDS = 8


class BudgetAllocator:
    """A scheduler for annealing and alternative engines, all on the incumbent's graph."""

    def __init__(
        self,
        incumbent: Incumbent,
        annealing: Engine,
        alternatives: Sequence[Engine],
        *,
        favors_annealing: bool,
    ) -> None:
        self._incumbent, self._annealing, self._alternatives = incumbent, annealing, alternatives
        self._favors_annealing = favors_annealing
        # Vertices below the incumbent: a moving average that gives the latest round weight 1/2.
        self._lags = dict.fromkeys([*alternatives, annealing], 0.0)

    @property
    def _is_annealing_competitive(self) -> bool:
        """Whether annealing is kept. If favored, it may lag as far as the set lags the bound."""
        gap = self._incumbent.bound - self._incumbent.size if self._favors_annealing else 0
        return not self._alternatives or self._lags[self._annealing] <= max(gap, _MAX_LAG)

    def run_screening(self, budget: Budget, steps: int, exact_search: Engine | None) -> None:
        """Run screening rounds within `budget`, the first with `steps` steps for each engine.

        `exact_search` gets an equal share of each round, but is never ranked or dropped.
        """
        incumbent = self._incumbent
        while not budget.is_exhausted and not incumbent.proven:
            ranked = [*self._alternatives, *[self._annealing] * self._is_annealing_competitive]
            engines = ranked if exact_search is None else [*ranked, exact_search]
            is_last = budget.steps_available < (1 + _ROUND_GROWTH) * steps * len(engines)
            for index, engine in enumerate(engines):
                equal_share = budget.allocate_fraction(1 / (len(engines) - index))
                engine.search(
                    equal_share if is_last else equal_share.allocate_steps(steps), incumbent
                )
            for engine in ranked:
                self._lags[engine] = (self._lags[engine] + incumbent.size - engine.size) / 2
            self._alternatives = [
                engine for engine in self._alternatives if self._lags[engine] <= _MAX_LAG
            ]
            steps *= _ROUND_GROWTH
            if is_last or (not self._alternatives and budget.steps_available < 10 * steps):
                return

    def run_final_phase(self, budget: Budget) -> None:
        """Run the alternatives round-robin, then annealing once on the rest of `budget`."""
        weights = [_LAG_PENALTY ** -self._lags[engine] for engine in self._alternatives]
        if total := sum(weights):
            annealing_weight = _ANNEALING_WEIGHT * _LAG_PENALTY ** -self._lags[self._annealing]
            fraction = min(total / (total + annealing_weight), 1 - _MIN_ANNEALING_FRACTION)
            fraction = fraction if self._is_annealing_competitive else 1
            final_budget = budget.allocate_fraction(fraction)
            for rounds_left in range(_FINAL_ROUNDS, 0, -1):
                round_budget = final_budget.allocate_fraction(1 / rounds_left)
                for i, engine in enumerate(self._alternatives):
                    share = round_budget.allocate_fraction(weights[i] / sum(weights[i:]))
                    engine.search(share, self._incumbent)
        self._annealing.search(budget.allocate_fraction(1), self._incumbent)
