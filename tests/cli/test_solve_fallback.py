"""What `solve` prints if a built-in algorithm has no set at its time limit."""

import time
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

import lowdeg_bench as lb
from lowdeg_bench.cli import app
from lowdeg_plugins.algorithms.solvers.exact import milp

PATH = "p edge 3 2\ne 1 2\ne 2 3\n"
WEIGHTED_PATH = PATH + "n 1 1\nn 2 9\nn 3 1\n"


@pytest.fixture
def solve(tmp_path):
    def solve(text, algorithm, *options):
        (path := tmp_path / "g").write_text(text)
        arguments = ["solve", str(path), "-a", algorithm, *options]
        return CliRunner().invoke(app, arguments, catch_exceptions=False)

    return solve


@pytest.fixture
def set_highs_answer(monkeypatch):
    """Return a function that makes HiGHS reach its time limit with the incumbent `x`."""

    def set_answer(x):
        result = SimpleNamespace(status=1, x=x, mip_dual_bound=None)
        monkeypatch.setattr(milp, "_solve_packing", lambda *arguments: result)

    return set_answer


def assert_is_fallback(result, name, expected_stdout):
    assert (result.exit_code, result.stdout) == (0, expected_stdout)
    *_, warning, summary = result.stderr.splitlines()
    assert warning.startswith(f"warning: {name} found no set") and "greedy fallback" in warning
    assert summary.startswith("min_degree: ") and "optimal" not in summary


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        (PATH, [], "1\n3\n"),
        (PATH, ["--problem", "vertex_cover"], "2\n"),
        (WEIGHTED_PATH, ["--weighted"], "2\n"),
    ],
)
def test_fallback_replaces_empty_set(solve, set_highs_answer, text, options, expected):
    set_highs_answer(None)
    assert_is_fallback(solve(text, "milp", *options), "milp", expected)


def test_fallback_replaces_killed_solver(solve, monkeypatch):
    monkeypatch.setattr(milp, "_solve_packing", lambda *arguments: time.sleep(60))
    assert_is_fallback(solve(PATH, "milp", "--seconds", "0.01"), "milp", "1\n3\n")


@pytest.mark.parametrize("script", ["sleep 60", "trap '' TERM; sleep 60"])
def test_fallback_replaces_silent_command(solve, script):
    result = solve(PATH, f'command: {{argv: [sh, -c, "{script}"]}}', "--seconds", "0.1")
    assert_is_fallback(result, "command", "1\n3\n")


def test_fallback_does_not_replace_smaller_set(solve, set_highs_answer):
    set_highs_answer(np.array([0.0, 1.0, 0.0]))
    result = solve(PATH, "milp")
    assert result.stdout == "2\n" and "fallback" not in result.stderr


def test_fallback_does_not_hide_failure(solve):
    result = solve(PATH, "command: {argv: [sh, -c, 'exit 1']}", "--seconds", "1h")
    assert (result.exit_code, result.stdout) == (1, "")


@pytest.mark.parametrize(("x", "expected_size"), [(None, 0), (np.array([1.0, 0.0, 0.0]), 1)])
def test_milp_trial_has_only_the_set_of_highs(set_highs_answer, x, expected_size):
    set_highs_answer(x)
    graph = lb.Graph.from_edges(3, [(0, 1), (1, 2)])
    output = lb.execute(lb.algorithm("milp"), graph, lb.Randomness.from_labels([0.1, 0.9, 0.2]))
    assert {output.kept, *(size for _, size in output.trace)} == {expected_size}
