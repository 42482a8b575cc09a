"""The legend's statement of what an interval estimates if no trial failed."""

import pytest
from scipy import stats

import lowdeg_bench as lb
from interval_calibration import add_failures, format_calibration_label

SUITE = "trials: {}\nmodels: {{gnp: {{n: 50, d: 3}}}}\nalgorithms: {}\nmetrics: [size]"


@pytest.mark.parametrize("trials", [20, 100])
def test_legend_bounds_unobserved_failure_rate(workspace, trials):
    results = workspace.run(SUITE.format(trials, "greedy"))
    max_rate = stats.binomtest(0, trials).proportion_ci().high
    expected = f"0 failures in {trials} trials allow a rate of up to {100 * max_rate:.2g}%"
    for options in ({}, {"across": "model"}):
        text = " ".join(results.render(**options).split())
        assert "is for runs that do not fail" in text and expected in text
    assert "do not fail" not in results.render("markdown", spread="none")


def test_legend_omits_note_if_interval_allows_for_failures(workspace):
    results = workspace.run(SUITE.format(2, "{command: {argv: ['false']}}"))
    assert "do not fail" not in results.render("markdown")


def test_calibration_label_names_omitted_runs():
    pool = lb.Outcomes.of(kept=[5] * 100, n=10)
    assert format_calibration_label("greedy", pool) == "greedy"
    assert "only runs with a failure" in format_calibration_label("", add_failures(pool, 0.03))
