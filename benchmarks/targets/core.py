"""Sampling, greedy and memory."""

import time
from functools import partial

import numpy as np
import rustworkx

import lowdeg_bench as lb
from measurement import TargetResult, check_peak_memory, format_duration, format_ratio
from peers import run_networkit_luby


def _run_trial(model, seed):
    graph = model.sample(np.random.default_rng(seed))
    return graph, lb.execute(lb.algorithm("greedy"), graph, lb.Randomness.from_seed(graph.n, seed))


def _time_call(function):
    """Return the seconds of a call of `function`, without the deallocation of its result."""
    start = time.perf_counter()
    result = function()
    seconds = time.perf_counter() - start
    del result
    return seconds


def _format_range(values, format_value):
    return f"{format_value(min(values))} to {format_value(max(values))}"


def _check_speedup_range(work, ours, peer_name, peer, target, run_count):
    """Return a row with the lowest and highest speedup. The lowest must reach `target`.

    The two sides alternate after one warm-up call each, so every timed call of `ours` directly
    follows a call of `peer`. A run is one call of each.
    """
    runs = [(_time_call(ours), _time_call(peer)) for _ in range(run_count + 1)][1:]
    our_seconds, peer_seconds = np.transpose(runs)
    ratios = peer_seconds / our_seconds
    return TargetResult(
        f"{work} ({run_count} runs)",
        _format_range(our_seconds, format_duration),
        f"{peer_name}: {_format_range(peer_seconds, format_duration)}",
        _format_range(ratios, format_ratio),
        f"≥ {target:g}x",
        min(ratios) >= target,
    )


def measure_sampling(seed):
    model = lb.model("gnp", n=10**6, d=20)
    yield _check_speedup_range(
        "Sample G(10^6, 20/n)",
        lambda: model.sample(np.random.default_rng(seed)),
        "rustworkx",
        lambda: rustworkx.undirected_gnp_random_graph(10**6, 20e-6, seed),
        target=4,
        run_count=15,
    )


def measure_greedy(seed):
    for name, model, target in (
        ("G(10^6, 20/n)", lb.model("gnp", n=10**6, d=20), 15),
        ("G(5000, 1/2)", lb.model("gnp_half", n=5000), 100),
    ):
        yield _check_speedup_range(
            f"Sample {name}, run greedy, verify",
            partial(_run_trial, model, seed),
            "NetworKit",
            partial(run_networkit_luby, model.n, model.probability),
            target=target,
            run_count=7,
        )


def measure_greedy_memory(seed):
    for name, model, gigabytes in (
        ("G(10^7, 20/n)", "'gnp', n=10**7, d=20", 2.5),
        ("G(10^5, 1/2)", "'gnp_half', n=10**5", 2),
    ):
        code = (
            f"graph = lb.model({model}).sample(np.random.default_rng({seed}))\n"
            f"lb.execute(lb.algorithm('greedy'), graph, lb.Randomness.from_seed(graph.n, {seed}))"
        )
        yield check_peak_memory(f"Peak memory of greedy on {name}", code, gigabytes)
