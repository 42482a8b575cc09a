"""The annealing schedule: the temperature as a function of the budget used."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import Array, members
from lowdeg_plugins.algorithms.solvers.budget import Budget, read_clock
from lowdeg_plugins.algorithms.solvers.engine import Engine, Incumbent
from lowdeg_plugins.algorithms.solvers.local_search.biased_sweeps import (
    Bias,
    run_biased_sweeps,
    should_use_bias,
)
from lowdeg_plugins.algorithms.solvers.local_search.sweeps import (
    BEST,
    complete_best,
    create_walk,
    run_sweeps,
)
from lowdeg_plugins.algorithms.solvers.reporter import get_chunk_steps

# mu, the log of the fugacity, against the progress of a schedule. Random graphs of every
# density freeze between 4 and 6, planted sets are found below that, and the end is a quench.
_PROGRESS = np.array([0, 0.15, 0.8, 0.98, 1])
_MU = np.array([2.5, 4, 6, 9, 14])
_BIASED_MU = np.array([2.7, 3.5, 4.8, 7, 14])  # the bias itself makes removals rarer
_COLD_START_PROGRESS = 0.8  # the progress at which a cold start enters the schedule
_STAGE_COUNT = 100
_MIN_STAGE_STEPS = 200
_MIN_CHUNK_STEPS = 1000  # between reports within a stage
_MAX_STAGE_STEPS = 2**16  # between returns to Python, which reports sets and handles Ctrl-C


class Cooling(Engine):
    """Annealing from the independent set `vertices`. Each `search` runs the whole schedule.

    With `cold_start`, it begins at a temperature low enough to preserve most of that set.
    """

    name = "annealing"

    def __init__(
        self, graph: Graph, vertices: Array, key: np.uint64, cold_start: bool = False
    ) -> None:
        start = read_clock()
        self.graph, self._key, self._steps_used = graph, key, 0
        self._initial_progress = _COLD_START_PROGRESS if cold_start else 0
        self._walk = create_walk(graph.adjacency, vertices)
        # Creating the walk reads one row for each vertex, and a step reads two.
        self.step_seconds = max(read_clock() - start, 1e-9) * 2 / max(len(vertices), 1)

    @property
    def size(self) -> int:
        return int(self._walk.counters[BEST])

    def get_vertices(self) -> Array:
        return members(self._walk.best)

    def get_maximal_set(self) -> Array:
        complete_best(self.graph.adjacency, self._walk)
        return self.get_vertices()

    def search(self, budget: Budget, incumbent: Incumbent) -> None:
        biased = not self._initial_progress and should_use_bias(self.graph, budget.steps_available)
        restart_count = 0 if biased else _count_restarts(self.graph.n, budget.steps_available)
        sweep, schedule = self._create_sweep_function(biased), _BIASED_MU if biased else _MU
        seconds = budget.seconds_left
        while not budget.is_exhausted and not incumbent.proven:
            start, progress = read_clock(), budget.fraction_used
            steps_left = max(min(budget.steps_left, budget.seconds_left / self.step_seconds), 1)
            stage_steps = min(budget.steps, seconds / self.step_seconds) / _STAGE_COUNT
            if restart_count:
                cycle_count = 2 * restart_count if progress < 0.5 else 2
                progress, stage_steps = progress * cycle_count % 1, stage_steps / cycle_count
            stage_steps = min(max(stage_steps, _MIN_STAGE_STEPS), steps_left, _MAX_STAGE_STEPS)
            progress = self._initial_progress + (1 - self._initial_progress) * progress
            mu = float(np.interp(progress, _PROGRESS, schedule))
            steps, max_steps = math.ceil(stage_steps), math.ceil(min(steps_left, 2**62))
            steps_used = self._run_stage(partial(sweep, mu), steps, max_steps, incumbent)
            budget.record_steps(steps_used)
            self.step_seconds = max(read_clock() - start, 1e-9) / steps_used

    def _run_stage(
        self, sweep: Callable[[int, int], int], steps: int, max_steps: int, incumbent: Incumbent
    ) -> int:
        """Run `sweep(steps, max_steps)` in chunks, which change no move. Return the steps used."""
        min_chunk_steps = _MIN_CHUNK_STEPS if incumbent.reports_enabled else steps
        steps_used = 0
        while steps_used < steps:
            chunk_steps = get_chunk_steps(self._steps_used + steps_used, min_chunk_steps)
            steps_used += sweep(min(chunk_steps, steps - steps_used), max_steps - steps_used)
            incumbent.update(self)
        self._steps_used += steps_used
        return steps_used

    def _create_sweep_function(self, biased: bool) -> Callable[[float, int, int], int]:
        if not biased:
            return partial(run_sweeps, self.graph.adjacency, self._walk, self._key)
        adjacency = self.graph.to_sparse().adjacency
        return partial(run_biased_sweeps, adjacency, self._walk, self._key, Bias.create())


def _count_restarts(n: int, steps: float) -> int:
    """Return how many short schedules fit in half of `steps` on `n` vertices, or 0 if under 3.

    Restarts are better on small structured graphs, such as codes, and one long schedule is better
    on random graphs.
    """
    count = int(steps / 2 / max(n * n / 4, 10**5))
    return count if count >= 3 else 0
