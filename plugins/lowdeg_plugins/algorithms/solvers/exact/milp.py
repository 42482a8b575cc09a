"""The integer program for the largest independent set, solved by HiGHS."""

import math
import os
import warnings
from fractions import Fraction
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
from pydantic import Field

from lowdeg_bench import Algorithm, Graph, Randomness, Seconds, Skip, Solution, untimed
from lowdeg_bench.kernels import Array, kernel
from lowdeg_plugins.algorithms.weights import convert_to_integers

MAX_EDGES = 5_000_000
_OPTIMAL, _TIME_LIMIT, _OTHER_FAILURE = 0, 1, 4  # scipy's status codes
_INTEGRALITY_TOLERANCE = 1e-6  # the same as HiGHS's
_FEASIBILITY_TOLERANCE = Fraction(1, 10**7)  # likewise; the bound gains this part of all weight
_MAX_COST_BITS = 24  # larger weights are scaled down for HiGHS


class Milp(Algorithm):
    """Branch and cut on the integer program, by HiGHS, with its upper bound in `info`.

    It maximises the sum of x_v in {0, 1}, with at most one vertex from each of a family of cliques
    that covers the edges (Padberg, 1973; the solver is by Huangfu and Hall). This is the baseline
    that papers run with a commercial solver. `info` has `bound`, and `proven` if the set meets it.

    With weights, it maximises the total weight. HiGHS computes in floating point, so `bound` is
    raised by 10^-7 of the sum of the weights, which leaves no proof if they are finer than that.

    Parameters
    ----------
    seconds
        When HiGHS is told to stop. The set is its best so far, and empty if it has found none.

    Examples
    --------
    >>> cycle = Graph.from_edges(5, [(v, (v + 1) % 5) for v in range(5)])
    >>> Milp().run(cycle, Randomness.from_seed(5, 0)).info
    {'proven': True, 'bound': 2}
    """

    name = "milp"
    uses_weights = True
    seconds: Seconds = Field(default=10.0, le=1e9, description="when to stop without a proof")

    def run(self, graph: Graph, omega: Randomness) -> Solution:
        if graph.num_edges > MAX_EDGES:
            raise Skip(f"milp accepts at most {MAX_EDGES:,} edges, not {graph.num_edges:,}")
        weights = np.ones(graph.n, np.int64) if graph.weights is None else graph.weights
        integers, unit = convert_to_integers(weights)
        chosen, bound = np.ones(graph.n, bool), int(integers.sum())
        if graph.num_edges and bound:
            chosen, bound = self._solve_program(graph, integers)
        chosen &= weights >= 0
        proven = int(integers[chosen].sum()) == bound
        to_number = float if weights.dtype.kind == "f" else int
        return Solution(chosen, {"proven": proven, "bound": to_number(bound * unit)})

    def _solve_program(self, graph: Graph, integers: Array) -> tuple[Array, int]:
        """Return HiGHS's set for the weights `integers`, and an upper bound on the optimum."""
        with untimed():
            from scipy import optimize, sparse  # noqa: F401 (imported outside the budget)

            # Compile the kernel outside the budget too.
            _find_edge_clique_cover(*Graph.from_edges(2, [(0, 1)]).csr)
        start = perf_counter()
        starts, members = _find_edge_clique_cover(*graph.csr)
        shape = len(starts) - 1, graph.n
        cliques = sparse.csr_array((np.ones(len(members)), members, starts), shape=shape)
        max_weight, bound = int(integers.max()), int(integers.sum())
        scale = 1 << max(max_weight.bit_length() - _MAX_COST_BITS, 0)
        seconds_left = max(self.seconds - (perf_counter() - start), 0)
        options = {"time_limit": seconds_left, "mip_rel_gap": 0}
        result = _solve_packing(cliques, (integers / scale).astype(float), options)
        if result.status not in (_OPTIMAL, _TIME_LIMIT):
            raise RuntimeError(f"HiGHS failed: {result.message}")
        chosen = np.zeros(graph.n, bool) if result.x is None else result.x > 0.5
        if result.mip_dual_bound is not None and math.isfinite(result.mip_dual_bound):
            dual_bound = scale * Fraction(_INTEGRALITY_TOLERANCE - result.mip_dual_bound)
            margin = _FEASIBILITY_TOLERANCE * bound if max_weight > 1 else 0
            bound = min(math.floor(dual_bound + margin), bound)
        return chosen, bound


def _solve_packing(cliques: Any, costs: Array, options: dict[str, float]) -> Any:
    """Return scipy's result for maximising `costs` with at most one vertex per row of `cliques`."""
    from scipy import optimize

    solve = partial(
        optimize.milp,
        -costs,
        constraints=optimize.LinearConstraint(cliques, ub=1),
        integrality=1,
        bounds=optimize.Bounds(0, 1),
    )
    # A worker has the suite's `threads` here. HiGHS ignores it, and takes half of the processors.
    if (thread_count := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Unrecognized options")  # scipy passes it on
            result = solve(options=options | {"threads": int(thread_count)})
        # HiGHS refuses to start if other code in this process has already sized its thread pool.
        if result.status != _OTHER_FAILURE:
            return result
    return solve(options=options)


@kernel
def _find_edge_clique_cover(indptr: Array, indices: Array) -> tuple[Array, Array]:
    """Return maximal cliques that cover every edge, as CSR `indptr` and `indices` arrays."""
    covered = np.zeros(len(indices), np.bool_)
    candidates = np.empty(len(indptr), np.int32)
    starts = [np.int32(0)]
    members = [np.int32(0) for _ in range(0)]
    for v in range(len(indptr) - 1):
        for edge in range(indptr[v], indptr[v + 1]):
            if covered[edge]:
                continue
            count = indptr[v + 1] - indptr[v]
            for i in range(count):
                candidates[i] = indices[indptr[v] + i]
            members.append(np.int32(v))
            added = indices[edge]
            while count:
                members.append(added)
                row = indices[indptr[added] : indptr[added + 1]]
                count = _intersect_candidates(row, candidates, count)
                added = candidates[count // 2]
            for u in members[starts[-1] :]:
                row = indices[indptr[u] : indptr[u + 1]]
                for w in members[starts[-1] :]:
                    if w != u:
                        covered[indptr[u] + np.searchsorted(row, w)] = True
            starts.append(np.int32(len(members)))
    return np.array(starts), np.array(members)


@kernel
def _intersect_candidates(row: Array, candidates: Array, count: int) -> int:
    """Keep those of the first `count` `candidates` that are in `row`, and return their number.

    Both arrays must be sorted.
    """
    kept_count, row_index = 0, 0
    for i in range(count):
        while row_index < len(row) and row[row_index] < candidates[i]:
            row_index += 1
        if row_index < len(row) and row[row_index] == candidates[i]:
            candidates[kept_count] = candidates[i]
            kept_count += 1
    return kept_count
