"""Reconstruction of a stored trial's graph and set, and their comparison with the stored values."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from lowdeg_bench.errors import InputError, InvalidSet
from lowdeg_bench.execution.inputs import TrialInputs, draw_trial_model, sample_graph
from lowdeg_bench.export.given_graphs import has_given_graph, read_given_graph
from lowdeg_bench.export.stored_entries import StoredEntries, UnavailableError
from lowdeg_bench.interfaces.algorithm import execute
from lowdeg_bench.interfaces.model import GraphModel
from lowdeg_bench.interfaces.problem import Problem
from lowdeg_bench.interfaces.verification import Output
from lowdeg_bench.interfaces.verifier import Verifier, remove_unused_weights
from lowdeg_bench.kernels import Array
from lowdeg_bench.loading.identity import get_seed_setting
from lowdeg_bench.loading.registry import wrap_plugin_errors
from lowdeg_bench.store.database import open_store
from lowdeg_bench.store.inputs import list_input_files
from lowdeg_bench.store.manifest import Cell, RunManifest, SeriesKeys, hash_json
from lowdeg_bench.store.reading import StoreReader
from lowdeg_bench.store.records import TrialRow, compute_set_checksum, to_stored_number, unpack_set
from lowdeg_bench.suite.objects import GivenGraph
from lowdeg_bench.suite.per_graph import PerGraph
from lowdeg_bench.system.paths import expand_user_path

_LABELS = {"input_sum": "the checksum of the graph and labels", "set_sum": "the set's checksum"}


class RebuiltTrial(NamedTuple):
    inputs: TrialInputs
    """Its graph has weights only if they count."""
    mask: Array | None
    """The set, or None if the trial failed."""
    objective: float | None
    """The exact value of `mask`, or None if there is no feasible solution."""
    differences: list[str]
    """A message for each value that differs from the stored one."""


class _Source(NamedTuple):
    """A model setting or an instance of a data set, and the stream that seeds its trials."""

    model: GraphModel
    draws: Mapping[str, tuple[float, float]]
    stream: str


def get_problem_fields(manifest: RunManifest) -> dict[str, Any]:
    """Return the output fields that identify the problem of `manifest`."""
    problem = manifest.problem
    return {"problem": problem.name, "problem_params": problem.params, "weighted": problem.weighted}


class StoredSuite:
    """A store's suite, whose files are in their original location or in `suite_directory`.

    A trial loads the problem and its own model, and its algorithm only if the store lacks its set.
    """

    def __init__(
        self, store: StoreReader, manifest: RunManifest, suite_directory: str | Path | None
    ) -> None:
        directory = expand_user_path(suite_directory or Path(manifest.path).parent).absolute()
        self.omissions: list[str] = []
        self._store_path = store.path
        # These are read now, since opening the store takes time linear in its number of series.
        keys = {series.source for cell in manifest.cells for series in cell.series}
        keys = {key for key in keys if key in store.series_ids}
        self._streams = {key: store.read_identity(key).get("stream", "") for key in keys}
        self._given_keys = {key for key in keys if has_given_graph(store, key)}
        self._manifest = replace(manifest, path=str(directory / Path(manifest.path).name))
        self._entries = StoredEntries(self._manifest, directory)
        self._instances: dict[str, Mapping[str, GraphModel]] = {}
        self._sources: dict[str, _Source] = {}
        self._last_inputs: dict[tuple[str, int], tuple[GraphModel, TrialInputs]] = {}

    @cached_property
    def problem(self) -> Problem:
        return self._entries.load_problem()

    def list_input_files(self) -> list[Path]:
        """Return the files that no output may replace, including those of data sets."""
        files = list_input_files(self._manifest)
        for cell in {cell.group: cell for cell in self._manifest.cells}.values():
            with suppress(InputError):
                files += self._entries.load_model(cell).component.list_input_files()
        return files

    def rebuild_for_export(
        self, cell: Cell, series: SeriesKeys, row: TrialRow
    ) -> RebuiltTrial | None:
        """Do as `rebuild`, but raise `InputError` if the trial differs from the store.

        If its code is unavailable, add the cause to `omissions` and return None.
        """
        title = f"{cell.algorithm.title} on {series.instance or cell.model.title}"
        try:
            with wrap_plugin_errors(title, passthrough=UnavailableError):
                rebuilt = self.rebuild(cell, series, row)
        except UnavailableError as error:
            self.omissions = list(dict.fromkeys([*self.omissions, str(error)]))
            return None
        if rebuilt.differences:
            cause = f"trial {row.trial} cannot be rebuilt: {'; '.join(rebuilt.differences)}"
            raise InputError(f"{title}: {cause}; if its code or files changed, run the suite again")
        return rebuilt

    def rebuild(self, cell: Cell, series: SeriesKeys, row: TrialRow) -> RebuiltTrial:
        """Rebuild the trial in `row`, verifying its stored set or else recomputing the set."""
        model, inputs = self._sample_inputs(cell, series, row.trial)
        graph = inputs.get_graph()
        actual: dict[str, float] = {
            "n": graph.n,
            "edges": graph.num_edges,
            "input_sum": inputs.input_checksum.checksum,
        }
        mask, objective, differences = None, None, []
        if row.status == "ok":
            if row.vertices is not None and row.n is not None:
                mask = unpack_set(row.vertices, row.n)
            else:
                output = self._run_algorithm(cell, series, model, inputs)
                mask, actual["errors"] = output.mask, output.errors
            actual |= {"kept": int(mask.sum()), "set_sum": compute_set_checksum(mask)}
            try:
                objective = Verifier(self.problem, graph).verify_solution(mask).objective
                actual["objective"] = to_stored_number(objective)
            except InvalidSet as error:
                differences.append(f"the set is invalid: {error}")
        differences += [
            f"{_LABELS.get(key, key)} is {value}, but the store has {getattr(row, key)}"
            for key, value in actual.items()
            if getattr(row, key) not in (None, value)
        ]
        return RebuiltTrial(inputs, mask, objective, differences)

    def _sample_inputs(
        self, cell: Cell, series: SeriesKeys, trial: int
    ) -> tuple[GraphModel, TrialInputs]:
        """Return the model and inputs of `trial`. The last are cached for the next algorithm."""
        if (key := (series.source, trial)) not in self._last_inputs:
            if series.source not in self._sources:
                self._sources[series.source] = self._load_source(cell, series)
            source = self._sources[series.source]
            model, _ = draw_trial_model(source.model, source.draws, source.stream, trial)
            graph = sample_graph(model, source.stream, trial if series.instance is None else 0)
            graph = remove_unused_weights(self.problem, graph)  # so that the checksum omits them
            self._last_inputs = {key: (model, TrialInputs(graph, source.stream, trial))}
        return self._last_inputs[key]

    def _load_source(self, cell: Cell, series: SeriesKeys) -> _Source:
        stream = self._streams[series.source]
        if series.source in self._given_keys:
            with open_store(self._store_path) as store:
                graph = read_given_graph(store, series.source)
            return _Source(GivenGraph(graph=graph), {}, stream)
        setting = self._entries.load_model(cell)
        model = setting.component
        if series.instance is not None:
            if cell.group not in self._instances:
                self._instances[cell.group] = model.get_instances(self.problem) or {}
            if series.instance not in self._instances[cell.group]:
                raise InputError(f"{cell.model.title} no longer has the graph {series.instance}")
            model = self._instances[cell.group][series.instance]
        if not stream:  # store format 1 did not record it
            seed_setting = get_seed_setting(model)
            stream = hash_json([self._manifest.seed, seed_setting, setting.draws, series.instance])
        return _Source(model, setting.draws, stream)

    def _run_algorithm(
        self, cell: Cell, series: SeriesKeys, model: GraphModel, inputs: TrialInputs
    ) -> Output:
        setting = self._entries.load_algorithm(cell)
        algorithm = setting.component
        if setting.per_graph:
            algorithm = PerGraph(algorithm=algorithm, formulas=setting.per_graph)
        algorithm.setup(self._sources[series.source].model)
        if isinstance(algorithm, PerGraph):
            algorithm = algorithm.resolve_algorithm(model, inputs.get_graph())
        return execute(algorithm, inputs.get_graph(), inputs.get_omega(), problem=self.problem)
