"""Core-guided MaxSAT search, for sparse graphs whose conflicts are local, such as lattices.

Each clique of a cover is a soft clause, which holds if the set has one of its vertices, and each
edge is a hard clause. A *core* is a set of soft clauses that cannot all hold. Each core lowers the
upper bound by one, and is replaced by the soft constraint that at most one of its clauses fails.
This is OLL (Morgado, Dodaro and Marques-Silva, CP 2014), on the SAT solver of PySAT.
"""

import math
from collections.abc import Generator, Iterator
from importlib import import_module
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from lowdeg_bench import Graph, untimed
from lowdeg_bench.kernels import Array
from lowdeg_plugins.algorithms.solvers.budget import call_with_clock_paused
from lowdeg_plugins.algorithms.solvers.exact.clique_cover import count_cliques

_WORK_PER_PROPAGATION, _WORK_PER_CONFLICT = 100, 20_000
_WORK_PER_CLAUSE = 400
_WORK_PER_CALL = 8000
_CHUNK_CONFLICTS = 300
_MAX_DISJOINT_CONFLICTS, _MAX_MINIMIZATION_CONFLICTS = 300, 1000
_PYSAT_MODULES = "pysat.card", "pysat.solvers"


class _Soft(NamedTuple):
    """A clique's clause, or the constraint that at most `limit` inputs of `totalizer` are true."""

    vertex: int  # nearby constraints are kept together by sorting on this
    totalizer: Any = None
    limit: int = 0


class CoreGuidedSearch:
    """A resumable search of `graph`. No independent set has more than `bound` vertices."""

    def __init__(self, graph: Graph, cover: Array) -> None:
        self.vertices, self.bound = np.arange(0), count_cliques(cover)
        self._graph, self._cover = graph, cover
        self._chunks = self._find_cores()

    def update_best(self, vertices: Array) -> None:
        """Store the independent set `vertices` if it is larger than the best."""
        if len(vertices) > len(self.vertices):
            self.vertices = vertices

    def advance(self, work: int) -> bool:
        """Continue for about `work`, in the unit of `BranchAndBound`. Return whether it is done."""
        while work > 0 and len(self.vertices) < self.bound:
            work -= next(self._chunks)
        return len(self.vertices) >= self.bound

    def _find_cores(self) -> Iterator[int]:
        """Relax cores until all soft constraints hold, and yield the work of each chunk.

        Relaxations wait while further disjoint cores are easy to find, which keeps the cores small.
        """
        with untimed():
            call_with_clock_paused(lambda: [import_module(name) for name in _PYSAT_MODULES])
        formula = _Formula(self._graph, self._cover)
        with formula.solver as solver:
            yield _WORK_PER_CLAUSE * (self.bound + self._graph.num_edges)
            while True:
                max_conflicts = _MAX_DISJOINT_CONFLICTS if formula.relaxations else math.inf
                status = yield from _solve_in_chunks(solver, list(formula.soft), max_conflicts)
                if status is False:
                    self.bound -= 1
                    core = solver.get_core()
                    yield 0  # the search may now be finished
                    formula.remove_core((yield from _minimize_core(solver, core)))
                elif formula.relaxations:
                    yield _WORK_PER_CLAUSE * formula.add_relaxations()
                else:
                    self.update_best(
                        np.flatnonzero(np.array(solver.get_model()[: self._graph.n]) > 0)
                    )
                    yield 0


class _Formula:
    """A SAT solver, in which variable v + 1 is vertex v, and the literals that it should assume."""

    def __init__(self, graph: Graph, cover: Array) -> None:
        from pysat.solvers import Glucose4

        # A clique's first literal permits it to be missed.
        clauses = [[graph.n + 1 + clique] for clique in range(count_cliques(cover))]
        for v, clique in enumerate(cover.tolist()):
            clauses[clique].append(v + 1)
        self.solver = Glucose4(bootstrap_with=clauses + (-1 - graph.edges()).tolist())
        self.soft = {-clause[0]: _Soft(clause[1]) for clause in sorted(clauses, key=itemgetter(1))}
        self.relaxations: list[_Soft] = []
        self._last_variable = graph.n + len(clauses)

    def remove_core(self, core: list[int]) -> None:
        """Remove the literals of `core` from `soft`, and add their successors to `relaxations`."""
        from pysat.card import ITotalizer

        core.sort(key=lambda literal: self.soft[literal].vertex)
        removed = [self.soft.pop(literal) for literal in core]
        self.relaxations += [
            soft._replace(limit=soft.limit + 1) for soft in removed if soft.totalizer
        ]
        if len(core) > 1:
            totalizer = ITotalizer([-literal for literal in core], 1, self._last_variable)
            self.solver.append_formula(totalizer.cnf.clauses)
            self._last_variable = totalizer.top_id
            self.relaxations.append(_Soft(removed[0].vertex, totalizer, 1))

    def add_relaxations(self) -> int:
        """Move `relaxations` to `soft`, and return the number of clauses in their totalizers."""
        total_count = 0
        for soft in self.relaxations:
            totalizer = soft.totalizer
            if soft.limit < len(totalizer.lits):
                clause_count = len(totalizer.cnf.clauses)
                totalizer.increase(soft.limit, self._last_variable)
                self.solver.append_formula(totalizer.cnf.clauses[clause_count:])
                self._last_variable = max(self._last_variable, totalizer.top_id)
                self.soft[-totalizer.rhs[soft.limit]] = soft
                total_count += len(totalizer.cnf.clauses)
        self.relaxations = []
        return total_count


def _solve_in_chunks(
    solver: Any, assumptions: list[int], max_conflicts: float
) -> Generator[int, None, bool | None]:
    """Return whether `assumptions` are satisfiable, or None after about `max_conflicts`."""
    status, first = None, solver.accum_stats()
    previous = first
    while status is None and previous["conflicts"] - first["conflicts"] < max_conflicts:
        solver.conf_budget(_CHUNK_CONFLICTS)
        # Without `expect_interrupt`, PySAT would replace the handler of Ctrl-C.
        status = solver.solve_limited(assumptions, expect_interrupt=True)
        current = solver.accum_stats()
        propagation_count = current["propagations"] - previous["propagations"] + len(assumptions)
        conflict_count = current["conflicts"] - previous["conflicts"]
        yield (
            _WORK_PER_CALL
            + _WORK_PER_PROPAGATION * propagation_count
            + _WORK_PER_CONFLICT * conflict_count
        )
        previous = current
    return status


def _minimize_core(solver: Any, core: list[int]) -> Generator[int, None, list[int]]:
    """Return `core` without the literals that it is quickly shown not to need."""
    required: list[int] = []
    while len(core) + len(required) > 1 and core:
        literal = core.pop()
        status = yield from _solve_in_chunks(solver, required + core, _MAX_MINIMIZATION_CONFLICTS)
        if status is False:
            smaller_core = set(solver.get_core())
            core = [other for other in core if other in smaller_core]
        else:
            required.append(literal)
    return required + core
