"""The best set of a reduced weighted graph, which is kept separately for each component."""

import numpy as np

from lowdeg_bench.kernels import Array
from lowdeg_plugins.algorithms.solvers.exact.components import Components, merge_sets
from lowdeg_plugins.algorithms.solvers.reductions.reducer import Reduction
from lowdeg_plugins.algorithms.solvers.reporter import Reporter
from lowdeg_plugins.algorithms.weights import complete_set


class WeightedIncumbent:
    """An independent set `mask` of `reduction.graph`, whose weight in a component never decreases.

    All comparisons are exact. `weights` are those of the original graph, and `engine` names the
    source of the last improvement.
    """

    def __init__(self, weights: Array, reduction: Reduction, reporter: Reporter) -> None:
        assert reduction.weights is not None
        self.graph, self.weights = reduction.graph, reduction.weights
        self.components = Components(self.graph)
        self.mask, self.engine = np.zeros(self.graph.n, bool), "greedy"
        self._original_weights, self._reduction = weights, reduction
        self._reporter, self._is_reported = reporter, True

    def merge_set(self, mask: Array, engine: str) -> None:
        """Switch to the independent set `mask` in each region where it is heavier."""
        merged = merge_sets(self.graph, self.mask, mask, self.weights)
        if len(changed := np.flatnonzero(merged != self.mask)):
            self.replace_vertices(changed, merged[changed], engine)

    def replace_vertices(self, vertices: Array, is_chosen: Array, engine: str) -> None:
        """Set `mask[vertices]` to `is_chosen`, which must give a heavier independent set."""
        self.mask[vertices], self.engine, self._is_reported = is_chosen, engine, False

    def report_set(self) -> None:
        """Report the set if it has improved since the last report."""
        if not self._is_reported:
            self._is_reported = self._reporter.try_report(self.build_solution)

    def build_solution(self) -> Array:
        """Return the set as an independent set of the original graph."""
        vertices = np.flatnonzero(self._reduction.lift_set(np.flatnonzero(self.mask)))
        return complete_set(self._reduction.original, self._original_weights, vertices)
