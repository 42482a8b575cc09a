"""Paired comparisons between the algorithms of one group."""

import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from lowdeg_bench.interfaces.outcomes import (
    Outcomes,
    Values,
    compute_collapse_interval,
    compute_range_interval,
    remove_rounding_error,
    transform_estimate,
)
from lowdeg_bench.interfaces.replicates import compute_noise_interval, compute_replicates
from lowdeg_bench.statistics import (
    Estimate,
    Interval,
    OpenInterval,
    bounded_interval,
    count_interval,
    mean_interval,
    mean_of,
    quotient,
    quotient_interval,
)
from lowdeg_bench.store.columns import UNKNOWN_CHECKSUM
from lowdeg_bench.summary.significance import (
    SIGNIFICANCE_LEVEL,
    Significance,
    Verdict,
    run_discrete_test,
    run_sign_test,
    run_student_test,
    run_wilcoxon_test,
)

Field = Literal["score", "kept", "seconds"]
"""What is compared. `Outcomes.score` stands for the objective in either direction."""
_MIN_SECONDS = 1e-9  # the clock's resolution in seconds
_TRIAL_BITS = 32
_UNSEEN_SCORE_FACTOR = 2  # an unobserved score may be this many times the best observed one
UNSEEN_DEVIATIONS = 3
"""How many standard deviations out an unobserved value may lie, in a one-sided tail."""
MIN_LARGE_SAMPLE_COUNT = 10
"""Fewer samples show too little of their distribution's shape, and give a test little power."""
_SKEW_DEVIATIONS = 2  # a mean this close to its bound, in standard deviations, suggests skew
_MIN_NONZERO_COUNT = 5  # of differences, for them to show how large a difference can be


def get_values(outcomes: Outcomes, field: Field) -> Values:
    """Return the value of `field` in each trial. All comparisons read their values here."""
    return np.asarray(getattr(outcomes, field))


def get_direction(field: Field) -> int:
    """Return 1 if a higher `field` is better, or -1 if a lower one is."""
    return -1 if field == "seconds" else 1


@dataclass(frozen=True, kw_only=True)
class PooledComparison:
    """The graphs on which one algorithm won, tied and lost against the baseline, and their test."""

    baseline: str
    wins: int
    ties: int
    losses: int
    significance: Significance

    @property
    def verdict(self) -> Verdict:
        return self.significance.verdict

    def to_record(self) -> dict[str, Any]:
        return {
            "baseline": self.baseline,
            "wins": self.wins,
            "ties": self.ties,
            "losses": self.losses,
            "p_value": self.significance.p_value,
            "verdict": self.verdict,
        }


@dataclass(frozen=True, kw_only=True)
class PairedComparison(PooledComparison):
    """One algorithm's objective minus the baseline's, on the graphs of one group that both ran."""

    difference: Estimate
    relative: Estimate
    """The difference divided by the magnitude of the baseline's objective."""

    def to_record(self) -> dict[str, Any]:
        return {
            "baseline": self.baseline,
            "difference": self.difference.value,
            "difference_ci": self.difference.interval,
            "relative": self.relative.value,
            "relative_ci": self.relative.interval,
            **super().to_record(),
        }


class Pairs(NamedTuple):
    """The row indices at which two cells' outcomes have the same graph and omega."""

    first_rows: Values
    second_rows: Values


def get_trial_keys(outcomes: Outcomes) -> Values:
    """Return an integer for each trial's file and number, equal in every cell of a group."""
    return np.asarray(outcomes.file << _TRIAL_BITS | outcomes.trial)


def _has_same_trials(first: Outcomes, second: Outcomes) -> bool:
    """Return whether `first` and `second` ran the same trials on the same graphs, as is usual."""
    return (
        first.input_sum.tobytes() == second.input_sum.tobytes()
        and first.trial.tobytes() == second.trial.tobytes()
        and first.file.tobytes() == second.file.tobytes()
    )


def find_pairs(first: Outcomes, second: Outcomes) -> Pairs:
    """Return the rows of `first` and `second` with the same trial and input checksum.

    A trial that failed before it had a checksum is paired by its number alone.
    """
    if _has_same_trials(first, second):
        rows = np.arange(len(first))
        return Pairs(rows, rows)
    _, first_rows, second_rows = np.intersect1d(
        get_trial_keys(first), get_trial_keys(second), assume_unique=True, return_indices=True
    )
    first_sums, second_sums = first.input_sum[first_rows], second.input_sum[second_rows]
    is_pair = (
        (first_sums == second_sums)
        | (first_sums == UNKNOWN_CHECKSUM)
        | (second_sums == UNKNOWN_CHECKSUM)
    )
    return Pairs(first_rows[is_pair], second_rows[is_pair])


def find_unpaired_rows(group: list[Outcomes]) -> list[Values]:
    """Return, for each cell, a mask of the trials whose graph differs in some other cell."""
    if all(_has_same_trials(outcomes, group[0]) for outcomes in group):
        return [np.zeros(len(outcomes), bool) for outcomes in group]
    keys = np.concatenate([get_trial_keys(outcomes) for outcomes in group])
    checksums = np.concatenate([outcomes.input_sum for outcomes in group])
    distinct, indices = np.unique(keys, return_inverse=True)
    largest = np.full(len(distinct), UNKNOWN_CHECKSUM)
    np.maximum.at(largest, indices, checksums)
    is_known = checksums != UNKNOWN_CHECKSUM
    is_mixed = np.zeros(len(distinct), bool)
    is_mixed[indices[is_known & (checksums != largest[indices])]] = True
    boundaries = np.cumsum([len(outcomes) for outcomes in group])[:-1]
    return np.split(is_mixed[indices] & is_known, boundaries)


def estimate_paired_difference(
    first: Outcomes,
    second: Outcomes,
    field: Field = "score",
    divisors: Values | None = None,
    *,
    allow_skew: bool = True,
) -> Estimate:
    """Estimate the mean of (`first` - `second`) / `divisors` in `field`, over the paired trials.

    `divisors` has a number for each trial of `first`. The interval allows for a rare empty set on
    whichever side may have one, and with `allow_skew` for a long tail away from zero. For a data
    set, it shows only run-to-run noise.
    """
    pairs = find_pairs(first, second)
    scale = np.ones(len(pairs.first_rows)) if divisors is None else divisors[pairs.first_rows]
    first_sizes, second_sizes = (v / scale for v in _get_paired_values(first, second, field, pairs))
    differences = first.units(first_sizes - second_sizes, pairs.first_rows)
    if len(differences) < 2:
        return Estimate(mean_of(differences))
    step = min(first.step, second.step) * (1.0 if divisors is None else float(np.mean(1 / scale)))
    may_collapse = first.may_collapse or second.may_collapse
    interval: OpenInterval | None
    if first.files > 1:
        max_jump = max(first_sizes.max(), second_sizes.max()) if may_collapse else 0
        files = first.file[pairs.first_rows]
        interval = compute_noise_interval(files, first_sizes - second_sizes, step, max_jump)
        if allow_skew:
            first_runs, second_runs = (
                compute_replicates(files, v) for v in (first_sizes, second_sizes)
            )
            interval = _widen_for_skew(interval, first_runs, second_runs, step / first.files)
        return Estimate(mean_of(differences), interval)
    nonempty = first.units(
        np.where((first_sizes > 0) & (second_sizes > 0), first_sizes - second_sizes, np.nan),
        pairs.first_rows,
    )
    if may_collapse and len(nonempty) < 2:
        best_size = max(first_sizes.max(), second_sizes.max())
        limits = (
            _get_size_range(first, first_sizes, pairs.first_rows, scale, best_size),
            _get_size_range(second, second_sizes, pairs.second_rows, scale, best_size),
        )
        (first_min, first_max), (second_min, second_max) = limits
        interval = compute_range_interval(
            differences, first_min - second_max, first_max - second_min
        )
        return Estimate(mean_of(differences), interval)
    if _is_constant_by_chance(differences):
        return Estimate(mean_of(differences))
    if may_collapse:
        minimum = -second_sizes.max() if first.may_collapse else math.nan
        maximum = first_sizes.max() if second.may_collapse else math.nan
        interval = compute_collapse_interval(differences, nonempty, step, minimum, maximum)
    else:
        interval = count_interval(differences, step)
    if allow_skew and len(nonempty) == len(differences):  # an empty set is itself a long tail
        interval = _widen_for_skew(interval, first_sizes, second_sizes, step)
    return Estimate(mean_of(differences), interval)


def _widen_for_skew(
    interval: OpenInterval | None, first: Values, second: Values, step: float
) -> OpenInterval | None:
    """Return `interval`, of the mean of `first` - `second`, widened if that may be skewed.

    Where one algorithm refines another, the differences have a long tail away from zero, which a
    sample often lacks. So the end that is far from zero allows for a difference beyond any
    observed, if the differences are few or if zero bounds them closely. The end that decides a
    verdict is unchanged.
    """
    if interval is None:
        return None
    differences = first - second
    minimum, maximum, mean = differences.min(), differences.max(), differences.mean()
    deviation = differences.std(ddof=1)
    is_bounded = not minimum < 0 < maximum and abs(mean) <= _SKEW_DEVIATIONS * deviation
    if len(differences) >= MIN_LARGE_SAMPLE_COUNT and not is_bounded:
        return interval
    margin = compute_unseen_margin(differences, first, second, step)
    wide = bounded_interval(differences, minimum - margin, maximum + margin) or interval
    low, high = interval
    if mean <= 0 and low is not None:
        low = min(low, wide[0] or 0)
    if mean >= 0 and high is not None:
        high = max(high, wide[1] or 0)
    return low, high


def compute_unseen_margin(differences: Values, first: Values, second: Values, step: float) -> float:
    """Return how far an unobserved difference may lie from the observed `differences`.

    `first` and `second` are the two algorithms' values, and `step` is their resolution.
    """
    margin = UNSEEN_DEVIATIONS * float(differences.std(ddof=1))
    if np.count_nonzero(differences) >= _MIN_NONZERO_COUNT:
        return margin
    # On a graph where the algorithms diverge, they may differ as much as independent runs do.
    return max(margin, math.hypot(first.std(ddof=1), second.std(ddof=1)) + step)


def _get_size_range(
    outcomes: Outcomes, sizes: Values, rows: Values, scale: Values, best_size: float
) -> Interval:
    """Return the range of the scaled `sizes`, for when too few pairs show their spread.

    `best_size` is the highest of either cell. It sets the range if the problem has no known bound.
    """
    if not outcomes.may_collapse:
        step = outcomes.step * float(np.mean(1 / scale))
        return float(sizes.min()) - step, float(sizes.max()) + step
    if not outcomes.is_default_problem and best_size:
        return 0.0, _UNSEEN_SCORE_FACTOR * best_size
    return 0.0, float((outcomes.ceiling[rows] / scale).max())


def _is_constant_by_chance(differences: Values) -> bool:
    """Return whether `differences` are equal and nonzero, but too few to pass a sign test."""
    is_constant = 0 != differences.min() == differences.max()
    return is_constant and run_sign_test(len(differences), 1).verdict == "undecided"


def compute_relative_advantages(
    first: Outcomes, second: Outcomes, field: Field = "score"
) -> Values:
    """Return the relative advantage of `first` over `second` on each graph that both ran.

    The runs on a data set's file are averaged. The divisor is the larger of the two magnitudes,
    so exchanging `first` and `second` changes only the sign.
    """
    first_values, second_values = _get_paired_samples(first, second, field)
    divisors = np.maximum(abs(first_values), abs(second_values))
    differences = get_direction(field) * (first_values - second_values)
    return np.asarray(differences / np.where(divisors > 0, divisors, 1))


def _get_paired_values(
    first: Outcomes, second: Outcomes, field: Field, pairs: Pairs
) -> tuple[Values, Values]:
    """Return `field` of `first` and of `second` in each of `pairs`."""
    first_values = get_values(first, field)[pairs.first_rows]
    second_values = get_values(second, field)[pairs.second_rows]
    if not (first.has_integer_objective and second.has_integer_objective):
        second_values = remove_rounding_error(second_values, first_values)
    return first_values, second_values


def _get_paired_samples(first: Outcomes, second: Outcomes, field: Field) -> tuple[Values, Values]:
    """Return `field` of `first` and of `second` on each graph where both have a value."""
    pairs = find_pairs(first, second)
    first_values, second_values = _get_paired_values(first, second, field, pairs)
    is_known = ~np.isnan(first_values + second_values)
    rows = pairs.first_rows[is_known]
    return first.units(first_values[is_known], rows), first.units(second_values[is_known], rows)


def run_paired_test(
    first: Outcomes, second: Outcomes, field: Field = "score", divisors: Values | None = None
) -> Significance:
    """Test whether `first` and `second` differ in `field`, on the graphs that both ran.

    A data set has Wilcoxon's test on its files' relative differences. Other trials have Student's
    test on their differences over `divisors`. Pass the tests of one family to `apply_holm`.
    """
    if first.files > 1:
        return run_wilcoxon_test(compute_relative_advantages(first, second, field))
    first_values, second_values = _get_paired_samples(first, second, field)
    if field == "seconds":
        # Times differ by factors. With differences, one slow trial could hide a large factor.
        logs = np.log(np.fmax(first_values, _MIN_SECONDS) / np.fmax(second_values, _MIN_SECONDS))
        difference = Estimate(mean_of(logs), mean_interval(logs))
    else:
        difference = estimate_paired_difference(first, second, field, divisors)
    if difference.interval is None and len(first_values) > 1:  # a few equal differences
        test = run_sign_test(len(first_values), int(np.sign(difference.value)))
    else:
        test = run_student_test(difference, len(first_values))
    return test._replace(sign=test.sign * get_direction(field))


def run_small_sample_test(
    first: Outcomes, second: Outcomes, field: Field, family_size: int
) -> Significance | None:
    """Return a substitute for `run_paired_test` if that has no power, or else None.

    Data sets and equal differences are tested by rank. With too few graphs for `family_size`
    comparisons, no difference is significant, so any algorithm would tie with the best.
    """
    first_values, second_values = _get_paired_samples(first, second, field)
    count = len(first_values)
    if count < 2 or family_size * 2 * 0.5**count < SIGNIFICANCE_LEVEL:
        return None
    if first.files == 1 and not _is_constant_by_chance(first_values - second_values):
        return None
    resolution = min(first.step, second.step)
    magnitudes = np.fmax(np.maximum(abs(first_values), abs(second_values)), resolution)
    step = 0.0 if field == "seconds" else float(np.mean(resolution / magnitudes))
    return run_discrete_test(compute_relative_advantages(first, second, field), step)


def count_results(advantages: Values) -> dict[str, int]:
    """Return the numbers of `wins`, `ties` and `losses` in `advantages`."""
    masks = {"wins": advantages > 0, "ties": advantages == 0, "losses": advantages < 0}
    return {name: int(np.count_nonzero(mask)) for name, mask in masks.items()}


def compare_paired(
    first: Outcomes, second: Outcomes, baseline: str, field: Field = "score"
) -> PairedComparison:
    """Compare `first` with `second`, the outcomes of the algorithm titled `baseline`.

    The p-value is not corrected for multiple comparisons.
    """
    pairs = find_pairs(first, second)
    difference = transform_estimate(estimate_paired_difference(first, second, field), first.sign)
    objectives = np.full(len(second), np.nan)
    rows = pairs.second_rows
    objectives[rows] = (second.kept if field == "kept" else second.objective)[rows]
    divisor = second.estimate_objective(objectives)
    relative = Estimate()
    if divisor.value:
        divisor = transform_estimate(divisor, 1 if divisor.value > 0 else -1)
        interval = quotient_interval(difference.interval, divisor.interval)
        relative = Estimate(quotient(difference.value, divisor.value), interval)
    return PairedComparison(
        baseline=baseline,
        difference=difference,
        relative=relative,
        significance=run_paired_test(first, second, field),
        **count_results(compute_relative_advantages(first, second, field)),
    )


def find_winner(group: list[Outcomes]) -> int | None:
    """Return the index of the algorithm that is better than every other in `group`, or None."""
    nonempty = [index for index, outcomes in enumerate(group) if len(outcomes)]
    if len(nonempty) < 2:
        return None
    best = max(nonempty, key=lambda index: group[index].mean(group[index].score) or 0)
    tests = (run_paired_test(group[best], group[other]) for other in nonempty if other != best)
    return best if all(test.verdict == "better" for test in tests) else None
