"""Sampling the graphs of one source inside a worker."""

import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lowdeg_bench.execution.inputs import (
    TrialInputs,
    draw_trial_model,
    get_reference_values,
    sample_graph,
)
from lowdeg_bench.execution.protocol import GraphSampled
from lowdeg_bench.execution.worker.channel import Channel
from lowdeg_bench.execution.worker.warm_up import relabel_graph
from lowdeg_bench.graphs.frozen import InputChecksum
from lowdeg_bench.graphs.graph import Graph
from lowdeg_bench.graphs.randomness import derive_seed
from lowdeg_bench.interfaces.model import GraphModel, serialize_thresholds
from lowdeg_bench.interfaces.problem import DEFAULT_PROBLEM, list_graph_notes
from lowdeg_bench.interfaces.verifier import Verifier, remove_unused_weights
from lowdeg_bench.planning.work import GraphSource
from lowdeg_bench.store.records import GraphRow, to_json, to_stored_number


@dataclass(slots=True)
class TrialContext:
    """One trial's model and inputs, and the values that its metrics share."""

    trial: int
    model: GraphModel
    phi: float | None
    inputs: TrialInputs
    memo: dict[Hashable, Any] = field(default_factory=dict)


class GraphSampler:
    """The model of `source`, loaded from under `root`. `last_graph` describes the last sample."""

    def __init__(self, source: GraphSource, channel: Channel, root: Path) -> None:
        self.source, self._channel = source, channel
        with _preserve_error_handling():
            self.model: GraphModel = source.model.deserialize(root)
            self.problem = source.problem.deserialize(root) if source.problem else DEFAULT_PROBLEM
        self.last_graph = GraphSampled()
        self._fixed_graph: Graph | None = None
        self._references: dict[str, dict[str, float]] = {}

    def create_context(self, trial: int) -> TrialContext:
        """Sample the inputs of `trial`, and queue their description for the supervisor."""
        if self.source.model.is_built_in:
            model, graph = self._sample_graph(trial)
        else:
            with _preserve_error_handling():
                model, graph = self._sample_graph(trial)
        graph = remove_unused_weights(self.problem, graph)  # so that the checksum omits them
        drawn, inputs = self.last_graph.drawn, TrialInputs(graph, self.source.stream, trial)
        failure_objective = None
        if not self.problem.is_default:
            verifier = Verifier(self.problem, inputs.get_graph())
            failure_objective = to_stored_number(verifier.failure_objective)
        self.last_graph = GraphSampled(
            drawn, graph.n, graph.num_edges, inputs.input_checksum.checksum, failure_objective
        )
        self._channel.queued.append(self.last_graph)
        return TrialContext(trial, model, self._references[drawn].get("phi"), inputs)

    def create_warm_up_inputs(self, model: GraphModel, trial_checksum: int) -> TrialInputs:
        """Return inputs that no trial uses: another sample of `model`, or a relabelled copy.

        `trial_checksum` is the current trial's `get_graph_checksum`. A model that ignores its
        generator gives that graph again, and then the copy is used.
        """
        stream = f"{self.source.stream} warm-up"
        with _preserve_error_handling():
            graph = self._fixed_graph or sample_graph(model, stream, 0)
        if get_graph_checksum(graph) == trial_checksum:
            graph = relabel_graph(graph, derive_seed(stream))
        return TrialInputs(graph, stream, 0)

    def discard_fixed_graph(self) -> None:
        """Load a fixed graph again at its next use, since a plugin has written to it."""
        self._fixed_graph = None

    def _sample_graph(self, trial: int) -> tuple[GraphModel, Graph]:
        source = self.source
        model, drawn = draw_trial_model(self.model, source.draws, source.stream, trial)
        self.last_graph = GraphSampled(drawn)
        graph = self._fixed_graph or sample_graph(
            model, source.stream, 0 if source.is_fixed else trial
        )
        if source.is_fixed:
            self._fixed_graph = graph
        if drawn not in self._references:
            facts = {
                "references": (references := get_reference_values(model, self.problem)),
                "notes": list_graph_notes(self.problem, graph) if source.is_fixed else (),
                "thresholds": serialize_thresholds(model) if self.problem.is_default else [],
            }
            self._channel.queued.append(GraphRow(source.series_id, drawn, to_json(facts)))
            self._references[drawn] = references
        return model, graph


def get_graph_checksum(graph: Graph) -> int:
    """Return a checksum of the edges of `graph`."""
    return InputChecksum(*graph.adjacency).checksum


@contextmanager
def _preserve_error_handling() -> Iterator[None]:
    """Keep a model from turning the algorithm's warnings or underflows into errors."""
    with np.errstate(), warnings.catch_warnings():
        yield
