"""Every model, algorithm, metric, reader and report at three sizes, by the API and the command.

The usual sparse graph is G(10^5, 20/n) and the usual dense one G(3162, 1/2). The large size has
ten times the edges, and the small one a hundredth. Work that is slow by nature gets a share of
those sizes. Command times include start-up, sampling and the store.
"""

import json
import os
import pickle
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import networkx
import numpy as np
import scipy.io
import scipy.sparse

import lowdeg_bench as lb
import peers
from lowdeg_bench.loading.registry import get_installed_registry
from lowdeg_bench.reporting.formats import EXPORT_FORMATS, REPORT_FORMATS
from measurement import COMMAND, format_duration, format_ratio, measure_median_seconds, run_measured

SIZES = (0.01, 1, 10)
MAX_GROWTH = 30  # for ten times the size; past the caches, linear work grows by more than 10
_FIRST_VERTEX = ["sh", "-c", "cat > /dev/null; echo 1"]
_OVERRIDES = {  # name: (parameters, scale relative to the usual size)
    "amp": ({"size": 10}, 1),
    "belief_propagation": ({}, 0.1),
    "best_of": ({"algorithm": "greedy", "k": 10}, 1),
    "chils": ({"seconds": 0.1}, 0.01),
    "command": ({"argv": _FIRST_VERTEX}, 1),
    "compiled": ({"rule": {"local": {"rounds": 1, "active_degree": 3}}, "degree": 1}, 0.01),
    "edge_weighting": ({"steps": 10_000}, 0.1),
    "exact": ({"seconds": 0.2}, 0.1),
    "lowest_degree": ({}, 0.001),
    "low_degree_polynomial": ({"candidates": 1}, 0.1),
    "metropolis": ({}, 0.1),
    "milp": ({"seconds": 0.1}, 0.001),
    "networkx": ({}, 0.01),
    "online_mis": ({"seconds": 0.1}, 0.01),
    "portfolio": ({"seconds": 0.1}, 0.1),
    "redumis": ({"seconds": 0.1}, 0.0003),
    "spectral": ({"size": 10}, 1),
    "top_degree": ({"size": 10}, 1),
    "two_class_polynomial": ({"degree": 8}, 0.03),
    "influence": ({}, 0.1),
    "overlap_gap": ({}, 0.001),
    "overlaps": ({}, 0.1),
    "path": ({"checkpoints": 100}, 0.1),
    "rare_delta": ({}, 0.01),
}


@dataclass(frozen=True)
class SurveyRow:
    work: str
    usual: str
    api: tuple
    command: tuple
    peak: int
    peer: str = ""

    @property
    def is_steep(self):
        return self.api[2] > MAX_GROWTH * self.api[1]

    def to_row(self):
        return {
            "Work": self.work,
            "Usual size": self.usual,
            "API: small, usual, large": ", ".join(map(format_duration, self.api)),
            "Growth": format_ratio(self.api[2] / self.api[1])
            + (" **steep**" if self.is_steep else ""),
            "Command, s": ", ".join(f"{seconds:.1f}" for seconds in self.command),
            "Peak, MB": f"{self.peak / 1e6:,.0f}",
            "Peer, at the usual size": self.peer,
        }


def _iter_models(scale=1):
    """Yield the sparse and the dense model as (name, parameters) at `SIZES` times `scale`."""
    yield [("gnp", {"n": max(round(1e5 * scale * size), 30), "d": 20}) for size in SIZES]
    yield [("gnp_half", {"n": round(3162 * (scale * size) ** 0.5)}) for size in SIZES]


def _time_api_call(function):
    """Return the time of one call of `function` if over 0.5 s, or else the median of three."""
    start = time.perf_counter()
    function()
    seconds = time.perf_counter() - start
    return seconds if seconds > 0.5 else measure_median_seconds(function, repeats=3)[0]


def _run_command(seed, model, algorithm="greedy", metrics="size", **options):
    with tempfile.TemporaryDirectory() as directory:
        suite = {"seed": seed, "trials": 1, "models": dict([model]), "algorithms": algorithm}
        Path(directory, "suite.yaml").write_text(json.dumps(suite | {"metrics": metrics}))
        return run_measured([COMMAND, "run", "suite.yaml"], cwd=directory, **options)


def _measure_row(work, usual, cases, peer=None):
    """Return a row from `cases`: for each size, the API call and the command's measurements."""
    api, runs, peer_text = [], [], ""
    for index, (call, run) in enumerate(cases):
        if not index:
            call()  # compiles
        api.append(_time_api_call(call))
        runs.append(run)
        if peer and index == 1:
            peer_text = f"{format_ratio(_time_api_call(peer[1]) / api[1])} {peer[0]}"
    return SurveyRow(work, usual, tuple(api), tuple(r[0] for r in runs), runs[-1][2], peer_text)


def _format_title(model):
    return " ".join([model[0], *(f"{key}={value}" for key, value in model[1].items())])


def _sample_instance(seed, model):
    built_model = lb.model(model[0], **model[1])
    graph = built_model.sample(np.random.default_rng(seed))
    return built_model, graph, lb.Randomness.from_seed(graph.n, seed)


def measure_models(seed):
    sparse, dense = _iter_models()
    regular = [("regular", params) for _, params in sparse]
    half = [("regular", {"n": 2 * (p["n"] // 6), "d": p["n"] // 6}) for _, p in dense]
    attached = [("barabasi_albert", {"n": params["n"], "m": 10}) for _, params in sparse]
    cliques = [("rb", {"cliques": round(50 * size**0.5), "size": 22, "p": 0.5}) for size in SIZES]
    for specs in (sparse, dense, regular, half, attached, cliques):
        rng = np.random.default_rng(seed)
        built_models = [lb.model(name, **params) for name, params in specs]
        cases = (
            (lambda m=m, r=rng: m.sample(r), _run_command(seed, s))
            for m, s in zip(built_models, specs, strict=True)
        )
        yield _measure_row(
            f"`{specs[0][0]}`", _format_title(specs[1]), cases, peers.get_sampler(built_models[1])
        )


def measure_algorithms(seed):
    for name in sorted(get_installed_registry().group_by_name("algorithm")):
        params, scale = _OVERRIDES.get(name, ({}, 1))
        for specs in _iter_models(scale):
            peer = peers.get_luby(_sample_instance(seed, specs[1])[1]) if name == "greedy" else None
            cases = (_create_algorithm_case(seed, model, name, params) for model in specs)
            with suppress(lb.Skip):  # an algorithm may decline a model
                yield _measure_row(f"`{name}`", _format_title(specs[1]), cases, peer)


def _create_algorithm_case(seed, model, name, params):
    built_model, graph, omega = _sample_instance(seed, model)
    algorithm = lb.algorithm(name, **params)
    algorithm.setup(built_model)
    return lambda: lb.execute(algorithm, graph, omega), _run_command(seed, model, {name: params})


def measure_metrics(seed):
    for name, [entry] in sorted(get_installed_registry().group_by_name("metric").items()):
        if not issubclass(entry.cls, lb.CellMetric):  # those are part of every run and report
            params, scale = _OVERRIDES.get(name, ({}, 1))
            for specs in _iter_models(scale):
                cases = (_create_metric_case(seed, model, name, params) for model in specs)
                with suppress(lb.Skip):  # a metric may decline a model
                    yield _measure_row(f"`{name}` of `local`", _format_title(specs[1]), cases)


def _create_metric_case(seed, model, name, params):
    built_model, graph, omega = _sample_instance(seed, model)
    metric, algorithm = lb.metric(name, **params), lb.algorithm("local")
    trial_fields = {"model": built_model, "algorithm": algorithm, "graph": graph, "omega": omega}
    trial_fields |= {
        "output": lb.execute(algorithm, graph, omega),
        "phi": built_model.references()["phi"],
    }

    def measure():
        return metric.summarize([metric.measure(lb.Trial(**trial_fields, number=0, seed=seed))])

    return measure, _run_command(seed, model, "local", {name: params})


def _wrap_networkx_writer(write):
    return lambda graph, path: write(graph.to_networkx(), path)


def _write_cnf(graph, path):
    """Write to `path` a random 3-SAT formula with as many literals as `graph` has vertices."""
    rng, clauses, variables = np.random.default_rng(graph.num_edges), graph.n // 3, graph.n // 13
    rows = (rng.integers(variables, size=(clauses, 1)) + np.arange(3)) % max(variables, 3) + 1
    rows *= rng.choice([-1, 1], rows.shape)
    header = f"p cnf {max(variables, 3)} {clauses}"
    np.savetxt(path, rows, "%d %d %d 0", header=header, comments="")


_WRITERS = {
    ".adjlist": _wrap_networkx_writer(networkx.write_adjlist),
    ".gml": _wrap_networkx_writer(networkx.write_gml),
    ".graphml": _wrap_networkx_writer(networkx.write_graphml),
    ".net": _wrap_networkx_writer(networkx.write_pajek),
    ".s6": _wrap_networkx_writer(networkx.write_sparse6),
    ".g6": _wrap_networkx_writer(networkx.write_graph6),
    ".json": _wrap_networkx_writer(
        lambda g, path: path.write_text(json.dumps(networkx.node_link_data(g)))
    ),
    ".gpickle": _wrap_networkx_writer(lambda g, path: path.write_bytes(pickle.dumps(g))),
    ".npz": lambda graph, path: scipy.sparse.save_npz(path, graph.to_scipy(), compressed=False),
    ".mat": lambda graph, path: scipy.io.savemat(path, {"A": graph.to_scipy()}),
    ".npy": lambda graph, path: np.save(path, graph.to_scipy().toarray().astype(np.uint8)),
    ".cnf": _write_cnf,
}


def _read_graph(path):
    path.touch()  # or the graph would come from this process's cache
    return lb.model("file", path=path).sample(None)


def _write_graph(graph, path):
    if path.suffix in (".dimacs", ".metis"):
        return lb.write_graph(graph, path, path.suffix[1:])
    if path.suffix in _WRITERS:
        return _WRITERS[path.suffix](graph, path)
    n, m = graph.n, graph.num_edges
    head, line = {
        ".gr": (f"p td {n} {m}\n", "%d %d\n"),
        ".mtx": (f"%%MatrixMarket matrix coordinate pattern symmetric\n{n} {n} {m}\n", "%d %d\n"),
        ".txt": ("", "%d %d\n"),
        ".csv": ("source,target\n", "%d,%d\n"),
    }[path.suffix]
    with path.open("w") as file:
        file.write(head)
        for rows in np.array_split(graph.edges()[:, ::-1] + 1, 100):
            file.write(line * len(rows) % tuple(rows.ravel().tolist()))
    return None


def measure_readers(seed):
    sparse, dense = _iter_models()
    small_sparse, small_dense = _iter_models(0.01)  # networkx writes these slowly
    for extension, specs in [
        *((e, sparse) for e in ("dimacs", "gr", "mtx", "txt", "csv", "metis")),
        *((e, sparse) for e in ("npz", "mat", "cnf")),
        *((e, small_sparse) for e in ("adjlist", "gml", "graphml", "net", "s6", "json", "gpickle")),
        ("dimacs", dense),
        ("npy", small_dense),
        ("g6", small_dense),
    ]:
        with tempfile.TemporaryDirectory() as directory:
            paths = [Path(directory, f"{index}.{extension}") for index in range(3)]
            for model, path in zip(specs, paths, strict=True):
                _write_graph(_sample_instance(seed, model)[1], path)
            cases = (
                (
                    lambda path=path: _read_graph(path),
                    run_measured([COMMAND, "solve", path, "--algorithm", "greedy"]),
                )
                for path in paths
            )
            yield _measure_row(
                f"read `.{extension}`", _format_title(specs[1]), cases, peers.get_reader(paths[1])
            )


def measure_reports(seed):
    suite = {"seed": seed, "models": {"gnp": {"n": 50, "d": [2, 3, 4, 5, 6]}}}
    suite["algorithms"] = ["greedy", "min_degree", {"local": {"rounds": [1, 2]}}]
    with tempfile.TemporaryDirectory() as directory:
        stores = [
            lb.run(
                suite | {"trials": round(1000 * size)},
                Path(directory, f"{size}.sqlite"),
                quiet=True,
            ).store
            for size in SIZES
        ]

        def export(store, format):
            with open(os.devnull, "w") as file:  # noqa: PTH123
                lb.report(store).export(file, format)

        plots, values = Path(directory, "plots"), "size,gap,seconds"
        calls = {  # each command line without its store, and the equivalent API call
            f"report --format {f}": lambda s, f=f: lb.report(s).render(f) for f in REPORT_FORMATS
        }
        calls[f"report --across model --value {values}"] = lambda s: lb.report(s).render(
            across="model", value=values
        )
        calls["report --at 1"] = lambda s: lb.report(s, at=1).render()
        calls |= {f"export --format {f}": lambda s, f=f: export(s, f) for f in EXPORT_FORMATS}
        calls["plot"] = lambda s: lb.report(s).plot(plots)
        calls["plot --only anytime"] = lambda s: lb.report(s).plot(plots, only="anytime")
        for line, call in calls.items():
            command, *arguments = line.split()
            cases = (
                (
                    lambda s=s, c=call: c(s),
                    run_measured([COMMAND, command, s, *arguments], cwd=directory),
                )
                for s in stores
            )
            yield _measure_row(f"`{line}`", "20 cells, 20,000 trials", cases)
