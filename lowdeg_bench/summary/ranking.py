"""The best cell of a table's column on any value, its statistical ties, and their resolution."""

import math
from itertools import compress, pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np

from lowdeg_bench.interfaces.outcomes import Outcomes, Values
from lowdeg_bench.statistics import Estimate, OpenInterval
from lowdeg_bench.summary.comparison import (
    Field,
    estimate_paired_difference,
    run_paired_test,
    run_small_sample_test,
)
from lowdeg_bench.summary.optimum import get_gap_divisors
from lowdeg_bench.summary.records import CellSummary, MetricSummary
from lowdeg_bench.summary.significance import Significance, apply_holm, run_student_test

_PAIRED_FIELDS: dict[str, Field] = {
    **dict.fromkeys(("objective", "share_of_best", "gap", "difference", "relative"), "score"),
    "seconds": "seconds",
}
_DEFAULT_PROBLEM_FIELDS: dict[str, Field] = {
    **_PAIRED_FIELDS,
    **dict.fromkeys(("size", "ratio", "density"), "score"),
    "kept": "kept",
}
_EQUALITY_TOLERANCE = 1e-12  # relative; equal means can differ by the order of their summation
_RESOLUTION_PER_STEP = 3.6  # makes `choose_decimals` show the first digit of a difference


class Ranking(NamedTuple):
    """The ranking of cells on one value, by their indices."""

    best: list[int]
    """The eligible cells that have the best mean."""
    tied: list[int]
    """The other eligible cells that are not shown to be worse."""
    resolution: float | None
    """A typical half-width of the comparisons between the cells, in the value's own units."""


def rank(cells: list[CellSummary], key: str, metric: str | None = None) -> Ranking:
    """Rank `cells` of one group on a field, or on a value of the `metric` of that name or title.

    Values that follow from each trial's objective or time are compared graph by graph, and others
    by their intervals. A value that is neither better high nor low has no best.
    """
    sources = [_find_source(summary, key, metric) for summary in cells]
    estimates = [
        source.estimate(key) if source else Estimate() if metric else summary.estimate(key)
        for summary, source in zip(cells, sources, strict=True)
    ]
    is_default_problem = all(summary.problem.is_default for summary in cells)
    fields = _DEFAULT_PROBLEM_FIELDS if is_default_problem else _PAIRED_FIELDS
    field = None if metric else fields.get(key)
    if field and key in ("difference", "relative"):  # the baseline has neither, but may be best
        estimates = [summary.objective for summary in cells]
    direction = _get_declared_direction(key, sources)
    if field:
        direction = -1 if key in ("gap", "seconds") else cells[0].outcomes.sign
    scores = {
        index: (direction or 1) * estimate.value
        for index, estimate in enumerate(estimates)
        if isinstance(estimate.value, int | float)
    }
    order = sorted(scores, key=scores.__getitem__, reverse=True)
    resolution = _compute_resolution(
        [cells[i] for i in order], [estimates[i] for i in order], key, field
    )
    eligible = [i for i in order if cells[i].is_eligible and _is_fully_measured(sources[i])]
    if not direction or not eligible:
        return Ranking([], [], resolution)
    leader = eligible[0]
    best = [
        i for i in eligible if math.isclose(scores[i], scores[leader], rel_tol=_EQUALITY_TOLERANCE)
    ]
    # The leader is chosen from the data, so any pair could have been compared.
    family_size = math.comb(len(eligible), 2)

    def run_test(other: int) -> Significance:
        if field:
            first, second = cells[leader].outcomes, cells[other].outcomes
            return run_tie_test(
                first, second, field, family_size, _get_divisors(cells[leader], key)
            )
        higher, lower = (leader, other) if direction > 0 else (other, leader)
        outcomes = cells[other].outcomes
        sample_count = len(outcomes) // outcomes.files
        return run_student_test(_subtract(estimates[higher], estimates[lower]), sample_count)

    others = eligible[len(best) :]
    tied = compress(others, find_ties([*map(run_test, others)], family_size))
    return Ranking(sorted(best), sorted(tied), resolution)


def run_tie_test(
    leader: Outcomes,
    other: Outcomes,
    field: Field,
    family_size: int,
    divisors: Values | None = None,
) -> Significance:
    """Test `leader` against `other` in `field`, as one of `family_size` comparisons."""
    substitute = run_small_sample_test(leader, other, field, family_size)
    return substitute or run_paired_test(leader, other, field, divisors)


def find_ties(tests: list[Significance], family_size: int) -> list[bool]:
    """Return whether each cell ties, given the leader's `tests` against them by descending mean.

    A cell that trails one shown to be worse could tie only through its variance, and does not.
    """
    ties, is_below_worse = [], False
    for test in apply_holm(tests, family_size):
        is_below_worse |= test.verdict == "better"
        ties.append(test.p_value is not None and not (is_below_worse and test.sign > 0))
    return ties


def _find_source(summary: CellSummary, key: str, metric: str | None) -> MetricSummary | None:
    if metric is None:
        return summary.find_standard_metric(key)
    titled = [source for source in summary.metrics if source.entry.title == metric]
    named = [source for source in summary.metrics if source.entry.name == metric]
    return next(iter(titled + named), None)


def _is_fully_measured(source: MetricSummary | None) -> bool:
    """Return whether the metric `source`, if any, neither failed nor skipped a trial."""
    return source is None or not (source.failed or source.message)


def _get_declared_direction(key: str, sources: list[MetricSummary | None]) -> int | None:
    """Return 1 if a metric declares higher values of `key` better, -1 if lower, or else None."""
    for source in filter(None, sources):
        if (column := source.columns.get(key)) and column.better:
            return 1 if column.better == "higher" else -1
    return None


def _get_divisors(summary: CellSummary, key: str) -> Values | None:
    """Return what each trial's objective is divided by to give the value `key`, or None."""
    outcomes = summary.outcomes
    if key in ("objective", "size", "kept", "difference", "seconds"):
        return None
    if key == "density":
        return np.asarray(np.fmax(outcomes.n, 1))
    if key in ("gap", "share_of_best"):
        return get_gap_divisors(outcomes, summary.best_sizes)
    common = {"ratio": summary.references.get("phi"), "relative": summary.objective.value}
    return np.full(len(outcomes), abs(common.get(key) or 1.0))


def _subtract(higher: Estimate, lower: Estimate) -> Estimate:
    """Return `higher` - `lower`, with the lower end of its interval for independent samples."""
    difference = higher.value - lower.value
    if not higher.interval or not lower.interval:
        return Estimate(difference)
    (low, _), (_, high) = higher.interval, lower.interval
    if low is None or high is None:
        return Estimate(difference, (None, None))
    margin = math.hypot(higher.value - low, high - lower.value)
    return Estimate(difference, (difference - margin, None))


def _compute_resolution(
    cells: list[CellSummary], estimates: list[Estimate], key: str, field: Field | None
) -> float | None:
    """Return the `Ranking.resolution` of `cells` and their `estimates`, which are sorted."""
    paired = [  # the allowance for skew changes no verdict, so it should not cost a decimal
        estimate_paired_difference(
            a.outcomes, b.outcomes, field, _get_divisors(a, key), allow_skew=False
        ).interval
        for a, b in pairwise(cells)
        if field and field != "seconds"
    ]
    half_width = _compute_half_width(paired) or _compute_half_width([e.interval for e in estimates])
    if half_width or key == "relative":
        return half_width
    # With no interval, the decimals must still distinguish the best mean from the next.
    steps = (abs(a.value - b.value) for a, b in pairwise(estimates))
    return next((_RESOLUTION_PER_STEP * step for step in steps if step > _EQUALITY_TOLERANCE), None)


def _compute_half_width(intervals: list[OpenInterval | None]) -> float | None:
    halves = [
        (high - low) / 2
        for low, high in filter(None, intervals)
        if low is not None and high is not None and high > low
    ]
    return median_low(halves) if halves else None
