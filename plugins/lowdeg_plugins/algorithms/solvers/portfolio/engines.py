"""The engines that `portfolio` and `exact` run, and the conditions under which each is created."""

import numpy as np

from lowdeg_bench import GraphModel
from lowdeg_bench.kernels import Array, stream_key
from lowdeg_plugins.algorithms.solvers.budget import Budget, read_clock
from lowdeg_plugins.algorithms.solvers.clustering import has_local_structure
from lowdeg_plugins.algorithms.solvers.engine import MAX_LISTED_EDGES, IncrementalEngine, Incumbent
from lowdeg_plugins.algorithms.solvers.exact.clique_cover import count_cliques, find_clique_cover
from lowdeg_plugins.algorithms.solvers.exact.search import ExactSearch, count_pass_steps
from lowdeg_plugins.algorithms.solvers.local_search.clique_weights import CliqueWeights
from lowdeg_plugins.algorithms.solvers.local_search.cooling import Cooling
from lowdeg_plugins.algorithms.solvers.local_search.edge_weights import (
    EdgeWeights,
    count_setup_steps,
)
from lowdeg_plugins.algorithms.solvers.local_search.ejection_chains import EjectionChains
from lowdeg_plugins.algorithms.solvers.local_search.vertex_penalties import (
    MAX_SET_SIZE,
    VertexPenalties,
)
from lowdeg_plugins.algorithms.solvers.portfolio.budget_allocator import BudgetAllocator
from lowdeg_plugins.algorithms.solvers.portfolio.cover_bound import compute_cover_bound
from lowdeg_plugins.algorithms.solvers.portfolio.warm_ups import compile_engines
from lowdeg_plugins.algorithms.solvers.reductions.reducer import estimate_reduction_memory

MAX_PROOF_SIZE = 500
"""The size of a non-bipartite component above which `portfolio` attempts no exact search."""

_LIKELY_PROOF_SIZE = 150
_SCREENING_FRACTION = 0.15
# Annealing often loses given local structure, so there a screening that is not ample is extended.
_AMPLE_STEPS_PER_VERTEX, _EXTENDED_SCREENING_FRACTION = 200, 0.6
# A large graph with local structure gets fewer engines if the screening is shorter than this.
_LARGE_SIZE, _FULL_SCREENING_STEPS_PER_VERTEX = 5000, 1000
_MAX_FORMULA_GAP = 0.08  # the fraction of a greedy cover's cliques that the set may miss
_FIRST_ROUND_STEPS_PER_VERTEX = 10
_BYTES_PER_WEIGHTED_EDGE = 40


def run_engines(incumbent: Incumbent, rng: np.random.Generator, budget: Budget) -> None:
    """Improve `incumbent` with whichever engines do best, until a proof or the end of `budget`."""
    graph, exact_search = incumbent.graph, None
    screening = budget.allocate_fraction(_SCREENING_FRACTION)
    if screening.steps_available < _AMPLE_STEPS_PER_VERTEX * graph.n and has_local_structure(graph):
        screening = budget.allocate_fraction(_EXTENDED_SCREENING_FRACTION)
    if screening.steps_available >= 2 * count_pass_steps(graph):
        exact_search = ExactSearch(graph, incumbent.engine.get_vertices(), rng)
        if exact_search.max_search_size > MAX_PROOF_SIZE:
            exact_search = None
    allocator = screen_engines(incumbent, exact_search, rng, screening)
    budget.step_seconds = screening.step_seconds
    if exact_search is not None and exact_search.max_search_size <= _LIKELY_PROOF_SIZE:
        exact_search.search(
            budget.allocate_fraction(0.5 if exact_search.max_search_size == 0 else 0.2), incumbent
        )
    allocator.run_final_phase(budget)


def screen_engines(
    incumbent: Incumbent, exact_search: ExactSearch | None, rng: np.random.Generator, budget: Budget
) -> BudgetAllocator:
    """Create the engines that `budget` has room for, rank them, and return their allocator."""
    round_steps = _FIRST_ROUND_STEPS_PER_VERTEX * incumbent.graph.n
    if has_room := budget.steps_available >= 4 * round_steps:
        compile_engines(incumbent.size)
    initial_set = incumbent.engine.get_vertices()
    annealing = Cooling(incumbent.graph, initial_set, stream_key(rng))
    alternatives: list[IncrementalEngine] = []
    if has_room:
        trial_budget = budget.allocate_steps(round_steps)
        annealing.search(trial_budget, incumbent)
        step_seconds = (read_clock() - trial_budget.start) / max(trial_budget.steps_used, 1)
        budget.step_seconds = max(step_seconds, budget.step_seconds)
        alternatives = _create_alternatives(incumbent, initial_set, rng, budget)
    is_local = any(isinstance(engine, EjectionChains) for engine in alternatives)
    allocator = BudgetAllocator(incumbent, annealing, alternatives, favors_annealing=not is_local)
    if alternatives:
        allocator.run_screening(budget, round_steps, exact_search)
    return allocator


def estimate_search_memory(model: GraphModel) -> float:
    """Return the bytes that the reductions and the engines need for a graph of `model`."""
    variables = model.variables()
    m = variables.get("n", 0) * variables.get("d", 0) / 2
    weight_bytes = _BYTES_PER_WEIGHTED_EDGE * m if m <= MAX_LISTED_EDGES else 0
    return estimate_reduction_memory(model) + weight_bytes


def _create_alternatives(
    incumbent: Incumbent, initial_set: Array, rng: np.random.Generator, budget: Budget
) -> list[IncrementalEngine]:
    """Return the engines other than annealing whose setup fits in `budget`."""
    graph = incumbent.graph
    alternatives: list[IncrementalEngine] = []
    has_memory = graph.num_edges <= MAX_LISTED_EDGES
    if has_memory and has_local_structure(graph):
        chains = EjectionChains(graph, incumbent.engine.get_vertices(), stream_key(rng))
        alternatives.append(chains)
        if graph.n > max(_LARGE_SIZE, budget.steps_available / _FULL_SCREENING_STEPS_PER_VERTEX):
            chains.search(budget.allocate_steps(_FIRST_ROUND_STEPS_PER_VERTEX * graph.n), incumbent)
            return [*_create_formula_engines(incumbent, rng, budget), chains]
    if has_memory and budget.steps_available >= 4 * count_setup_steps(graph):
        compute_cover_bound(incumbent, rng, budget)
        # The smallest cover is not always the best guide, so each instance has its own.
        for cover, restarting in zip(incumbent.covers[::-1], (False, True), strict=False):
            alternatives.append(CliqueWeights(graph, cover, stream_key(rng), restarting=restarting))
        # From annealing's set, this engine would lead a short screening without merit.
        alternatives.append(EdgeWeights(graph, initial_set, stream_key(rng)))
    if incumbent.size < MAX_SET_SIZE:
        alternatives.append(VertexPenalties(graph, stream_key(rng)))
    return alternatives


def _create_formula_engines(
    incumbent: Incumbent, rng: np.random.Generator, budget: Budget
) -> list[IncrementalEngine]:
    """Return the clique-weighting engine if the set meets nearly every clique, as for a formula."""
    graph = incumbent.graph
    if incumbent.size < (1 - _MAX_FORMULA_GAP) * count_cliques(find_clique_cover(graph)):
        return []
    compute_cover_bound(incumbent, rng, budget)
    if not incumbent.covers:
        return []
    return [CliqueWeights(graph, incumbent.covers[-1], stream_key(rng), restarting=False)]
