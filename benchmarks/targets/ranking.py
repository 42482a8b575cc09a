"""Coverage and false verdicts at 5 trials and on data sets, and the family-wise error of ties."""

import numpy as np

import lowdeg_bench as lb
from interval_calibration import (
    measure_calibration,
    measure_family_wise_error,
    sample_data_set_pool,
    sample_pools,
    shuffle_pool,
)
from measurement import TargetResult

RUN_COUNT = 2000
POOL_SIZE = 400


def _sample_data_set(file_count, seed):
    """Return greedy's runs on `file_count` graphs, with 30 to 1000 vertices."""
    rng = np.random.default_rng(seed)
    sizes = np.geomspace(30, 1000, file_count).astype(int).tolist()
    graphs = [lb.model("gnp", n=n, d=10).sample(rng) for n in sizes]
    return sample_data_set_pool(graphs, lb.algorithm("greedy"), POOL_SIZE, seed)


def _sample_model(model, seed):
    return sample_pools(model, [lb.algorithm("greedy")], POOL_SIZE, seed)[0]


def _check_calibration(work, pool, other, trials, seed):
    coverage, rate = measure_calibration(pool, other, runs=RUN_COUNT, seed=seed, trials=trials)
    worst = min(coverage, key=coverage.get)
    name = f"{work}, {trials} trials: least coverage of {len(coverage)} intervals"
    text = f"{coverage[worst]:.1%} ({worst})"
    yield TargetResult(name, text, "", "", "≥ 93%", coverage[worst] >= 0.93)
    name = f"{work}, {trials} trials: false verdicts"
    yield TargetResult(name, f"{rate:.1%}", "", "", "≤ 5%", rate <= 0.05)


def _check_ties(work, pool, trials, seed):
    for count in (3, 10):
        rate = measure_family_wise_error(
            pool, algorithm_count=count, trials=trials, runs=RUN_COUNT, seed=seed
        )
        name = f"{work}, {trials} trials: family-wise error of {count} equal algorithms"
        yield TargetResult(name, f"{rate:.1%}", "", "", "≤ 5%", rate <= 0.05)


def measure_five_trials(seed):
    models = {
        "G(1000, 20/n)": lb.model("gnp", n=1000, d=20),
        "G(100, 1/2)": lb.model("gnp_half", n=100),
    }
    for work, model in models.items():
        pool = _sample_model(model, seed)
        yield from _check_calibration(work, pool, shuffle_pool(pool, seed), 5, seed)
        yield from _check_ties(work, pool, 5, seed)


def measure_skewed_differences(seed):
    """Compare greedy with its own first rounds, whose set it contains and often equals."""
    algorithms = [lb.algorithm("greedy"), *(lb.algorithm("local", rounds=r) for r in (4, 5))]
    greedy, *others = sample_pools(lb.model("gnp", n=1000, d=20), algorithms, POOL_SIZE, seed)
    for algorithm, other in zip(algorithms[1:], others, strict=True):
        work = f"local rounds={algorithm.rounds} against greedy, G(1000, 20/n)"
        for trials in (5, 10):
            yield from _check_calibration(work, other, greedy, trials, seed)


def measure_data_sets(seed):
    for file_count in (4, 15):
        pool, work = _sample_data_set(file_count, seed), f"{file_count} files"
        for trials in (2, 5):
            yield from _check_calibration(work, pool, shuffle_pool(pool, seed), trials, seed)
        yield from _check_ties(work, pool, 1, seed)
