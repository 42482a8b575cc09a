"""The graphs of a file after the options of the model `file`, and a cache of recent files."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lowdeg_bench import (
    Graph,
    GraphFile,
    GraphFormat,
    IndependentSet,
    InvalidSet,
    LabelledGraph,
    Problem,
    Solution,
)
from lowdeg_bench.kernels import Adjacency, Array
from lowdeg_plugins.formats import building
from lowdeg_plugins.formats.text.dimacs import get_clause_count
from lowdeg_plugins.formats.text.lines import Text, quote
from lowdeg_plugins.formats.text.tables import NUMBER, Table
from lowdeg_plugins.formats.unpacking import open_file, wrap_format_errors

MAX_COMPLEMENT_VERTICES = 150_000  # a complement takes n^2 / 8 bytes
_CACHE_BYTES = 200e6


class StoredGraph(NamedTuple):
    """One graph of a file, the mask of its label, and the name of the problem that this solves."""

    graph: Graph
    label: Array | None = None
    label_problem: str = IndependentSet.name

    def get_label_objective(self, problem: Problem) -> float | None:
        """Return the objective of the label, or None if it is not a solution made for `problem`."""
        if self.label is None or problem.name != self.label_problem:
            return None
        if self.graph.has_unequal_weights and not problem.weighted:
            return None
        graph = self.graph if problem.weighted else self.graph.with_weights(None)
        try:
            problem.verify(graph, self.label)
        except InvalidSet:
            return None
        objective = problem.compute_objective(graph, self.label)
        return objective.item() if isinstance(objective, np.generic) else objective


class Contents(NamedTuple):
    format: GraphFormat
    graphs: list[StoredGraph]

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for graph, *_ in self.graphs for array in graph.get_arrays())


class FileCache:
    """The contents of the last file that was read, and of earlier ones up to a size limit."""

    def __init__(self) -> None:
        self.entries: dict[Any, Contents] = {}
        self._bytes = 0
        # Each graph's n, p and clause count, which are never dropped.
        self.sizes: dict[Any, list[tuple[int, float, int | None]]] = {}

    def put(self, key: Any, contents: Contents) -> None:
        self.entries[key] = contents
        self.sizes[key] = [(g.n, g.p, get_clause_count(g)) for g, *_ in contents.graphs]
        self._bytes += contents.nbytes
        while self._bytes > _CACHE_BYTES and len(self.entries) > 1:
            self.drop(next(iter(self.entries)))

    def move(self, key: Any, new_key: Any) -> None:
        if new_key != key and new_key not in self.entries and key in self.entries:
            self.entries[new_key] = self.entries.pop(key)
            self.sizes[new_key] = self.sizes[key]

    def drop(self, key: Any) -> None:
        if contents := self.entries.pop(key, None):
            self._bytes -= contents.nbytes


def read_members(file: GraphFile, format: GraphFormat) -> list[Any]:
    with wrap_format_errors(file, format):
        result = format.read(file)
        members = result if isinstance(result, Iterable) else [result]
        return list(islice(members, building.MAX_GRAPHS + 1))


def build_contents(
    file: GraphFile, format: GraphFormat, members: list[Any], complement: bool, weights: Path | None
) -> Contents:
    """Apply `weights` and `complement` to the `members` of `file`, and verify their labels."""
    building.check_graph_count(file, len(members))
    if weights and len(members) > 1:
        raise file.error(f"weights applies to one graph, but this file holds {len(members)}")
    graphs = []
    for member in members:
        is_labelled = isinstance(member, LabelledGraph)
        graph, label = (member.graph, member.label) if is_labelled else (member, None)
        if not isinstance(graph, Graph):
            type_name = type(graph).__name__
            raise file.error(f"the format {format.name} must return Graphs, not {type_name}")
        graph = _read_weights(graph, open_file(weights)) if weights else graph
        graph = _build_complement(file, graph) if complement else graph
        problem_name = member.problem if is_labelled else IndependentSet.name
        graphs.append(_verify_label(graph, label, problem_name, has_own_weights=weights is None))
    if not graphs:
        raise file.error("the file holds no graph")
    return Contents(format, graphs)


def copy_graph(graph: Graph) -> Graph:
    """Copy a cached graph's arrays, since a kernel can write even to read-only ones."""
    arrays = [np.frombuffer(a.tobytes(), a.dtype).reshape(a.shape) for a in graph.get_arrays()]
    weights = None if graph.weights is None else arrays.pop()
    return replace(graph, adjacency=Adjacency(*arrays), weights=weights)


def _verify_label(
    graph: Graph, label: Any, problem_name: str, *, has_own_weights: bool
) -> StoredGraph:
    if label is None:
        return StoredGraph(graph)
    label = label if isinstance(label, np.ndarray) else np.array(list(label))
    is_weighted, mask = graph.has_unequal_weights, None
    if is_weighted and not has_own_weights:
        note = "the file's label was not made for these weights, so it is not the best known"
    elif problem_name != IndependentSet.name:
        mask = _convert_to_mask(label, graph.n)
        note = f"the label counts only for {quote(problem_name)}, and only if it is feasible"
    elif not graph.is_independent(label):
        note = "the file's label is not an independent set, so it is not the best known"
    elif not (mask := _convert_to_mask(label, graph.n)).any():
        return StoredGraph(graph)
    elif not is_weighted:
        return StoredGraph(graph, mask)
    else:
        note = "the label is a weighted solution: it counts only for the weighted independent set"
    return StoredGraph(building.add_notes(graph, [note]), mask, problem_name)


def _convert_to_mask(label: Array, n: int) -> Array:
    return np.isin(np.arange(n), Solution(label).vertices)


def _build_complement(file: GraphFile, graph: Graph) -> Graph:
    if graph.n > MAX_COMPLEMENT_VERTICES:
        limit = f"complement takes at most {MAX_COMPLEMENT_VERTICES:,} vertices"
        raise file.error(f"{limit}, and the graph has {graph.n:,}")
    note = "complemented: an independent set here is a clique of the file's graph"
    return building.add_notes(graph.to_complement(), [note])


def _read_weights(graph: Graph, file: GraphFile) -> Graph:
    """Return `graph` with the weights in `file`, which must name each vertex exactly once."""
    text = Text.from_file(file)
    text.require_plain_text()
    # Titles and headers hold no weight. A skipped vertex would be reported as missing.
    rows = Table(text).iter_rows()
    rows = dropwhile(lambda row: not (row.cells[0] and any(map(NUMBER.fullmatch, row.cells))), rows)
    names = range(graph.n) if graph.names is None else graph.names
    vertices = {str(name): v for v, name in enumerate(names)}
    weights = {}
    for offset, cells in rows:
        if len(cells) < 2 or any(cells[2:]):
            raise text.make_error(offset, f"expected a vertex and its weight: {quote(*cells)}")
        if (v := vertices.get(cells[0])) is None:
            advice = "if it is isolated, add its loop to the graph's file"
            raise text.make_error(offset, f"the graph has no vertex {quote(cells[0])}; {advice}")
        if v in weights:
            raise text.make_error(offset, f"vertex {quote(cells[0])} already has a weight")
        weights[v] = text.parse_weight(offset, cells[1])
    if missing := [name for name, v in vertices.items() if v not in weights]:
        raise text.make_error(text.last, f"vertex {quote(missing[0])} has no weight; add its row")
    return building.attach_weights(file, graph, [weights[v] for v in range(graph.n)])
