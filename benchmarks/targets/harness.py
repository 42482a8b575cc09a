"""The overhead of the harness, measured through the command line.

A cost for each trial is the difference between a long run and a short one, over the difference in
their trials, so start-up does not count for either tool.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import lowdeg_bench as lb
from measurement import (
    COMMAND,
    TargetResult,
    check_cost,
    check_speedup,
    format_duration,
    format_ratio,
    measure_median_seconds,
    run_measured,
)

_BENCHOPT = Path(sys.executable).with_name("benchopt")
_BENCHOPT_FILES = {
    "objective.py": """
from benchopt import BaseObjective
class Objective(BaseObjective):
    name = "nothing"
    sampling_strategy = "run_once"
    def set_data(self, x): pass
    def get_objective(self): return {}
    def evaluate_result(self, x): return {"value": x}
    def get_one_result(self): return {"x": 0}
""",
    "datasets/simulated.py": """
from benchopt import BaseDataset
class Dataset(BaseDataset):
    name = "simulated"
    def get_data(self): return {"x": 0}
""",
    "solvers/nothing.py": """
from benchopt import BaseSolver
class Solver(BaseSolver):
    name = "nothing"
    def set_objective(self): pass
    def run(self, _): pass
    def get_result(self): return {"x": 0}
""",
}

_NO_OP = """
import lowdeg_bench as lb
class NoOp(lb.Algorithm):
    name = "no_op"
    cacheable = True
    def run(self, graph, omega):
        return []
@lb.hookimpl
def lowdeg_algorithms():
    return [NoOp]
"""

_FAULTY = """
import os, time
import lowdeg_bench as lb
class Faulty(lb.Algorithm):
    name = "faulty"
    warms_up = False
    hangs: bool
    def run(self, graph, omega):
        time.sleep(600) if self.hangs else os._exit(1)
@lb.hookimpl
def lowdeg_algorithms():
    return [Faulty]
"""


def _time_command(argv, directory, status=0, env=None):
    start = time.perf_counter()
    process = subprocess.run(
        [*map(str, argv)], cwd=directory, env=env, capture_output=True, text=True
    )
    if process.returncode != status:
        raise RuntimeError(f"{argv} failed:\n{process.stderr}")
    return time.perf_counter() - start


def _check_time_limit(work, seconds, limit):
    return TargetResult(work, format_duration(seconds), "", "", f"≤ {limit:g} s", seconds <= limit)


def _create_suite_command(directory, seed, trials, **overrides):
    """Write a suite under `directory`, and return the command that runs it into a new store."""
    suite = {"seed": seed, "trials": trials, "models": {"gnp": {"n": 20, "d": 3}}}
    path = Path(tempfile.mkdtemp(dir=directory), "suite.yaml")
    path.write_text(json.dumps(suite | {"algorithms": "greedy"} | overrides))
    return [COMMAND, "run", path, "--store", path.with_name("store.sqlite")]


def _create_benchopt_command(directory, trials):
    root = Path(tempfile.mkdtemp(dir=directory), "bench")
    for name, text in _BENCHOPT_FILES.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return [_BENCHOPT, "run", root, "--no-plot", "--n-repetitions", trials]


def _time_per_trial(command, short, long, directory):
    """Return the seconds per trial of a first run, and of a second, fully cached one."""
    (a1, a2), (b1, b2) = (
        [_time_command(c, directory), _time_command(c, directory)]
        for c in map(command, (short, long))
    )
    return (b1 - a1) / (long - short), (b2 - a2) / (long - short)


def measure_trial_cost(seed):
    with tempfile.TemporaryDirectory() as directory:
        plugin = Path(directory, "no_op.py")
        plugin.write_text(_NO_OP)
        kinds = {
            "a built-in": {},
            "a third-party no-op": {"plugins": [str(plugin)], "algorithms": "no_op"},
        }

        def measure_ours(keys):
            def create_command(trials):
                return [
                    *_create_suite_command(directory, seed, trials, timeout=60, **keys),
                    "--workers",
                    1,
                ]

            return _time_per_trial(create_command, 10, 50_010, directory)

        _time_command(_create_suite_command(directory, seed, 1), directory)
        rounds = [
            [
                _time_per_trial(
                    lambda trials: _create_benchopt_command(directory, trials), 10, 1010, directory
                ),
                *map(measure_ours, kinds.values()),
            ]
            for _ in range(3)
        ]
    (peer_fresh, peer_cached), *ours = np.median(rounds, axis=0)
    for kind, (fresh, cached) in zip(kinds, ours, strict=True):
        work = f"Each trial of {kind}"
        yield check_speedup(
            f"{work}, stored, with a timeout set", fresh, "benchopt", peer_fresh, 75
        )
        yield check_speedup(f"{work}, cached", cached, "benchopt", peer_cached, 250)


def measure_failure_cost(seed):
    timeout, min_trials, max_trials = 0.05, 2, 22
    with tempfile.TemporaryDirectory() as directory:
        plugin = Path(directory, "faulty.py")
        plugin.write_text(_FAULTY)
        for kind, hangs in (("crash", False), ("timeout", True)):
            work = {"plugins": [str(plugin)], "algorithms": {"faulty": {"hangs": hangs}}}
            _, short, long = (
                _time_command(
                    [
                        *_create_suite_command(directory, seed, trials, timeout=timeout, **work),
                        "--workers",
                        1,
                    ],
                    directory,
                    status=1,
                )
                for trials in (1, min_trials, max_trials)
            )
            failure_seconds = (long - short) / (max_trials - min_trials) - (timeout if hangs else 0)
            yield _check_time_limit(f"What each {kind} adds to a run", failure_seconds, 0.3)


def _create_environment(directory):
    """Return an environment that caches Python's bytecode, as an ordinary install does."""
    environment = os.environ | {"PYTHONPYCACHEPREFIX": f"{directory}/bytecode"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    return environment


def measure_one_trial(seed):
    with tempfile.TemporaryDirectory() as directory:
        env = _create_environment(directory)
        ours, numba = measure_median_seconds(
            lambda: _time_command(_create_suite_command(directory, seed, 1), directory, env=env),
            lambda: _time_command([sys.executable, "-c", "import numba"], directory, env=env),
            repeats=9,
        )
    peer_text = f"`import numba`: {format_duration(numba)}"
    yield TargetResult(
        "A warm run of one trial", format_duration(ours), peer_text, "", "≤ 0.3 s", ours <= 0.3
    )


def _time_cold_and_warm(create_command, directory):
    """Return the median seconds of a command with an empty kernel cache, and of its repetition."""
    env = _create_environment(directory)
    _time_command(create_command(), directory, env=env | {"NUMBA_CACHE_DIR": directory})
    rounds = []
    for _ in range(3):
        env["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=directory)
        rounds.append([_time_command(create_command(), directory, env=env) for _ in range(2)])
    return map(statistics.median, zip(*rounds, strict=True))


def measure_first_quickstart(seed):
    with tempfile.TemporaryDirectory() as directory:

        def create_command():
            store = Path(tempfile.mkdtemp(dir=directory), "store.sqlite")
            return [COMMAND, "run", "quickstart", "--store", store]

        cold, warm = _time_cold_and_warm(create_command, directory)
    work = "`run quickstart` with nothing compiled"
    yield TargetResult(work, format_duration(cold), f"warm: {format_duration(warm)}", "", "", True)


def measure_first_solve(seed):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "graph.edges")
        graph = lb.model("gnp", n=500, d=40).sample(np.random.default_rng(seed))
        np.savetxt(path, graph.edges(), "%d")
        cold, warm = _time_cold_and_warm(lambda: [COMMAND, "solve", path], directory)
    work, warm_text = "`solve` with nothing compiled", f"warm: {format_duration(warm)}"
    yield TargetResult(work, format_duration(cold), warm_text, "", "≤ 8 s", cold <= 8)


def measure_help_command(seed):
    commands = [lambda c=c: _time_command([c, "--help"], ".") for c in (COMMAND, _BENCHOPT)]
    ours, peer = measure_median_seconds(*commands)
    yield check_speedup("`--help`", ours, "benchopt", peer, 3)


def measure_two_workers(seed):
    with tempfile.TemporaryDirectory() as directory:
        work = {"models": {"gnp": {"n": 400_000, "d": 20}}, "algorithms": ["greedy", "min_degree"]}
        _time_command(_create_suite_command(directory, seed, 1, **work), directory)
        one_worker, two_workers = (
            _time_command(
                [*_create_suite_command(directory, seed, 240, **work), "--workers", count],
                directory,
            )
            for count in (1, 2)
        )
        # Two unrelated runs of half the trials show how much the shared cache and memory allow.
        halves = [
            [*_create_suite_command(directory, seed + i, 120, **work), "--workers", 1]
            for i in (0, 1)
        ]
        with ThreadPoolExecutor(2) as executor:
            two_runs = max(executor.map(lambda argv: _time_command(argv, directory), halves))
    yield check_speedup(
        "240 trials on two workers, start-up included", two_workers, "one worker", one_worker, 1.8
    )
    yield TargetResult(
        "The same as two separate runs at once",
        format_duration(two_runs),
        f"one worker: {format_duration(one_worker)}",
        format_ratio(one_worker / two_runs),
        "",
        True,
    )


def measure_million_trials(seed):
    with tempfile.TemporaryDirectory() as directory:
        base_seconds = run_measured(_create_suite_command(directory, seed, 100_000))[0]
        command = _create_suite_command(directory, seed, 1_000_000)
        seconds, _, peak = run_measured(command)
        report_peak = run_measured([COMMAND, "report", command[-1]])[2]
    yield check_cost("Run and report 10^6 trials", seconds, "10^5 trials", base_seconds, 11)
    peak = max(peak, report_peak) / 1e9
    yield TargetResult(
        "Peak memory of that run or its report", f"{peak:.2f} GB", "", "", "≤ 1 GB", peak <= 1
    )
