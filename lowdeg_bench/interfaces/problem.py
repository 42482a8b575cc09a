"""The interface of a problem, and the default problem: the independent set."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from lowdeg_bench.errors import InputError
from lowdeg_bench.graphs.graph import Graph
from lowdeg_bench.graphs.weights import IGNORED_WEIGHTS_NOTE
from lowdeg_bench.interfaces.component import Component
from lowdeg_bench.interfaces.verification import verify_set
from lowdeg_bench.kernels import Array


class Problem(Component, ABC):
    """An optimisation problem whose solutions are sets of vertices.

    It owns verification, the objective, its direction and the value of a failure. An algorithm
    names the problems that it solves in `problems`.

    Parameters
    ----------
    **params
        A value for each annotated class attribute.

    Examples
    --------
    >>> import lowdeg_bench as lb
    >>> class DominatingSet(lb.Problem):
    ...     name = "dominating_set"
    ...     direction = "minimize"
    ...     def verify(self, graph, mask):
    ...         for v in np.flatnonzero(~mask):
    ...             if not mask[graph.neighbors(v)].any():
    ...                 raise lb.InvalidSet(f"vertex {v} has no neighbor in the set")
    ...     def compute_objective(self, graph, mask):
    ...         return mask.sum()
    ...     def compute_failure_objective(self, graph):
    ...         return graph.n
    >>> DominatingSet().is_better(2, 3)
    True
    """

    kind: ClassVar[str] = "problem"
    direction: ClassVar[Literal["maximize", "minimize"]] = "maximize"
    solution_name: ClassVar[str] = "a set"
    """What messages call a solution, with its article."""
    has_reduction: ClassVar[bool] = False
    """Whether independent-set algorithms solve it, through `reduce_graph` and `lift_solution`."""
    weighted: bool | None = False
    """Whether the problem and its algorithms see `graph.weights`. None refuses unequal weights."""

    @property
    def objective_label(self) -> str:
        """The name of the objective in tables and figures."""
        return "objective"

    @property
    def is_default(self) -> bool:
        """Whether it is the unweighted independent set, which alone has Phi and rounding."""
        return type(self) is IndependentSet and not self.weighted

    @abstractmethod
    def verify(self, graph: Graph, mask: Array) -> None:
        """Raise `InvalidSet` with the cause unless the boolean `mask` is a feasible solution."""

    @abstractmethod
    def compute_objective(self, graph: Graph, mask: Array) -> float:
        """Return the value of the feasible solution `mask`. An integer stays an integer."""

    @abstractmethod
    def compute_failure_objective(self, graph: Graph) -> float:
        """Return the value of a failed trial. No feasible solution may have a worse one."""

    def reduce_graph(self, graph: Graph) -> Graph:
        """Return the graph, on the same vertices, that an independent-set algorithm is given."""
        return graph

    def lift_solution(self, mask: Array) -> Array:
        """Return the solution for `mask`, an independent set of the reduced graph.

        A maximum independent set must give an optimal solution, since `proven` carries over.
        """
        return mask

    def is_better(self, objective: float, other: float) -> bool:
        """Return whether `objective` is strictly better than `other`."""
        return objective > other if self.direction == "maximize" else objective < other


class VertexWeightProblem(Problem):
    """A problem whose objective is the size of the set or, if `weighted`, its total weight.

    Parameters
    ----------
    weighted
        Whether vertex weights count. Until it is stated, a graph with unequal weights is refused.

    Examples
    --------
    >>> edge = Graph.from_edges(2, [(0, 1)], weights=[5, -2])
    >>> IndependentSet(weighted=True).compute_failure_objective(edge)
    -2
    """

    _declares_parameters = True
    weighted: bool | None = Field(
        default=None, description="whether vertex weights count; required if they are unequal"
    )

    @property
    def objective_label(self) -> str:
        return "weight" if self.weighted else "size"

    def compute_objective(self, graph: Graph, mask: Array) -> float:
        if graph.weights is None or not self.weighted:
            return int(np.count_nonzero(mask))
        weights = graph.weights[mask]
        if weights.dtype.kind == "f":
            return math.fsum(weights.tolist())
        # With fewer than 2^31 vertices, neither half of the sum overflows int64.
        return (int((weights >> 32).sum()) << 32) + int((weights & 0xFFFFFFFF).sum())

    def compute_failure_objective(self, graph: Graph) -> float:
        """Return the objective of the worst set of vertices, feasible or not."""
        weights = graph.weights if self.weighted else None
        is_positive = np.ones(graph.n, bool) if weights is None else weights > 0
        worst_mask = ~is_positive if self.direction == "maximize" else is_positive
        return self.compute_objective(graph, worst_mask)


class IndependentSet(VertexWeightProblem):
    """The largest or heaviest set of vertices with no edge inside it. It is the default.

    Parameters
    ----------
    weighted
        Whether vertex weights count. Until it is stated, a graph with unequal weights is refused.

    Examples
    --------
    >>> path = Graph.from_edges(3, [(0, 1), (1, 2)], weights=[2, 9, 3])
    >>> IndependentSet(weighted=True).compute_objective(path, np.array([True, False, True]))
    5
    """

    name = "independent_set"
    alternative_names = ("mis", "mwis", "stable_set")
    solution_name = "an independent set"

    def verify(self, graph: Graph, mask: Array) -> None:
        verify_set(graph, mask)


DEFAULT_PROBLEM = IndependentSet()
_STATED = {weighted: IndependentSet(weighted=weighted) for weighted in (False, True)}


def get_independent_set_problem(*, weighted: bool) -> IndependentSet:
    """Return a shared instance, since validating parameters costs as much as a fast trial."""
    return _STATED[weighted]


def require_weighted_stated(problem: Problem, graph: Graph, advice: str | None = None) -> None:
    """Raise `InputError` with `advice` if `problem` leaves open whether unequal weights count."""
    if problem.weighted is None and graph.has_unequal_weights:
        advice = advice or (
            f"add problem: {{{problem.name}: {{weighted: true}}}} to use them, or weighted: false "
            "to ignore them"
        )
        raise InputError(f"the graph has unequal vertex weights; {advice}")


def list_graph_notes(problem: Problem, graph: Graph) -> list[str]:
    """Return the notes of `graph` that hold under `problem`."""
    return [note for note in graph.notes if not (problem.weighted and note == IGNORED_WEIGHTS_NOTE)]
