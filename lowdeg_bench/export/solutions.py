"""Export of every trial's solution with its graph, as text files that any script can check."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lowdeg_bench.errors import InputError
from lowdeg_bench.export.file_names import group_series_by_stem, reserve_stem
from lowdeg_bench.export.rebuilding import StoredSuite, get_problem_fields
from lowdeg_bench.export.verification import CHECKSUM_FILE, INDEX_FILE
from lowdeg_bench.graphs.writing import write_graph
from lowdeg_bench.kernels import Array
from lowdeg_bench.loading.files import reset_plugin_files_on_exit
from lowdeg_bench.store.database import open_store
from lowdeg_bench.store.inputs import iter_store_inputs
from lowdeg_bench.store.manifest import Cell, RunManifest, SeriesKeys, get_setting_fields
from lowdeg_bench.store.reading import StoreReader
from lowdeg_bench.store.records import TrialRow
from lowdeg_bench.system.outputs import OutputGuard, compute_sha256
from lowdeg_bench.system.paths import expand_user_path

_ROW_FIELDS = ("trial", "status", "n", "edges", "errors", "seconds")


@dataclass(frozen=True)
class ExportedSolutions:
    """The result of `export_solutions`.

    Attributes
    ----------
    records
        The rows of solutions.jsonl, one for each trial.
    omissions
        A message for each model or algorithm that was left out because its code is unavailable.
    """

    records: list[dict[str, Any]]
    omissions: list[str]


class _Trial(NamedTuple):
    """A stored trial, and the paths of its files relative to the output directory."""

    cell: Cell
    series: SeriesKeys
    row: TrialRow
    graph_name: str
    solution_name: str


@reset_plugin_files_on_exit()
def export_solutions(
    store: str | Path,
    folder: str | Path,
    *,
    run: int | None = None,
    suite_folder: str | Path | None = None,
    force: bool = False,
) -> ExportedSolutions:
    """Write each trial's solution, its graph and its claimed value, for `verify` or any script.

    Parameters
    ----------
    store
        A store that `run` wrote.
    folder
        The output directory. It gets solutions.jsonl, SHA256SUMS, graphs/ and solutions/.
    run, suite_folder, force
        As for `export_graphs`.

    Examples
    --------
    >>> import tempfile, lowdeg_bench as lb
    >>> suite = {"models": [{"gnp": {"n": 9, "p": 0}}], "algorithms": ["greedy"], "trials": 2}
    >>> with tempfile.TemporaryDirectory() as output:
    ...     results = lb.run(suite, f"{output}/store.sqlite", workers=1, quiet=True)
    ...     exported = export_solutions(results.store, output)
    ...     lb.verify(output).is_valid, [record["objective"] for record in exported.records]
    (True, [9, 9])
    """
    directory = expand_user_path(folder)
    with open_store(store) as reader:
        manifest = reader.read_manifest(run)
        trials = list(_iter_trials(reader, manifest))
        suite = StoredSuite(reader, manifest, suite_folder)
    guard = OutputGuard([*suite.list_input_files(), *iter_store_inputs(store)], force=force)
    names = chain.from_iterable(
        (trial.graph_name, trial.solution_name) for trial in trials if trial.row.status == "ok"
    )
    guard.check(*(directory / name for name in dict.fromkeys([INDEX_FILE, CHECKSUM_FILE, *names])))
    records = []
    checksums: dict[str, str] = {}
    for cell, series, row, graph_name, solution_name in trials:
        record = get_problem_fields(manifest) | _build_record(cell, series, row)
        rebuilt = suite.rebuild_for_export(cell, series, row) if row.status == "ok" else None
        if rebuilt and rebuilt.mask is not None:
            if graph_name not in checksums:
                with guard.replace_file(directory / graph_name) as path:
                    write_graph(rebuilt.inputs.get_graph(), path, "dimacs")
                    checksums[graph_name] = compute_sha256(path)
            with guard.replace_file(directory / solution_name) as path:
                _write_vertices(rebuilt.mask, path)
                checksums[solution_name] = compute_sha256(path)
            record |= {
                "graph": graph_name,
                "solution": solution_name,
                "objective": rebuilt.objective,
            }
        elif row.status == "ok":
            record["status"] = "omitted"
        records.append(record)
    if not checksums:
        raise InputError("\n".join(suite.omissions) or f"{store} has no trial with a solution")
    with guard.open_text(directory / INDEX_FILE) as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    checksums[INDEX_FILE] = compute_sha256(directory / INDEX_FILE)
    with guard.open_text(directory / CHECKSUM_FILE) as file:
        file.writelines(f"{checksum}  {name}\n" for name, checksum in checksums.items())
    return ExportedSolutions(records, suite.omissions)


def _iter_trials(store: StoreReader, manifest: RunManifest) -> Iterator[_Trial]:
    """Yield the stored trials of `manifest`, with those on one graph in succession."""
    for graph_stem, members in group_series_by_stem(manifest).items():
        trials = []
        used_stems: set[str] = set()
        for cell, series in members:
            prefix = f"solutions/{graph_stem}/{reserve_stem(cell.algorithm.title, used_stems)}"
            for row in store.iter_trials(series.key, cell.trials):
                number = f"-{row.trial:06}"
                graph_name = f"graphs/{graph_stem}{'' if series.instance else number}.dimacs"
                trials.append(_Trial(cell, series, row, graph_name, f"{prefix}{number}.txt"))
        yield from sorted(trials, key=lambda trial: trial.row.trial)


def _build_record(cell: Cell, series: SeriesKeys, row: TrialRow) -> dict[str, Any]:
    """Return the index row of a trial, with no files or objective yet."""
    labels = {"model_label": cell.model.title, "algorithm_label": cell.algorithm.title}
    record = {"graph": None, "solution": None, "objective": None, "instance": series.instance}
    values = {key: getattr(row, key) for key in _ROW_FIELDS}
    return record | values | labels | get_setting_fields(cell)


def _write_vertices(mask: Array, path: Path) -> None:
    path.write_text("".join(f"{v}\n" for v in (np.flatnonzero(mask) + 1).tolist()))
