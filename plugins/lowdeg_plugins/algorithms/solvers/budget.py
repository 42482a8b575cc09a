"""Solver budgets in steps, which are reproducible, or in seconds."""

import math
import threading
from collections.abc import Callable
from time import perf_counter

from pydantic import Field

from lowdeg_bench import Algorithm, Graph, Seconds
from lowdeg_bench.kernels import get_compile_seconds

DEFAULT_STEP_SECONDS = 5e-8
"""The rate that converts a time budget to steps until a solver has measured its own."""


class _ThreadState(threading.local):
    paused_seconds = 0.0


_thread_state = _ThreadState()


def read_clock() -> float:
    """Return the time in seconds, less compilation and pauses. Every solver reads this clock."""
    return perf_counter() - get_compile_seconds() - _thread_state.paused_seconds


def call_with_clock_paused(function: Callable[[], object]) -> float:
    """Call `function` without charging it to any budget, and return its duration in seconds."""
    start = read_clock()
    function()
    seconds = read_clock() - start
    _thread_state.paused_seconds += seconds
    return seconds


class Budget:
    """A step limit and a deadline, either of which may be infinite.

    A step is about the work of one annealing move, which reads two rows of the graph. Steps
    recorded on this budget are also recorded on `parent`.
    """

    def __init__(
        self, steps: float = math.inf, seconds: float = math.inf, parent: "Budget | None" = None
    ) -> None:
        self.steps, self.steps_used = steps, 0
        self.start = read_clock()
        self.deadline = self.start + seconds
        # A solver that measures a slower rate may overwrite this.
        self.step_seconds: float = parent.step_seconds if parent else DEFAULT_STEP_SECONDS
        self._parent = parent

    @property
    def steps_left(self) -> float:
        return self.steps - self.steps_used

    @property
    def seconds_left(self) -> float:
        return self.deadline - read_clock()

    @property
    def is_exhausted(self) -> bool:
        return self.steps_left <= 0 or self.seconds_left <= 0

    @property
    def steps_available(self) -> float:
        """The approximate number of steps until the step limit or the deadline."""
        return max(min(self.steps_left, self.seconds_left / self.step_seconds), 0)

    @property
    def fraction_used(self) -> float:
        seconds = max(self.deadline - self.start, DEFAULT_STEP_SECONDS)
        return max(self.steps_used / self.steps, (read_clock() - self.start) / seconds)

    def has_time_for(self, steps: float) -> bool:
        """Return whether `steps` steps are expected to finish before the deadline."""
        return steps * self.step_seconds <= self.seconds_left

    def record_steps(self, steps: int) -> None:
        self.steps_used += steps
        if self._parent is not None:
            self._parent.record_steps(steps)

    def allocate_fraction(self, fraction: float) -> "Budget":
        """Return a child budget, starting now, with `fraction` of the remaining steps and time."""
        steps = self.steps_left * fraction
        if math.isfinite(steps):
            steps = math.ceil(steps)
        return Budget(steps, self.seconds_left * fraction, self)

    def allocate_steps(self, steps: int) -> "Budget":
        """Return a child budget with at most `steps` steps and the same deadline."""
        return Budget(min(steps, self.steps_left), self.seconds_left, self)


class BudgetedAlgorithm(Algorithm):
    """A solver that takes either `steps` or `seconds`."""

    steps: int | None = Field(
        default=None,
        ge=1,
        le=10**15,
        description="a reproducible budget; by default 3 n + min(1000 n, 10^6)",
    )
    seconds: Seconds | None = Field(
        default=None, le=1e9, description="a time budget, instead of steps"
    )

    def validate(self) -> None:
        if self.steps is not None and self.seconds is not None:
            raise ValueError(
                "give either steps or seconds, not both; "
                f"got steps={self.steps} and seconds={self.seconds:g}"
            )

    @property
    def deterministic(self) -> bool:
        return self.seconds is None

    def _create_budget(self, graph: Graph) -> Budget:
        """Return the budget for one run on `graph`, starting now."""
        if self.seconds is not None:
            return Budget(seconds=self.seconds)
        return Budget(steps=self.steps or 3 * graph.n + min(1000 * graph.n, 10**6))
