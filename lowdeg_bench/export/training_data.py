"""Export of a store's graphs as .npz training files, each labelled with its best set."""

import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lowdeg_bench.errors import InputError
from lowdeg_bench.export.file_names import group_series_by_stem
from lowdeg_bench.export.rebuilding import StoredSuite
from lowdeg_bench.graphs.graph import Graph
from lowdeg_bench.interfaces.problem import IndependentSet
from lowdeg_bench.kernels import Array
from lowdeg_bench.loading.files import reset_plugin_files_on_exit
from lowdeg_bench.store.database import open_store
from lowdeg_bench.store.inputs import iter_store_inputs
from lowdeg_bench.store.manifest import Cell, RunManifest, SeriesKeys
from lowdeg_bench.store.reading import StoreReader
from lowdeg_bench.store.records import TrialRow
from lowdeg_bench.summary.outcomes import get_sign
from lowdeg_bench.system.outputs import OutputGuard
from lowdeg_bench.system.paths import expand_user_path


@dataclass(frozen=True)
class ExportedGraphs:
    """The result of `export_graphs`.

    Attributes
    ----------
    files
        The files that it wrote.
    unlabelled
        The number of graphs that it left out, since no algorithm has a set on them.
    others
        The directory's other .npz files, which the model `file` would also load.
    omissions
        A message for each model or algorithm that was left out because its code is unavailable.
    """

    files: list[Path]
    unlabelled: int
    others: list[Path]
    omissions: list[str]


class _Label(NamedTuple):
    """The stored trial whose set labels a graph."""

    cell: Cell
    series: SeriesKeys
    row: TrialRow

    def get_sort_key(self, sign: int) -> tuple[float, bool, float]:
        """Return a key that ranks by `sign` times the objective, then by the cost of rebuilding."""
        row = self.row
        return sign * (row.objective or 0), row.vertices is not None, -(row.seconds or 0)


@reset_plugin_files_on_exit()
def export_graphs(
    store: str | Path,
    folder: str | Path,
    *,
    run: int | None = None,
    suite_folder: str | Path | None = None,
    force: bool = False,
) -> ExportedGraphs:
    """Write a store's graphs with their best verified sets, to train a learned solver on.

    Each file has `num_nodes`, `edge_index` and the mask `y`, as PyTorch Geometric names them. A
    weighted problem adds `weights`, and any problem but the independent set adds its name as
    `problem`. The model `file` reads the directory back, and counts `y` for no other problem.

    Parameters
    ----------
    store
        A store that `run` wrote.
    folder
        The output directory.
    run
        Take the suite as it was in this earlier run.
    suite_folder
        The directory of the suite's plugin and input files, if they have moved.
    force
        Replace existing files that are not unmodified earlier outputs.

    Examples
    --------
    >>> import tempfile, lowdeg_bench as lb
    >>> suite = {"models": [{"gnp": {"n": 9, "p": 0}}], "algorithms": ["greedy"], "trials": 2}
    >>> with tempfile.TemporaryDirectory() as output:
    ...     results = lb.run(suite, f"{output}/store.sqlite", workers=1, quiet=True)
    ...     [int(np.load(path)["y"].sum()) for path in export_graphs(results.store, output).files]
    [9, 9]
    """
    directory = expand_user_path(folder)
    with open_store(store) as reader:
        manifest = reader.read_manifest(run)
        labels_by_name, unlabelled = _select_labels(reader, manifest)
        suite = StoredSuite(reader, manifest, suite_folder)
    labels = {directory / name: label for name, label in labels_by_name.items()}
    if not labels:
        raise InputError(f"{store} has no trial that ended with a set, so there is no label")
    guard = OutputGuard([*suite.list_input_files(), *iter_store_inputs(store)], force=force)
    existing_files = sorted(directory.glob("*.npz"))
    guard.check(next(iter(labels)), *(path for path in existing_files if path in labels))
    files = []
    for path, label in labels.items():
        rebuilt = suite.rebuild_for_export(*label)
        if rebuilt and rebuilt.mask is not None:
            with guard.replace_file(path) as temp_path:
                _write_npz(
                    temp_path, rebuilt.inputs.get_graph(), rebuilt.mask, manifest.problem.name
                )
            files.append(path)
    if not files:
        raise InputError("\n".join(suite.omissions))
    others = sorted(set(existing_files) - set(files))
    return ExportedGraphs(files, unlabelled, others, suite.omissions)


def _select_labels(store: StoreReader, manifest: RunManifest) -> tuple[dict[str, _Label], int]:
    """Return the best label for each file name, and the number of graphs that have no label."""
    labels: dict[str, _Label] = {}
    graph_count = 0
    sign = get_sign(manifest.problem)
    for stem, members in group_series_by_stem(manifest).items():
        is_fixed = members[0][1].instance is not None  # all trials share one graph of a data set
        graph_count += 1 if is_fixed else max(cell.trials for cell, _ in members)
        candidates = (
            _Label(cell, series, row)
            for cell, series in members
            for row in store.iter_trials(series.key, cell.trials)
            if row.status == "ok"
        )
        best: dict[int, _Label] = {}
        for label in candidates:
            number = 0 if is_fixed else label.row.trial
            best[number] = max(best.get(number, label), label, key=lambda c: c.get_sort_key(sign))
        for number, label in sorted(best.items()):
            labels[f"{stem}.npz" if is_fixed else f"{stem}-{number:06}.npz"] = label
    return labels, graph_count - len(labels)


def _write_npz(path: Path, graph: Graph, mask: Array, problem_name: str) -> None:
    """Write like `numpy.savez`, which would copy the edges twice more."""
    shape = 2, 2 * graph.num_edges
    header = {"descr": np.dtype(np.int64).str, "fortran_order": False, "shape": shape}
    arrays = {"num_nodes": np.array(graph.n, np.int64), "y": mask}
    if graph.weights is not None:
        arrays["weights"] = graph.weights
    if problem_name != IndependentSet.name:
        arrays["problem"] = np.array(problem_name)
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.lib.format.write_array(member, array)
        with archive.open("edge_index.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(member, header)
            member.write(np.repeat(np.arange(graph.n, dtype=np.int64), graph.degrees).data)
            member.write(graph.csr[1].astype(np.int64).data)
