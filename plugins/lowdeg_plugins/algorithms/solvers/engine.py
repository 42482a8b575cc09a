"""The base classes of resumable searches, and the incumbent solution that they share."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

import lowdeg_bench as lb
from lowdeg_bench.kernels import Array
from lowdeg_plugins.algorithms.solvers.budget import Budget, read_clock
from lowdeg_plugins.algorithms.solvers.reductions.reducer import Reduction
from lowdeg_plugins.algorithms.solvers.reporter import Reporter

MAX_LISTED_EDGES = 2 * 10**7
"""The number of edges above which a portfolio omits the engines that need adjacency lists."""

_FIRST_CHUNK_STEPS = 16  # small, since the time per step is not yet known
_MAX_CHUNK_STEPS = 2**14  # between returns to Python, which reports sets and handles Ctrl-C


class Engine(ABC):
    """A resumable search for a large independent set of `graph`. Its best set never shrinks."""

    name: ClassVar[str]
    graph: lb.Graph

    @property
    @abstractmethod
    def size(self) -> int:
        """The size of the best set."""

    @abstractmethod
    def get_vertices(self) -> Array:
        """Return the vertices of the best set."""

    @abstractmethod
    def search(self, budget: Budget, incumbent: "Incumbent") -> None:
        """Continue until `budget` is exhausted or `incumbent` is proven optimal."""

    def get_maximal_set(self) -> Array:
        """Return the best set, extended to a maximal one. Call this after the search ends."""
        return self.graph.first_fit(np.append(self.get_vertices(), np.arange(self.graph.n)))


class IncrementalEngine(Engine):
    """An engine whose moves do not depend on the remaining budget."""

    @abstractmethod
    def advance(self, steps: int, target_size: int) -> int:
        """Run about `steps` steps, and return the steps used. It may stop at `target_size`."""

    def search(self, budget: Budget, incumbent: "Incumbent") -> None:
        chunk_size: float = _FIRST_CHUNK_STEPS
        while not budget.is_exhausted and not incumbent.proven:
            start = read_clock()
            steps_used = self.advance(
                math.ceil(min(chunk_size, budget.steps_left)), incumbent.bound
            )
            budget.record_steps(steps_used)
            step_seconds = max(read_clock() - start, 1e-9) / steps_used
            incumbent.update(self)
            chunk_size = max(
                min(2 * chunk_size, _MAX_CHUNK_STEPS, budget.seconds_left / step_seconds), 1
            )


class InitialSet(Engine):
    """An engine that holds a fixed maximal set."""

    name = "greedy"

    def __init__(self, graph: lb.Graph, vertices: Array) -> None:
        self.graph, self._vertices = graph, vertices

    @property
    def size(self) -> int:
        return len(self._vertices)

    def get_vertices(self) -> Array:
        return self._vertices

    def get_maximal_set(self) -> Array:
        return self._vertices

    def search(self, budget: Budget, incumbent: "Incumbent") -> None:
        """Do nothing, since the set is fixed."""


class Incumbent:
    """The engine with the largest set of a reduced graph, and an upper `bound` on the optimum.

    The initial set and improvements are passed to `lb.improved` if `reports_enabled`. One that the
    `Reporter` declines is reported by a later call of `update`.
    """

    def __init__(
        self, reduction: Reduction, initial_set: Array, budget: Budget, reports_enabled: bool = True
    ) -> None:
        self.graph = core = reduction.graph
        self.reports_enabled = reports_enabled
        self.engine: Engine = InitialSet(core, initial_set)
        self.bound = core.n - 1 if core.num_edges else core.n
        self.covers: list[Array] = []  # a greedy clique cover and the smallest known, or none
        self._reduction = reduction
        self._reporter, self._reported_size = Reporter(budget.start), -1
        if not self.proven:
            self.update(self.engine)

    @property
    def size(self) -> int:
        return self.engine.size

    @property
    def proven(self) -> bool:
        return self.size >= self.bound

    def update(self, engine: Engine) -> None:
        """Switch to `engine` if its set is larger, and report any unreported improvement."""
        if engine.size > self.size:
            self.engine = engine
        if not self.reports_enabled or self.size <= self._reported_size:
            return
        if self._reporter.try_report(lambda: self._reduction.lift_set(self.engine.get_vertices())):
            self._reported_size = self.size

    def build_solution(self) -> Array:
        """Return the best set as a maximal independent set of the original graph."""
        return self._reduction.restore_maximal_set(self.engine.get_maximal_set())


def create_greedy_incumbent(
    reduction: Reduction, omega: lb.Randomness, budget: Budget
) -> Incumbent:
    """Return an incumbent that holds a greedy set of the reduced graph."""
    core = reduction.graph
    order = omega.order if core is reduction.original else omega.order[omega.order < core.n]
    return Incumbent(reduction, core.first_fit(order), budget)


def create_silent_incumbent(graph: lb.Graph) -> Incumbent:
    """Return an incumbent that holds a greedy set of `graph`, and reports nothing."""
    initial_set = graph.first_fit(np.arange(graph.n))
    return Incumbent(Reduction(graph, graph), initial_set, Budget(), reports_enabled=False)
