"""Replay of stored trials for independent verification."""

import json
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lowdeg_bench.errors import InputError, describe_unknown_name, normalize_name
from lowdeg_bench.export.rebuilding import StoredSuite, get_problem_fields
from lowdeg_bench.graphs.graph import Graph
from lowdeg_bench.graphs.randomness import Randomness
from lowdeg_bench.graphs.writing import write_graph
from lowdeg_bench.interfaces.problem import DEFAULT_PROBLEM, Problem
from lowdeg_bench.kernels import Array
from lowdeg_bench.loading.files import reset_plugin_files_on_exit
from lowdeg_bench.loading.registry import wrap_plugin_errors
from lowdeg_bench.store.database import open_store
from lowdeg_bench.store.inputs import iter_store_inputs
from lowdeg_bench.store.manifest import Cell, RunManifest, SeriesKeys, get_setting_fields
from lowdeg_bench.system.outputs import OutputGuard
from lowdeg_bench.system.paths import expand_user_path

_MAX_LISTED_TITLES = 20
_RECORD_FILE, _GRAPH_FILE = "trial.json", "graph.dimacs"


@dataclass(frozen=True)
class Replay:
    """One trial, rebuilt, so that it can be studied or checked with other tools.

    Attributes
    ----------
    graph, omega
        The trial's inputs, before any reduction. `graph` has weights only if they count.
    vertices
        The set that it found, numbered from 0, or None if the trial failed.
    facts
        The trial's setting, status and stored numbers.
    differences
        A message for each value that differs from the store. It is empty if they agree.
    inputs
        The suite's files, which `write` never replaces.
    problem
        The suite's problem, as `execute` takes it.
    """

    graph: Graph
    omega: Randomness
    vertices: Array | None
    facts: dict[str, object]
    differences: list[str]
    inputs: list[Path] = field(default_factory=list, repr=False)
    problem: Problem = DEFAULT_PROBLEM

    def write(self, folder: str | Path, *, force: bool = False) -> None:
        """Write graph.dimacs, set.txt and labels.txt, with vertices from 1, and trial.json.

        A graph with names also gets names.txt. Only unmodified earlier outputs are replaced, unless
        `force` is set. Either all files are written or none, and no earlier one is left stale.
        """
        directory, graph = expand_user_path(folder), self.graph
        guard = OutputGuard(self.inputs, force=force)
        contents: dict[str, Iterable[object]] = {"labels.txt": self.omega.labels.tolist()}
        if self.vertices is not None:
            contents["set.txt"] = (self.vertices + 1).tolist()
        elif guard.is_recorded_output(directory / "set.txt"):
            contents["set.txt"] = []
        if graph.names is not None:
            contents["names.txt"] = graph.names
        elif guard.is_recorded_output(directory / "names.txt"):
            contents["names.txt"] = range(1, graph.n + 1)

        names = [_RECORD_FILE, _GRAPH_FILE, *contents]
        guard.check(*(directory / name for name in names))
        with ExitStack() as stack:
            temp_paths = {
                name: stack.enter_context(guard.replace_file(directory / name)) for name in names
            }
            write_graph(graph, temp_paths[_GRAPH_FILE], "dimacs")
            for name, items in contents.items():
                temp_paths[name].write_text("".join(f"{item}\n" for item in items), "utf-8")
            record = self.facts | {"differences": self.differences}
            temp_paths[_RECORD_FILE].write_text(json.dumps(record, indent=2) + "\n")


@reset_plugin_files_on_exit()
def replay(
    store: str | Path,
    *,
    trial: int = 0,
    algorithm: str | None = None,
    model: str | None = None,
    instance: str | None = None,
    run: int | None = None,
    suite_folder: str | Path | None = None,
) -> Replay:
    """Rebuild a trial. `algorithm` and `model` are words of their titles, such as `local rounds=2`.

    A set that the store kept is verified as it is; any other is computed again. The files
    that this trial needs are loaded from where they were, or from `suite_folder`.

    Parameters
    ----------
    store
        The store that has the trial.
    trial
        The trial's number, from 0.
    algorithm, model, instance
        Enough words of each title to identify it. `instance` is a graph of a data set.
    run
        An earlier run of the store, counted from 1. By default the last.
    suite_folder
        The current directory of the suite's plugin and input files.

    Examples
    --------
    >>> import tempfile
    >>> import lowdeg_bench as lb
    >>> suite = {"trials": 1, "models": [{"gnp": {"n": 20, "d": 3}}], "algorithms": ["greedy"]}
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     trial = replay(lb.run(suite, f"{directory}/store.sqlite", quiet=True).store)
    >>> trial.graph.is_independent(trial.vertices), len(trial.differences)
    (True, 0)
    """
    with open_store(store) as reader:
        manifest = reader.read_manifest(run)
        cell, series = _select_series(manifest, model, algorithm, instance)
        if not (row := reader.read_trial(series.key, trial)):
            raise InputError(f"{store} has no trial {trial} of {_format_title(cell, series)}")
        suite = StoredSuite(reader, manifest, suite_folder)
    with wrap_plugin_errors(_format_title(cell, series)):
        inputs, mask, objective, differences = suite.rebuild(cell, series, row)
    stored_fields = ("trial", "status", "message", "n", "edges", "kept", "errors", "norm2")
    facts = get_setting_fields(cell) | {key: getattr(row, key) for key in stored_fields}
    facts |= get_problem_fields(manifest) | {"objective": objective, "instance": series.instance}
    return Replay(
        graph=inputs.get_graph(),
        omega=inputs.get_omega(),
        vertices=None if mask is None else np.flatnonzero(mask),
        facts=facts,
        differences=differences,
        inputs=[*suite.list_input_files(), *iter_store_inputs(store)],
        problem=suite.problem,
    )


def _format_title(cell: Cell, series: SeriesKeys) -> str:
    instance = f" ({series.instance})" if series.instance else ""
    return f"{cell.algorithm.title} on {cell.model.title}{instance}"


def _select_series(
    manifest: RunManifest, model: str | None, algorithm: str | None, instance: str | None
) -> tuple[Cell, SeriesKeys]:
    choices = [(cell, series) for cell in manifest.cells for series in cell.series]
    for option, query, get_title in (
        ("model", model, lambda cell, _: cell.model.title),
        ("algorithm", algorithm, lambda cell, _: cell.algorithm.title),
        ("instance", instance, lambda _, series: series.instance or ""),
    ):
        titles = [get_title(*choice) for choice in choices]
        matching = _match_titles(query, titles) if query else set(titles)
        if not matching:
            raise InputError(describe_unknown_name(option, query or "", set(titles)))
        if len(matching) > 1:
            listing = "".join(f"\n  {text}" for text in sorted(matching)[:_MAX_LISTED_TITLES])
            raise InputError(f"choose one with --{option}, by enough of its words:{listing}")
        choices = [choice for choice, text in zip(choices, titles, strict=True) if text in matching]
    return choices[0]


def _match_titles(query: str, titles: list[str]) -> set[str]:
    words = set(normalize_name(query).split())
    matches = {title for title in titles if words <= set(normalize_name(title).split())}
    return {query} if query in titles else matches
