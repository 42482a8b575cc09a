"""Lemma 2.11: a random polynomial made deterministic by freezing a good omega."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from lowdeg_bench import Graph, GraphModel, Randomness, derive_seed, execute
from lowdeg_bench.kernels import Array
from lowdeg_plugins.algorithms.polynomials.random_polynomial import RandomPolynomial

PILOT_COUNT = 20


class LowDegreePolynomial(RandomPolynomial):
    """The paper's polynomial with one omega frozen, chosen on pilot graphs (Lemma 2.11).

    `setup` tries each candidate on 20 graphs that no trial uses, and freezes the one with the
    largest mean of kept minus errors, then the lowest norm2. G(n, p) is exchangeable, so candidates
    differ only in how many vertices are active.

    A model that always gives the same graph, such as a file, has no pilot graphs: there, and
    before any `setup`, the first candidate is frozen untried. A candidate is a seed that labels
    vertex 0, 1, 2, ..., so it serves a graph of any size.

    The lemma is from A. S. Wein, Optimal low-degree hardness of maximum independent set (2021).

    Parameters
    ----------
    rounds, degree, active_degree
        As for `random_polynomial`.
    candidates
        The values of omega to try.

    Examples
    --------
    >>> path, frozen = Graph.from_edges(3, [(0, 1), (1, 2)]), LowDegreePolynomial()
    >>> first, second = (frozen.evaluate(path, Randomness.from_seed(3, seed)) for seed in (1, 2))
    >>> first.tolist() == second.tolist()
    True
    """

    name = "low_degree_polynomial"
    candidates: int = Field(default=8, ge=1, le=10_000, description="values of omega to try")

    _candidate = 0
    _pilot_count = 0
    _omega: Randomness | None = None

    def setup(self, model: GraphModel) -> None:
        self._candidate, self._pilot_count, self._omega = 0, 0, None
        if self.candidates == 1 or model.instances() is not None:
            return
        rule = RandomPolynomial(
            rounds=self.rounds, degree=self.degree, active_degree=self.active_degree
        )
        losses, norms = np.zeros((2, self.candidates))
        for graph in _iter_pilot_graphs(model):
            self._pilot_count += 1
            for candidate in np.flatnonzero(np.isfinite(losses)).tolist():
                omega = Randomness.from_seed(graph.n, _derive_seed(candidate))
                try:
                    output = execute(rule, graph, omega)
                except OverflowError:
                    losses[candidate] = np.inf
                else:
                    losses[candidate] += output.errors - output.kept
                    norms[candidate] += output.norm2 / PILOT_COUNT
        self._candidate = int(np.lexsort((norms, losses))[0])
        if self._pilot_count:
            self._get_frozen_omega(graph.n)

    def evaluate(self, graph: Graph, omega: Randomness) -> Array:
        return super().evaluate(graph, self._get_frozen_omega(graph.n))

    def annotate(self, graph: Graph, omega: Randomness) -> dict[str, Any]:
        """Report the candidate; `Randomness.from_seed(n, omega_seed)` is the frozen omega."""
        frozen = self._get_frozen_omega(graph.n)
        selection = {"candidate": self._candidate, "omega_seed": frozen.entropy}
        return selection | {"pilots": self._pilot_count} | super().annotate(graph, frozen)

    def _get_frozen_omega(self, n: int) -> Randomness:
        if self._omega is None or len(self._omega.labels) != n:
            self._omega = Randomness.from_seed(n, _derive_seed(self._candidate))
        return self._omega


def _derive_seed(candidate: int) -> int:
    """Return the seed of `candidate`, below 2^53 so that any JSON reader keeps it exact."""
    return derive_seed("frozen omega", candidate) % 2**53


def _iter_pilot_graphs(model: GraphModel) -> Iterator[Graph]:
    """Yield the pilot graphs, or none if `model` is deterministic: they would equal the trials'."""
    for index in range(PILOT_COUNT):
        rng = np.random.default_rng(derive_seed("pilot graph", index))
        initial_state = rng.bit_generator.state
        graph = model.sample(rng)
        if rng.bit_generator.state == initial_state:
            return
        yield graph
