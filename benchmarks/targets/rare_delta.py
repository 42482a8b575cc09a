"""`rare_delta` against greedy's exact delta, and its processor time beside its algorithm calls."""

import time

import numpy as np

import lowdeg_bench as lb
from measurement import TargetResult, check_cost

_COVERAGE_RUNS = 100


def _create_trial(model, algorithm, k, seed):
    graph = model.sample(np.random.default_rng(seed))
    omega = lb.Randomness.from_seed(graph.n, seed)
    output = lb.execute(algorithm, graph, omega)
    inputs = {"model": model, "algorithm": algorithm, "graph": graph, "omega": omega}
    return lb.Trial(**inputs, output=output, number=0, seed=seed, target=lb.Target(k=k))


def _estimate_greedy_delta(model, k, seed, **params):
    metric = lb.metric("rare_delta", **params)
    return metric.summarize([metric.measure(_create_trial(model, lb.algorithm("greedy"), k, seed))])


def measure_accuracy(seed):
    sparse, dense = lb.model("gnp", n=1000, d=20), lb.model("gnp_half", n=64)
    for model, k in ((sparse, 139), (sparse, 131), (sparse, 125), (dense, 3)):
        title = "G(1000, 20/n)" if model is sparse else "G(64, 1/2)"
        exact = model.compute_greedy_delta(k)
        ratio = _estimate_greedy_delta(model, k, seed)["delta"] / exact
        cells = f"{ratio * exact:.2e}", f"exact: {exact:.2e}", f"{ratio:.2f}x", "1/3x to 3x"
        yield TargetResult(f"Greedy's δ, {title}, k = {k}", *cells, 1 / 3 <= ratio <= 3)


def measure_coverage(seed):
    cases = [
        ({"n": 200, "d": 5}, 47, {"particles": 100, "moves": 10}),
        ({"n": 200, "d": 5}, 47, {"particles": 40, "moves": 4}),
        ({"n": 100, "d": 5}, 30, {}),
        ({"n": 100, "p": 0.2}, 10, {"moves": 10}),
    ]
    for model_params, k, params in cases:
        model = lb.model("gnp", **model_params)
        exact, seeds = model.compute_greedy_delta(k), range(seed, seed + _COVERAGE_RUNS)
        intervals = [_estimate_greedy_delta(model, k, run, **params)["delta_ci"] for run in seeds]
        coverage = np.mean([low <= exact <= high for low, high in intervals])
        work = f"Coverage of `rare_delta` {params or ''} on gnp {model_params}"
        cells = f"{coverage:.1%}", f"exact: {exact:.2e}", "", "≥ 90%"
        yield TargetResult(work, *cells, coverage >= 0.9)


def measure_overhead(seed):
    """Time a measurement, and the calls of `lb.execute` within it."""
    model, metric = lb.model("gnp", n=1000, d=20), lb.metric("rare_delta", particles=100, repeats=2)
    cases = ("greedy", {}, 125), ("local", {"rounds": 4}, 122), ("min_degree", {}, 182)
    for name, params, k in cases:
        trial = _create_trial(model, lb.algorithm(name, **params), k, seed)
        metric.replace(floor=0.1).measure(trial)  # compile
        run, call_seconds = trial.run, []

        def run_timed(graph, omega, run=run, call_seconds=call_seconds):
            start = time.process_time()
            output = run(graph, omega)
            call_seconds.append(time.process_time() - start)
            return output

        trial.run, start = run_timed, time.process_time()
        metric.measure(trial)
        seconds = time.process_time() - start
        work = f"`rare_delta` of `{name}`, G(1000, 20/n)"
        yield check_cost(work, seconds, "its calls", sum(call_seconds), 2)
