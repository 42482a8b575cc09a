"""End-to-end tests of a run and its report, including pairing and reproducibility."""

import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import lowdeg_bench as lb
from workspace import Workspace, normalize_trials

pytestmark = pytest.mark.lowest

SUITE = """
    seed: 4
    trials: 6
    models:
      - gnp: {n: 300, d: [3, 8]}
      - gnp_half: {n: {uniform: [40, 60]}}
    algorithms: [greedy, min_degree, {fourier_polynomial: {degree: 6}}]
    metrics: [size, delta, gamma, eta, {stability: {rho: 0.9}}]
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("thirty"))
    return workspace.run(SUITE.replace("trials: 6", "trials: 30")).store


@pytest.mark.new_interpreter
def test_quickstart_polynomial_reaches_phi(workspace):
    table = workspace.run_command("run", "quickstart").stdout
    assert max(map(len, table.splitlines())) <= 100
    assert len(table.splitlines()) <= 45 and "norm γ = " in table.split("\n\n")[0]
    cells = json.loads(
        workspace.run_command("report", "results/quickstart.sqlite", "-f", "json").stdout
    )
    [cell] = [c for c in cells if c["model"] == "gnp" and c["algorithm_params"].get("degree") == 64]
    assert cell["k"] == pytest.approx(1e5 * math.log(20) / 20)
    assert cell["size"] >= cell["k"] and cell["error_rate"] <= 0.001 and cell["gamma"] <= 2.4


def test_rows_ignore_workers_order_entries_and_hash_seed(workspace):
    expected_rows = list(workspace.run(SUITE).trials())
    workspace.write_suite("""
        algorithms: [{fourier_polynomial: {degree: 6}}, local, greedy]
        models: [{gnp_half: {n: {uniform: [40, 60]}}}, {gnp: {d: 8.0, n: 3e2}}, {gnp: {n: 9, d: 1}}]
        metrics: [{stability: {rho: 0.9}}]
        trials: 6
        seed: 4
    """)
    env = os.environ | {"PYTHONHASHSEED": "7"}
    workspace.run_command("run", "suite.yaml", "--store", "other.sqlite", "--workers", 2, env=env)
    other_rows = [
        r
        for r in workspace.export_trials("other.sqlite")
        if r["algorithm"] != "local" and r["n"] > 9
    ]
    expected_rows = [
        r
        for r in expected_rows
        if r["algorithm"] != "min_degree" and r["model_params"].get("d") != 3
    ]
    for row in expected_rows + other_rows:
        del row["model_label"]
    assert len(other_rows) == 24 and normalize_trials(other_rows) == normalize_trials(expected_rows)
    sizes = {row["n"] for row in other_rows if row["model"] == "gnp_half"}
    assert len(sizes) > 1 and sizes <= set(range(40, 61))


def test_algorithms_share_graph_and_labels(workspace):
    workspace.write_plugin("""
        class Counted(lb.GraphModel):
            name = "counted"
            def sample(self, rng):
                with open(Path(__file__).with_name("samples"), "a") as log:
                    log.write("x")
                return lb.model("gnp", n=30, d=3).sample(rng)

        class InputRecorder(lb.Algorithm):
            name = "recorder"
            warms_up = False  # a warm-up samples a graph of its own
            copy: int
            def run(self, graph, omega):
                inputs = [graph.edges(), omega.labels, omega.rng.random()]
                return lb.Solution([], {"inputs": inputs})
    """)
    suite = "plugins: mine.py\ntrials: 4\nmodels: counted\nalgorithms: {recorder: {copy: [1, 2]}}"
    inputs = [json.dumps(row["info"]) for row in workspace.run(suite).trials()]
    assert inputs[:4] == inputs[4:] and len(set(inputs)) == 4
    assert (workspace.directory / "samples").read_text() == "xxxx"


@pytest.mark.slow
@pytest.mark.parametrize("target", [{}, {"ratio": 0.7, "eta": 0.06}, {"k": 5, "eta": 0}])
def test_cells_match_trials_at_any_target(store, target):
    results = lb.report(store, **target)
    rows = list(results.trials())
    for cell in results.cells:
        keys = ("model_params", "algorithm", "algorithm_params")
        cell_rows = [row for row in rows if all(row[key] == cell[key] for key in keys)]
        n, kept, errors, norm2 = (
            np.array([r[x] for r in cell_rows]) for x in ("n", "kept", "errors", "norm2")
        )
        d = cell["model_params"].get("d")
        phi = n * math.log(d) / d if d else np.log2(n)
        k = target.get("k") or target.get("ratio", 0.9) * phi
        size = np.where(errors <= target.get("eta", phi / 16 / n) * n, kept, 0)
        assert size.tolist() == [row["size"] for row in cell_rows]
        interval = stats.binomtest(int((size < k).sum()), 30).proportion_ci()
        half_width = stats.t.ppf(0.975, 29) * stats.sem(size)
        expected = {
            "size": size.mean(),
            "ratio": size.mean() / phi.mean(),
            "density": (size / n).mean(),
            "delta": (size < k).mean(),
            "delta_ci": (interval.low, interval.high),
            "gamma": norm2.mean() / np.mean(k),
            "error_rate": (errors / n).mean(),
            "max_error_rate": (errors / n).max(),
            "rounded_to_empty": (size < kept).sum() + ((kept == 0) & (errors > 0)).sum(),
        }
        low, high = cell["size_ci"]
        assert low <= size.mean() < high
        if cell["degree"] is None and size.std(ddof=1) >= 1:
            expected["size_ci"] = (size.mean() - half_width, size.mean() + half_width)
        for key, value in expected.items():
            assert cell[key] == pytest.approx(value), key


def test_script_needs_no_main_guard(workspace):
    script = workspace.write(
        "script.py",
        """
        import lowdeg_bench as lb
        results = lb.run({"models": {"gnp": {"n": 50, "d": 1}}, "algorithms": "greedy"}, workers=2)
        [row] = results.to_pandas().to_dict("records")
        print(row["trials"], row["ratio"], row["delta"], row["eta"])
        """,
    )
    process = subprocess.run(
        [sys.executable, script], cwd=workspace.directory, capture_output=True, text=True
    )
    assert process.stdout == "20 None None 0.01\n", process.stderr


def test_compilation_and_setup_are_not_timed(workspace):
    workspace.write_plugin("""
        from numba.core.compiler_lock import global_compiler_lock
        class Slow(lb.Algorithm):
            name = "slow"
            def setup(self, model):
                time.sleep(0.7)
                self.n = model.n
            def run(self, graph, omega):
                with global_compiler_lock:
                    time.sleep(0.7)
                return [self.n - 1]
    """)
    suite = (
        "plugins: mine.py\ntrials: 1\ntimeout: 0.5\nmodels: {gnp: {n: 5, d: 1}}\nalgorithms: slow"
    )
    [row] = workspace.run(suite).trials()
    assert (row["status"], row["size"]) == ("ok", 1)


def test_help_and_reports_do_not_import_numba(workspace, store):
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    assert "numpy" not in workspace.run_command("--help", env=env).stderr
    assert "numba" not in workspace.run_command("report", store, env=env).stderr


def test_table_shows_default_metric_parameters(workspace):
    results = workspace.run(
        "trials: 2\nmodels: {gnp: {n: 50, d: 3}}\nalgorithms: greedy\nmetrics: stability"
    )
    assert "stability rho=0.99" in str(results)
