"""The notes, captions and legends that explain a blank or an unfamiliar value."""

import sqlite3
from contextlib import closing

import pytest

import lowdeg_bench as lb


def render_line(results, *arguments, **options):
    return " ".join(results.render(*arguments, **options).split())


def test_report_notes_pending_measurements(workspace):
    results = workspace.run("""
        trials: 3
        problem: {independent_set: {weighted: false}}
        models: [gnp: {n: 30, d: 5, weights: uniform}]
        algorithms: [greedy]
        metrics: [stability, rare_delta: {particles: 20, repeats: 2, floor: 0.1}]
    """)
    assert [metric["status"] for metric in results.cells[0]["metrics"]] == ["ok", "ok"]
    assert "missing" not in render_line(results)
    with closing(sqlite3.connect(results.store)) as db, db:  # as after an interrupt
        db.execute("DELETE FROM measurements WHERE trial = 0")
    interrupted = lb.report(results.store)
    for format in ("table", "json"):
        text = render_line(interrupted, format)
        assert "is missing (not measured yet" in text
        assert "is missing for 1 of the trials" in text
    assert "M: some trials" in render_line(interrupted, across="model", value="sensitivity")


@pytest.mark.parametrize("name", ["path", "overlaps", "overlap_gap"])
def test_metric_columns_have_legends(name):
    for column in lb.metric(name).columns.values():
        assert column.legend.startswith(f"{column.heading}: ")


def test_target_line_without_k_appears_only_for_polynomials(workspace):
    suite = "trials: 2\nmodels: [planted: {n: 40, p: 0.5, size: 10}]\nalgorithms: "
    results = workspace.run(suite + "[greedy]")
    assert "target" not in render_line(results) and "Φ" not in render_line(results)
    assert "target: k = 8" in render_line(lb.report(results.store, k=8))
    assert "η = 0.0100; δ and γ need" in render_line(workspace.run(suite + "[power_iteration]"))


def test_value_best_shows_upper_bound(workspace):
    workspace.write("unsatisfiable.cnf", "p cnf 2 4\n1 2 0\n-1 2 0\n1 -2 0\n-1 -2 0\n")
    workspace.write("satisfiable.cnf", "p cnf 2 2\n1 0\n2 0\n")
    models = "[file: {path: unsatisfiable.cnf}, file: {path: satisfiable.cnf}]"
    results = workspace.run(f"{{trials: 1, models: {models}, algorithms: [greedy]}}")
    assert "greedy ≤ 4 2 " in render_line(results, across="model", value="best")
