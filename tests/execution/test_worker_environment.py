"""A worker is an ordinary Python process, and events outside it fail no trial."""

import os
import resource
import time

import psutil
import pytest

from workspace import wait_until

HEAD = "plugins: mine.py\ntrials: 2\nmodels: {gnp: {n: 50, d: 2}}\n"


def test_worker_children_inherit_user_environment(workspace, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "/user/path")
    workspace.write_plugin("""
        import gc, multiprocessing, subprocess
        class Spawning(lb.Algorithm):
            name = "spawning"
            warms_up = False
            def run(self, graph, omega):
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    collects = [gc.isenabled(), pool.apply(gc.isenabled)]
                path = subprocess.check_output("echo $PYTHONPATH", shell=True, text=True).strip()
                return lb.Solution([], {"collects": collects, "path": path})
    """)
    infos = [row["info"] for row in workspace.run(f"{HEAD}algorithms: spawning").trials()]
    assert infos == [{"collects": [True, True], "path": "/user/path"}] * 2


@pytest.mark.lowest
def test_worker_resolves_lazy_import_of_submodule(workspace):
    workspace.write_plugin("""
        __lazy_modules__ = ["wsgiref"]  # Python 3.15 imports it on first use
        from wsgiref import headers
        import wsgiref  # so that the first use is an attribute of the loaded package
        class Lazy(lb.Algorithm):
            name = "lazy"
            def run(self, graph, omega):
                return range(len(headers.Headers([("key", "value")])))
    """)
    rows = workspace.run(f"{HEAD}algorithms: lazy").trials()
    assert [(row["message"], row["size"]) for row in rows] == [(None, 1)] * 2


@pytest.mark.new_interpreter
def test_run_supports_descriptors_above_1024(workspace):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
    descriptors = [os.open(os.devnull, os.O_RDONLY) for _ in range(1100)]
    try:
        results = workspace.run("trials: 2\nmodels: {gnp: {n: 9, d: 2}}\nalgorithms: greedy")
    finally:
        for descriptor in descriptors:
            os.close(descriptor)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert [row["status"] for row in results.trials()] == ["ok", "ok"]


@pytest.mark.parametrize("limit", ["", "timeout: 2"])
def test_suspension_changes_neither_status_nor_seconds(workspace, limit):
    workspace.write_plugin("""
        class Waiting(lb.Algorithm):
            name = "waiting"
            warms_up = False
            def run(self, graph, omega):
                Path("started").touch()
                while not Path("resumed").exists():
                    time.sleep(0.01)
                return [0]
    """)
    workspace.write_suite(f"{HEAD}algorithms: waiting\n{limit}")
    with workspace.start("run", "suite.yaml", "--store", workspace.store, "--workers", 1) as run:
        try:
            wait_until((workspace.directory / "started").exists)
            job = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
            for process in job:
                process.suspend()
            time.sleep(2.2)
            workspace.write("resumed", "")
            for process in job:
                process.resume()
            assert run.wait(60) == 0
        finally:
            run.kill()
    rows = workspace.export_trials()
    assert [row["status"] for row in rows] == ["ok", "ok"]
    assert all(row["seconds"] < 2 for row in rows)


PATCHING_METRIC = """
    import scipy.special
    os.environ["MODE"] = "patched"

    class Patching(lb.Metric):
        name = "patching"
        def measure(self, trial):
            scipy.special.softmax = None
            output = trial.output
            return {"kept": output.kept, "seconds": output.seconds, "info": output.info}
"""
SOFTMAX_ALGORITHM = """
    import scipy.special
    class Softmax(lb.Algorithm):
        name = "softmax"
        def run(self, graph, omega):
            order = np.argsort(scipy.special.softmax(graph.degrees))
            return lb.Solution(graph.first_fit(order), {"mode": os.environ.get("MODE")})
"""


def test_third_party_metric_does_not_share_process_with_trial(workspace):
    workspace.write_plugin(SOFTMAX_ALGORITHM)
    workspace.write_plugin(PATCHING_METRIC, "metric.py")
    head = HEAD.replace("mine.py", "[mine.py, metric.py]")
    workspace.write_suite(f"{head}algorithms: softmax\nmetrics: patching")
    workspace.run_command("run", "suite.yaml", "--store", workspace.store, "--workers", 1)
    rows = workspace.export_trials()
    assert [(row["status"], row["info"]) for row in rows] == [("ok", {"mode": None})] * 2
    for row in rows:
        [measured] = row["metrics"]
        assert [measured[key] for key in ("kept", "seconds", "info")] == [
            row[key] for key in ("size", "seconds", "info")
        ]


def test_model_does_not_turn_algorithm_warnings_into_errors(workspace):
    workspace.write_plugin("""
        import warnings
        class Strict(lb.GraphModel):
            name = "strict"
            def sample(self, rng):
                np.seterr(all="raise")
                warnings.simplefilter("error")
                return lb.Graph.from_edges(3, [(0, 1)])
        class Underflowing(lb.Scorer):
            name = "underflowing"
            def scores(self, graph, omega):
                warnings.warn("this is harmless")
                return np.exp(-900.0 * graph.degrees)
    """)
    assert not workspace.run(
        "plugins: mine.py\ntrials: 2\nmodels: strict\nalgorithms: underflowing"
    ).failed
