"""How each feature's CPU time and peak memory grow with its input.

Each feature runs at a tenth of its usual size, at that size, and at ten times it, through the
command line and through the Python API. A command's time includes start-up. The API is timed after
a warm-up call, so its growth from the usual size to the largest shows any superlinear cost.
"""

import json
import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import lowdeg_bench as lb
from measurement import COMMAND, TargetResult, format_duration, format_ratio, run_measured

_SCALES = (0.1, 1, 10)
_MAX_GROWTH = 20  # for ten times the input, which may no longer fit in the processor's cache
_PLANTED_ALGORITHMS = ("top_degree", "spectral", "amp")
_MEMBER_VERTICES, _MEMBER_EDGES = 30, 60  # of each graph in a data set

_DRIVER = """
import json, os, resource, sys
setup, code, *directories = sys.argv[1:]
exec(setup)
measurements = []
def get_usage():
    usages = [*map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))]
    return sum(u.ru_utime + u.ru_stime for u in usages), max(u.ru_maxrss for u in usages)
for directory in directories:
    os.chdir(directory)
    sizes = json.load(open("sizes.json"))
    start, _ = get_usage()
    exec(code, globals() | sizes)
    end, peak = get_usage()
    measurements.append((end - start, peak * (1 if sys.platform == "darwin" else 1024)))
print(json.dumps(measurements))
"""
_API_SETUP = """
import numpy as np, lowdeg_bench as lb
def sample(name, **params):
    return lb.model(name, **params).sample(np.random.default_rng(1))
def execute(graph, name, problem=None, **params):
    omega = lb.Randomness.from_seed(graph.n, 1)
    return lb.execute(lb.algorithm(name, **params), graph, omega, problem=problem)
def run(name):
    lb.run(f"{name}.yaml", f"{name}-{len(measurements)}.sqlite", workers=1, quiet=True)
def evaluate(count):
    with lb.Evaluator("tuning.yaml", workers=1) as evaluator:
        for index in range(count):
            evaluator.evaluate({"local": {"rounds": index + 1}}).cells
"""


@dataclass(frozen=True)
class _Feature:
    """A command's arguments and the equivalent Python code, which may use `_get_sizes`' names."""

    title: str
    arguments: str | None
    code: str


def _get_sizes(scale):
    """Return the input sizes at `scale`. A dense graph's size is its number of pairs."""
    return {
        "n": round(30_000 * scale),
        "side": round(math.sqrt(30_000 * scale)),
        "dense_n": round(1500 * math.sqrt(scale)),
        "planted_size": round(50 * scale**0.25),  # 1.3 sqrt(dense_n), so the difficulty is constant
        "polynomial_n": round(10_000 * scale),
        "graph_count": round(80 * scale),
        "evaluation_count": round(20 * scale),
        "particle_count": round(200 * scale),
    }


def _format_run_arguments(name):
    return f"run {name}.yaml --store {name}.sqlite --workers 1"


# The features that read a store come after the run that writes it.
_FEATURES = (
    _Feature("`tu`, a run on {graph_count:,} graphs", _format_run_arguments("tu"), "run('tu')"),
    _Feature("`ogb`, a run on {graph_count:,} graphs", _format_run_arguments("ogb"), "run('ogb')"),
    _Feature(
        "`coordinates`, {n:,} points",
        "solve points.csv --radius 1 -a greedy",
        "execute(sample('file', path='points.csv', radius=1), 'greedy')",
    ),
    _Feature(
        "`weighted_edgelist`, n = {n:,}",
        "solve weighted.txt --format weighted_edgelist --weighted -a min_degree",
        "execute(sample('file', path='weighted.txt', format='weighted_edgelist'), 'min_degree')",
    ),
    _Feature(
        "`--per-instance`, {graph_count:,} graphs",
        "report tu.sqlite --per-instance",
        "lb.report('tu.sqlite').render(per_instance=True)",
    ),
    _Feature(
        "`--spread sd`, {graph_count:,} graphs",
        "report tu.sqlite --spread sd",
        "lb.report('tu.sqlite').render(spread='sd')",
    ),
    _Feature(
        "`compare`, {graph_count:,} graphs",
        "compare tu.sqlite tu.sqlite",
        "str(lb.compare('tu.sqlite', 'tu.sqlite'))",
    ),
    _Feature(
        "`export --solutions`, {graph_count:,} graphs",
        "export tu.sqlite --solutions solutions",
        "lb.export_solutions('tu.sqlite', f'solutions-{len(measurements)}')",
    ),
    _Feature("`verify`, {graph_count:,} graphs", "verify solutions", "lb.verify('solutions')"),
    _Feature("`Evaluator`, {evaluation_count:,} calls", None, "evaluate(evaluation_count)"),
    _Feature(
        "`clique` on G({dense_n}, 1/2)",
        _format_run_arguments("clique"),
        "execute(sample('gnp_half', n=dense_n), 'min_degree', lb.problem('clique'))",
    ),
    _Feature(
        "`vertex_cover` on `unit_disk`, n = {n:,}",
        _format_run_arguments("vertex_cover"),
        "execute(sample('unit_disk', n=n, d=10), 'min_degree', lb.problem('vertex_cover'))",
    ),
    _Feature(
        "`king`, side {side:,}",
        _format_run_arguments("king"),
        "execute(sample('king', side=side, fill=0.8), 'greedy')",
    ),
    _Feature(
        "`top_degree`, `spectral` and `amp` on `planted`, n = {dense_n:,}",
        _format_run_arguments("planted"),
        "graph = sample('planted', n=dense_n, p=0.5, size=planted_size)\n"
        f"for name in {_PLANTED_ALGORITHMS}: execute(graph, name, size=planted_size)",
    ),
    _Feature(
        "`projection_polynomial`, n = {polynomial_n:,}",
        _format_run_arguments("projection"),
        "execute(sample('gnp', n=polynomial_n, d=20), 'projection_polynomial', degree=16)",
    ),
    _Feature(
        "`rare_delta`, {particle_count:,} particles",
        _format_run_arguments("rare_delta"),
        "run('rare_delta')",
    ),
)


def _build_suites(sizes):
    n, dense_n, planted_size = sizes["n"], sizes["dense_n"], sizes["planted_size"]
    return {
        "tu": {"models": {"file": {"path": "tu"}}, "algorithms": ["greedy", "min_degree"]},
        "ogb": {"models": {"file": {"path": "ogb"}}},
        "tuning": {"trials": 5, "models": {"gnp": {"n": 200, "d": 5}}},
        "clique": {"problem": "clique", "models": {"gnp_half": {"n": dense_n}}},
        "vertex_cover": {"problem": "vertex_cover", "models": {"unit_disk": {"n": n, "d": 10}}},
        "king": {"models": {"king": {"side": sizes["side"], "fill": 0.8}}, "algorithms": "greedy"},
        "planted": {
            "models": {"planted": {"n": dense_n, "p": 0.5, "size": planted_size}},
            "algorithms": [{name: {"size": planted_size}} for name in _PLANTED_ALGORITHMS],
            "metrics": "recovery",
        },
        "projection": {
            "models": {"gnp": {"n": sizes["polynomial_n"], "d": 20}},
            "algorithms": {"projection_polynomial": {"degree": 16}},
        },
        "rare_delta": {
            "models": {"gnp": {"n": 100, "d": 5}},
            "algorithms": "greedy",
            "target": {"k": 28},
            "metrics": {
                "rare_delta": {"particles": sizes["particle_count"], "moves": 2, "repeats": 2}
            },
        },
    }


def _write_data_sets(directory, graph_count, rng):
    """Write the same random graphs in the formats `tu` and `ogb`."""
    edges = rng.integers(0, _MEMBER_VERTICES, (graph_count, _MEMBER_EDGES, 2))
    edges[..., 1] = (edges[..., 0] + 1 + edges[..., 1] % (_MEMBER_VERTICES - 1)) % _MEMBER_VERTICES
    offsets = 1 + _MEMBER_VERTICES * np.arange(graph_count)[:, None, None]
    tables = {
        "tu/G_A.txt": (edges + offsets).reshape(-1, 2),
        "tu/G_graph_indicator.txt": np.repeat(np.arange(graph_count) + 1, _MEMBER_VERTICES),
        "ogb/edge.csv.gz": edges.reshape(-1, 2),
        "ogb/num-node-list.csv.gz": np.full(graph_count, _MEMBER_VERTICES),
        "ogb/num-edge-list.csv.gz": np.full(graph_count, _MEMBER_EDGES),
    }
    for name, table in tables.items():
        (directory / name).parent.mkdir(exist_ok=True)
        np.savetxt(directory / name, table, "%d", ",")


def _write_inputs(directory, sizes, seed):
    rng, n = np.random.default_rng(seed), sizes["n"]
    directory.mkdir()
    (directory / "sizes.json").write_text(json.dumps(sizes))
    for name, suite in _build_suites(sizes).items():
        defaults = {"seed": seed, "trials": 1, "algorithms": "min_degree"}
        (directory / f"{name}.yaml").write_text(json.dumps(defaults | suite))
    _write_data_sets(directory, sizes["graph_count"], rng)
    points = rng.random((n, 2)) * math.sqrt(n / 3)
    np.savetxt(directory / "points.csv", points, "%.4f", ",", header="x,y", comments="")
    graph = lb.model("gnp", n=n, d=4, weights="uniform").sample(rng)
    header = f"{n} {graph.num_edges}\n{' '.join(map(str, graph.weights.tolist()))}"
    np.savetxt(directory / "weighted.txt", graph.edges() + 1, "%d", header=header, comments="")


def _measure_usage(setup, code, directories):
    """Return the CPU seconds of `code` in each of `directories`, and the peak bytes so far."""
    argv = [sys.executable, "-c", _DRIVER, setup, code, *map(str, directories)]
    return json.loads(run_measured(argv)[1].splitlines()[-1])


def _format_usage(interface, measurements):
    times = ", ".join(format_duration(seconds) for seconds, _ in measurements)
    return f"{interface}: {times}; {measurements[-1][1] / 1e6:.0f} MB"


def measure_features(seed):
    """Yield a row for each feature. Run it twice if the kernels are not yet compiled."""
    with tempfile.TemporaryDirectory() as root:
        directories = [Path(root, str(scale)) for scale in _SCALES]
        for directory, scale in zip(directories, _SCALES, strict=True):
            _write_inputs(directory, _get_sizes(scale), seed)
        for feature in _FEATURES:
            _, *api = _measure_usage(_API_SETUP, feature.code, [directories[0], *directories])
            command_text = ""
            if feature.arguments:
                argv = [str(COMMAND), *feature.arguments.split()]
                code = f"subprocess.run({argv}, check=True, stdout=subprocess.DEVNULL)"
                command = _measure_usage("import subprocess", code, directories)
                command_text = _format_usage("command", command)
            growth = api[2][0] / api[1][0]
            yield TargetResult(
                feature.title.format(**_get_sizes(1)),
                _format_usage("API", api),
                command_text,
                format_ratio(growth),
                f"≤ {_MAX_GROWTH}x",
                growth <= _MAX_GROWTH,
            )
