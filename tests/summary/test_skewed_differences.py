"""The interval of a difference where one algorithm refines another, and small-sample ties."""

import numpy as np
import pytest
from scipy import stats

import lowdeg_bench as lb
from lowdeg_bench.summary.comparison import estimate_paired_difference, run_paired_test
from lowdeg_bench.summary.optimum import convert_share_to_gap, estimate_share, find_best_sizes

RUN_COUNT = 400


def create_outcomes(sizes, files=1, **fields):
    file, trial = np.divmod(np.arange(len(sizes)), len(sizes) // files)
    return lb.Outcomes.of(kept=sizes, n=2000, file=file, trial=trial, files=files, **fields)


@pytest.mark.parametrize(
    ("probability", "mean_gain", "trials", "sign", "files", "is_rounded"),
    [
        (1 / 3, 2, 5, 1, 1, False),
        (1, 8, 5, -1, 1, False),
        (0.2, 4, 10, 1, 1, False),
        (0.1, 2, 20, -1, 1, False),
        (0.2, 4, 5, 1, 1, True),
        (0.1, 8, 5, 1, 2, False),
    ],
)
def test_paired_interval_covers_refinement(probability, mean_gain, trials, sign, files, is_rounded):
    rng, count = np.random.default_rng(0), trials * files
    expected, is_covered = sign * probability * mean_gain, []
    for _ in range(RUN_COUNT):
        sizes = rng.normal(300, 7, count).round()
        gains = sign * (rng.random(count) < probability) * rng.geometric(1 / mean_gain, count)
        first = create_outcomes(sizes + gains, files, real_valued=is_rounded)
        if interval := estimate_paired_difference(first, create_outcomes(sizes, files)).interval:
            is_covered.append(interval[0] <= expected <= interval[1])
    assert len(is_covered) > 0.95 * RUN_COUNT
    assert np.mean(is_covered) >= 0.93


def test_gap_interval_covers_rare_large_deficit():
    rng, is_covered = np.random.default_rng(0), []
    for _ in range(RUN_COUNT):
        sizes = rng.normal(300, 7, 10).round()
        deficits = (rng.random(10) < 0.15) * rng.geometric(1 / 4, 10)
        cells = [create_outcomes(sizes - deficits), create_outcomes(sizes)]
        best, _ = find_best_sizes(cells, fixed=False)
        low, high = convert_share_to_gap(estimate_share(cells[0], best)).interval
        is_covered.append(low <= 0.15 * 4 / 300 <= high)
    assert np.mean(is_covered) >= 0.93


def test_paired_interval_of_clear_lead_matches_student():
    rng = np.random.default_rng(0)
    first, second = rng.normal([[340], [300]], 7, (2, 20)).round()
    actual = estimate_paired_difference(create_outcomes(first), create_outcomes(second)).interval
    assert actual == pytest.approx(tuple(stats.ttest_rel(first, second).confidence_interval()))


@pytest.mark.parametrize("gains", [[1, 2, 4, 3, 5], [0, 9, 1, 0, 3], [-6, -2, -4, -5, -3]])
def test_verdict_matches_widened_interval_and_student(gains):
    sizes = np.array([300, 310, 295, 304, 290])
    first, second = create_outcomes(sizes + gains), create_outcomes(sizes)
    low, high = estimate_paired_difference(first, second).interval
    test, expected = run_paired_test(first, second), stats.ttest_1samp(gains, 0)
    assert high - low > np.ptp(expected.confidence_interval())
    assert (test.verdict == "undecided") == (low <= 0 <= high)
    assert test.p_value == pytest.approx(expected.pvalue)


def test_tie_legend_states_small_sample_size(report_trials):
    sizes = np.array([100, 130, 90, 140, 120, 95, 125, 116])
    noisy_sizes = np.add(sizes, [40, -50, 30, -60, 20, -40, 35, -30])
    results = report_trials({"kept": sizes.tolist()}, {"kept": noisy_sizes.tolist()})
    text = " ".join(results.render(across="model").split())
    assert "With only 8 samples, a row with † may still be far worse." in text
