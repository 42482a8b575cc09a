"""Exact search, which solves each component of a reduced graph separately."""

from collections.abc import Iterator

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import Array, stream_key
from lowdeg_plugins.algorithms.solvers.budget import Budget
from lowdeg_plugins.algorithms.solvers.clustering import has_local_structure
from lowdeg_plugins.algorithms.solvers.engine import (
    Engine,
    Incumbent,
    InitialSet,
    create_silent_incumbent,
)
from lowdeg_plugins.algorithms.solvers.exact.bipartite import NO_SIDE, Matching
from lowdeg_plugins.algorithms.solvers.exact.branch_and_bound import BranchAndBound
from lowdeg_plugins.algorithms.solvers.exact.branch_and_reduce import BranchAndReduce
from lowdeg_plugins.algorithms.solvers.exact.clique_cover import find_clique_cover, improve_cover
from lowdeg_plugins.algorithms.solvers.exact.components import Components, merge_sets
from lowdeg_plugins.algorithms.solvers.exact.core_guided import CoreGuidedSearch
from lowdeg_plugins.algorithms.solvers.exact.small_cliques import MAX_VERTICES
from lowdeg_plugins.algorithms.solvers.local_search.cooling import Cooling

_FIRST_CHUNK_WORK, _MAX_CHUNK_WORK = 2**18, 2**21  # between budget checks
_WORK_PER_STEP = 40
_ANNEALING_STEPS_PER_VERTEX = 50  # in the first annealing run of a component
_SEARCH_TO_ANNEALING_RATIO = 30
_MAX_SPARSE_DEGREE = 20  # the mean degree up to which core-guided search is used
_MAX_SPARSE_BRANCHING_SIZE = 500  # a larger sparse component gets core-guided search alone
_COVER_STEPS_PER_VERTEX = 500
_STEPS_BEFORE_CORES = 10**4  # in which branching solves most small components

_Search = BranchAndBound | BranchAndReduce | CoreGuidedSearch


def count_pass_steps(graph: Graph) -> int:
    """Return the estimated steps for one pass over `graph`, such as finding its components."""
    return 1 + 2 * graph.n + graph.num_edges // 2


class ExactSearch(Engine):
    """Matching on the bipartite components, and an exact search of the others, smallest first.

    It improves the set `vertices` one component at a time. When all are solved, it lowers the
    incumbent's bound to the size of that set.
    """

    name = "exact"

    def __init__(self, graph: Graph, vertices: Array, rng: np.random.Generator) -> None:
        self.graph, self._rng = graph, rng
        self._components = Components(graph)
        self._mask = np.zeros(graph.n, bool)
        self._mask[vertices] = True
        self._size = len(vertices)
        self._budget = Budget()
        self._chunks = self._solve_components()

    @property
    def max_search_size(self) -> int:
        """The number of vertices in the largest non-bipartite component."""
        return int(self._components.sizes[self._components.non_bipartite].max(initial=0))

    @property
    def size(self) -> int:
        return self._size

    def get_vertices(self) -> Array:
        return np.flatnonzero(self._mask)

    def search(self, budget: Budget, incumbent: Incumbent) -> None:
        self._budget = budget
        if incumbent.engine is not self and incumbent.engine.name != InitialSet.name:
            self._merge_set(incumbent.engine.get_vertices())
        while not budget.is_exhausted and not incumbent.proven:
            steps = next(self._chunks, None)
            if steps is None:
                incumbent.bound = self._size
            else:
                budget.record_steps(steps)
            incumbent.update(self)

    def _merge_set(self, vertices: Array) -> None:
        other_mask = np.zeros(self.graph.n, bool)
        other_mask[vertices] = True
        self._mask = merge_sets(self.graph, self._mask, other_mask)
        self._size = int(self._mask.sum())

    def _solve_components(self) -> Iterator[int]:
        """Solve every component in chunks of work, and yield the cost of each chunk in steps."""
        components = self._components
        if (components.sides != NO_SIDE).any():
            matching = Matching(self.graph.adjacency, components.sides)
            while matching.find_augmenting_paths():
                yield count_pass_steps(self.graph)
            self._merge_set(np.flatnonzero(matching.get_independent_mask()))
        for c in components.non_bipartite:
            yield from self._solve_component(c)

    def _solve_component(self, c: int) -> Iterator[int]:
        """Search component `c` by each applicable method in turn, until one finishes.

        Annealing supplies a lower bound each time that the search's work has doubled.
        """
        components = self._components
        is_large = components.sizes[c] > _MAX_SPARSE_BRANCHING_SIZE and self._is_sparse(c)
        extract = components.extract_sparse_component if is_large else components.extract_component
        graph, original_ids = extract(c)
        searches: list[_Search] = [] if is_large else [_create_tree_search(graph)]
        may_add_cores = self._is_sparse(c)
        annealing_steps, search_steps, finished = _ANNEALING_STEPS_PER_VERTEX * graph.n, 0, False
        chunk_work = _FIRST_CHUNK_WORK
        while not finished:
            if may_add_cores and (is_large or search_steps >= _STEPS_BEFORE_CORES):
                may_add_cores = False
                if graph.n > MAX_VERTICES or has_local_structure(graph):
                    searches.append(self._create_core_guided_search(graph))
            search = searches[0]
            if not search_steps or search_steps >= _SEARCH_TO_ANNEALING_RATIO * annealing_steps:
                search.update_best(self._run_annealing(graph, annealing_steps))
                annealing_steps *= 2
            current_set = np.flatnonzero(self._mask[original_ids])
            search.update_best(current_set)
            finished = search.advance(chunk_work)
            if len(best_set := search.vertices) > len(current_set):
                self._mask[original_ids] = False
                self._mask[original_ids[best_set]] = True
                self._size += len(best_set) - len(current_set)
            steps = graph.n if finished else chunk_work // _WORK_PER_STEP
            search_steps += steps
            chunk_work, searches = min(2 * chunk_work, _MAX_CHUNK_WORK), [*searches[1:], search]
            yield steps

    def _create_core_guided_search(self, graph: Graph) -> CoreGuidedSearch:
        """Return the search of `graph`. Each clique that its cover lacks saves it a core."""
        budget = self._budget.allocate_steps(_COVER_STEPS_PER_VERTEX * graph.n)
        return CoreGuidedSearch(
            graph, improve_cover(graph, find_clique_cover(graph), self._rng, budget, 0)
        )

    def _is_sparse(self, c: int) -> bool:
        degrees = self.graph.degrees[self._components.get_vertices(c)]
        return bool(degrees.sum() <= _MAX_SPARSE_DEGREE * len(degrees))

    def _run_annealing(self, graph: Graph, steps: int) -> Array:
        incumbent = create_silent_incumbent(graph)
        cooling = Cooling(graph, incumbent.engine.get_vertices(), stream_key(self._rng))
        cooling.search(self._budget.allocate_steps(steps), incumbent)
        return incumbent.build_solution()


def _create_tree_search(graph: Graph) -> _Search:
    if BranchAndReduce.supports_graph(graph):
        return BranchAndReduce.from_graph(graph)
    return BranchAndBound.from_bits(graph.bits)
