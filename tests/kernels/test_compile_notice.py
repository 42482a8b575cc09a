"""The commands say once that they are compiling, and report no compile time."""

import re
import secrets

import pytest

PLUGIN = """
from lowdeg_bench.kernels import compile_in_parallel, kernel

@kernel
def get_vertex():
    return {} * 0

class Slow(lb.Algorithm):
    name = "slow"
    warms_up = False
    def run(self, graph, omega):
        compile_in_parallel([get_vertex, lambda: time.sleep(0.6)])
        return [get_vertex()]
"""


@pytest.fixture(autouse=True)
def write_uncached_plugin(workspace):
    workspace.write_plugin(PLUGIN.format(secrets.randbits(60)))  # the cache outlives the test


def test_solve_prints_notice_once_and_excludes_compile_time(workspace):
    workspace.write("graph.edges", "1 2\n2 3\n")
    arguments = "graph.edges", "--plugin", "mine.py", "-a", "slow", "--seconds", 0.3
    for notice_count in (1, 0):
        process = workspace.run_command("solve", *arguments)
        assert (process.stdout, process.stderr.count("compiling kernels")) == ("1\n", notice_count)
        assert float(re.search(r" in (\S+) s, verified", process.stderr)[1]) < 0.3


def test_run_prints_notice_once_and_excludes_compile_time(workspace):
    workspace.write_suite(
        "{plugins: mine.py, trials: 2, timeout: 0.5, models: {gnp: {n: 9, d: 2}}, algorithms: slow}"
    )
    for notice_count in (1, 0):
        store = f"{notice_count}.sqlite"
        process = workspace.run_command("run", "suite.yaml", "--store", store, "--workers", 2)
        assert process.stderr.count("compiling kernels") == notice_count
    trials = workspace.export_trials("1.sqlite")
    assert [trial["status"] for trial in trials] == ["ok", "ok"]
    assert all(trial["seconds"] < 0.3 and trial["cpu_seconds"] < 0.02 for trial in trials)
