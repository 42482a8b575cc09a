"""The best objective known for each graph of a group, and each algorithm's distance from it."""

import math
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np

from lowdeg_bench.interfaces.outcomes import (
    Outcomes,
    Values,
    remove_rounding_error,
    transform_estimate,
)
from lowdeg_bench.statistics import Estimate, bounded_interval, clipped
from lowdeg_bench.store.columns import UNKNOWN_CHECKSUM
from lowdeg_bench.summary.comparison import UNSEEN_DEVIATIONS, compute_unseen_margin, get_trial_keys

GapBasis = Literal["proven", "best_known", "upper_bound", "best_found"]


class BestSizes(NamedTuple):
    """The best objectives that the group establishes for the graph of each trial of one cell."""

    optimum: Values
    """The objective that was proven optimal or reaches the model's `upper_bound`, or else NaN."""
    known: Values
    """The optimum, or else the model's `best_known`, or else NaN."""
    upper_bound: Values
    """The model's `upper_bound`, unless a larger set is known, or else NaN."""
    reference: Values
    """`known`, or else `upper_bound`, or else the best objective of any algorithm, or NaN."""
    best_other: Values
    """The best objective that another algorithm reached, or NaN."""
    refuted: Values
    """Whether the trial claimed its set to be optimal, though a better one is known."""

    @property
    def basis(self) -> Literal["proven", "best_known"] | None:
        """The source of `known`, or None if any graph lacks one: easy graphs are proven first."""
        if not len(self.known) or np.isnan(self.known).any():
            return None
        return "best_known" if np.isnan(self.optimum).any() else "proven"

    def list_gap_bases(self) -> list[GapBasis]:
        """Return the distinct sources of `reference`, in their order of precedence."""
        bases = get_args(GapBasis)
        is_available = ~np.isnan([self.optimum, self.known, self.upper_bound, self.reference])
        indices = is_available.argmax(axis=0)[is_available.any(axis=0)]
        return [bases[index] for index in np.unique(indices)]


def find_best_sizes(
    group: list[Outcomes], fixed: bool, upper_bounds: Values | float = math.nan
) -> list[BestSizes]:
    """Return the `BestSizes` of each cell. With `fixed`, a file's trials share one graph.

    `upper_bounds` has the model's proven bound, or NaN, for each trial of `group`.
    """

    def join_field(name: str) -> Values:
        return np.concatenate([getattr(outcomes, name) for outcomes in group])

    graphs = _get_graph_ids(group, fixed)

    def get_graph_maxima(values: Values) -> Values:
        """Return, for each trial, the maximum of `values` over the trials on its graph."""
        maxima = np.full(graphs.max(initial=0) + 1, np.nan)
        np.fmax.at(maxima, graphs, values)
        return np.asarray(maxima[graphs])

    # All values are multiplied by `sign` until they are returned, so that higher is better.
    sign, is_claimed = group[0].sign, join_field("proven") == 1
    best_known = sign * join_field("best_known")
    # What rounding kept is a verified independent set, even where the tolerance then drops it.
    kept = sign * join_field("kept" if group[0].is_default_problem else "solution_objective")
    lower_bound = np.fmax(get_graph_maxima(kept), best_known)
    is_bound = (upper_bounds >= lower_bound) & (sign > 0)
    upper_bound = get_graph_maxima(np.where(is_bound, upper_bounds, np.nan))
    refuted = is_claimed & (remove_rounding_error(kept, lower_bound) < lower_bound)
    lengths = [len(outcomes) for outcomes in group]
    cells = np.repeat(np.arange(len(group)), lengths)
    discredited = np.bincount(cells[refuted], minlength=len(group)) > 0  # by one false proof
    trusted = is_claimed & ~discredited[cells]
    optimum = get_graph_maxima(np.where(trusted, kept, np.nan))
    optimum = np.where(lower_bound == upper_bound, upper_bound, optimum)
    known = np.where(np.isnan(optimum), best_known, optimum)
    sizes = sign * join_field("objective")
    largest_sizes = get_graph_maxima(sizes)
    reference = np.where(np.isnan(known), np.fmax(upper_bound, largest_sizes), known)
    reference = np.where(np.isnan(lower_bound), np.nan, reference)  # no solution is known
    is_leader = cells == get_graph_maxima(np.where(sizes == largest_sizes, cells, np.nan))
    best_other = np.where(
        is_leader, get_graph_maxima(np.where(is_leader, np.nan, sizes)), largest_sizes
    )
    rows = [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))]
    columns = [sign * v for v in (optimum, known, upper_bound, reference, best_other)] + [refuted]
    return [BestSizes(*(column[span] for column in columns)) for span in rows]


def _get_graph_ids(group: list[Outcomes], fixed: bool) -> Values:
    """Return an id for each trial of `group`. Ids are equal only where the graphs are."""
    keys = np.concatenate([get_trial_keys(outcomes) for outcomes in group])
    checksums = np.concatenate([outcomes.input_sum for outcomes in group])
    files = np.concatenate([outcomes.file for outcomes in group])
    _, numbers = np.unique(keys, return_inverse=True)
    # A trial that failed before it had a checksum is grouped with the others of its number.
    largest = np.full(len(keys), UNKNOWN_CHECKSUM)
    np.maximum.at(largest, numbers, checksums)
    checksums = np.where(checksums == UNKNOWN_CHECKSUM, largest[numbers], checksums)
    differing = checksums != largest[numbers]
    if differing.any():
        _, numbers = np.unique(np.stack([numbers, checksums], axis=1), axis=0, return_inverse=True)
    if not fixed:
        return numbers.ravel()
    # The checksum covers omega too, so it shows only whether all trials on a file agree.
    changed = np.isin(files, files[differing])
    return np.where(changed, files.max(initial=0) + 1 + numbers.ravel(), files)


def get_gap_divisors(outcomes: Outcomes, best: BestSizes) -> Values:
    """Return the magnitude of each trial's reference, or NaN where its gap is undefined."""
    if outcomes.solution_objective is None:
        return np.asarray(np.maximum(best.reference, 1))
    at_zero = np.where(outcomes.solution_objective == 0, 1.0, np.nan)
    return np.where(best.reference == 0, at_zero, abs(best.reference))


def compute_shares(outcomes: Outcomes, best: BestSizes, objectives: Values | None = None) -> Values:
    """Return 1 - gap for each of `objectives`, by default those of `outcomes`.

    That is the objective over `best.reference`, if the problem maximises and that is positive.
    """
    divisors = get_gap_divisors(outcomes, best)
    if outcomes.is_default_problem:
        if objectives is None:
            objectives = np.where(outcomes.ok & (outcomes.n == 0), 1.0, outcomes.size)
        return np.asarray(objectives / divisors)
    objectives = outcomes.objective if objectives is None else objectives
    differences = remove_rounding_error(objectives, best.reference) - best.reference
    return np.asarray(1 + outcomes.sign * differences / divisors)


def estimate_share(outcomes: Outcomes, best: BestSizes) -> Estimate:
    """Estimate the mean of 1 - gap, which only a `best_known` lets exceed 1.

    It is undefined if any trial's gap is, since omitting that trial could hide a failure.
    """
    shares = compute_shares(outcomes, best)
    if np.isnan(shares).any():
        return Estimate()
    floors = compute_shares(outcomes, best, outcomes.failure_objective)
    divisors = get_gap_divisors(outcomes, best)
    share = outcomes.estimate_mean(shares, floors, per=divisors)
    if share.interval is None:
        return share
    minimum, maximum = float(floors.min()), math.inf if (shares > 1).any() else 1
    if outcomes.files > 1:
        return Estimate(share.value, clipped(share.interval, minimum, maximum))
    # Shares cluster below 1 with a long lower tail, so allow for one below any observed.
    samples = outcomes.units(shares)
    deviation = samples.std(ddof=1)
    is_skewed = 1 - samples.mean() < deviation
    unobserved = samples.min() - (UNSEEN_DEVIATIONS if is_skewed else 1) * deviation
    # An algorithm that led on every graph shows no spread, but may lose on the next graph.
    is_best_found = np.isnan(best.known) & np.isnan(best.upper_bound)
    other_shares = compute_shares(outcomes, best, best.best_other)
    leads = outcomes.units(np.where(is_best_found, shares - other_shares, np.nan))
    if len(leads) > 1:
        scale = float(divisors.mean())
        own, other = (outcomes.units(v) / scale for v in (outcomes.objective, best.best_other))
        margin = compute_unseen_margin(leads, own, other, outcomes.step / scale)
        unobserved = min(unobserved, 1 + leads.mean() - margin)
    tail_low, _ = bounded_interval(samples, max(unobserved, minimum), math.inf) or (0, None)
    low, high = share.interval
    interval = min(low or 0, tail_low or 0), high
    return Estimate(share.value, clipped(interval, minimum, maximum))


def convert_share_to_gap(share: Estimate) -> Estimate:
    """Return 1 - `share`, with its interval."""
    return transform_estimate(share, -1, offset=1)
