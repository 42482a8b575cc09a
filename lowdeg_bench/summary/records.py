"""The records of a summary. `CellSummary.to_record` is a cell of `report -f json`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from lowdeg_bench.interfaces.metric import Metric
from lowdeg_bench.interfaces.outcomes import Outcomes, Values, transform_estimate
from lowdeg_bench.interfaces.presentation import Column, Curve
from lowdeg_bench.statistics import Estimate
from lowdeg_bench.store.manifest import (
    Cell,
    MetricEntry,
    ProblemEntry,
    RunManifest,
    get_label_fields,
    get_setting_fields,
)
from lowdeg_bench.summary.comparison import PairedComparison, PooledComparison
from lowdeg_bench.summary.extrapolation import Extrapolation
from lowdeg_bench.summary.optimum import BestSizes, convert_share_to_gap, estimate_share
from lowdeg_bench.summary.outcomes import FileNote
from lowdeg_bench.summary.plugins import MetricFinder
from lowdeg_bench.summary.timing import estimate_seconds

_NOT_FOR_COLUMNS = ("note", "flag")


class Counts(NamedTuple):
    """The number of a cell's trials in each category."""

    trials: int
    """Stored and not skipped, and so counted in every mean."""
    failed: int
    """Counted, with the objective of a failure, but not ok."""
    skipped: int
    """Declined by the algorithm."""
    missing: int
    """Planned, but not in the store."""
    rounded_to_empty: int
    """Ok, but with more errors than the tolerance allows."""
    proven: int
    """Claimed to be optimal by the algorithm."""
    unproven: int
    """Reported by the algorithm as not proven optimal."""
    refuted: int
    """Claimed to be optimal, though a better set is known."""
    cut_short: int
    """Stopped by `timeout`, and counted with the last set that was reported."""
    overran: int
    """Clearly longer than the algorithm's `seconds`."""
    unpaired: int
    """Run on another graph than some other algorithm's trial of the same number."""
    unfinished: int
    """With no set yet at the time `at` of the report."""

    @property
    def planned(self) -> int:
        return self.trials + self.skipped + self.missing


class Cause(NamedTuple):
    """One reason why trials failed or were skipped."""

    status: str
    message: str | None
    trials: int


@dataclass(frozen=True, kw_only=True)
class MetricSummary:
    """The summary of one metric for one cell."""

    entry: MetricEntry
    values: Mapping[str, Any]
    status: str = "ok"
    message: str | None = None
    """Why the values are blank, or why some trials were not measured."""
    measured: int = 0
    failed: int = 0
    missing: int = 0
    """The number of ok trials that it has yet to measure."""
    outdated: bool = False
    """Whether its intervals are left out, since they were stored by a version with narrow ones."""
    standard: bool = False
    """Whether it is one of the metrics whose values are fields of every cell."""
    finder: MetricFinder = field(default_factory=MetricFinder, repr=False, compare=False)

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The values that tables show."""
        if self.entry.columns is None:
            return {
                key: Column(key.replace("_", " "))
                for key, value in self.values.items()
                if key not in _NOT_FOR_COLUMNS and isinstance(value, int | float | str)
            }
        declared = self.entry.columns.items()
        return {
            key: Column(column) if isinstance(column, str) else column for key, column in declared
        }

    @property
    def curves(self) -> list[Curve]:
        return self.entry.curves

    @property
    def plugin(self) -> Metric | None:
        """The metric instance, if available. Reading this may import the installed plugins."""
        return self.finder.find_for_drawing(self.entry)

    def estimate(self, key: str) -> Estimate:
        """Return the value `key` with its interval, or a standard metric's exact value for it."""
        if self.standard and (exact := self.values.get(f"{key}_exact")) is not None:
            return Estimate(exact)
        return Estimate(self.values.get(key), self.values.get(f"{key}_ci"))

    def to_record(self) -> dict[str, Any]:
        header: dict[str, Any] = {"name": self.entry.name, "params": self.entry.params}
        if not self.standard:
            header |= {"status": self.status, "message": self.message}
            header |= {"measured": self.measured, "failed": self.failed}
        return header | {key: value for key, value in self.values.items() if key not in header}


@dataclass(frozen=True, kw_only=True)
class CellSummary:
    """The summary of one algorithm on one model setting."""

    cell: Cell
    outcomes: Outcomes = field(repr=False)
    problem: ProblemEntry
    counts: Counts
    standard: list[MetricSummary]
    """Size and the other parameters of Definition 1.2, whether or not the suite lists them."""
    metrics: list[MetricSummary]
    """The metrics that the suite lists, in its order."""
    processors: list[str]
    """The kinds of processor that it was timed on, if the store has more than one."""
    best_sizes: BestSizes = field(repr=False)
    versus: PairedComparison | None
    versus_kept: PairedComparison | None
    """The same comparison before the tolerance is applied, if either output is rounded."""
    versus_pooled: PooledComparison | None = None
    """The comparison over all data sets, if there are several and this cell is of one of them."""
    flags: list[str]
    """The reasons why the cell may not win."""
    is_eligible: bool
    """Whether it may be ranked: it has no flag or failure, and ran on all of its group's graphs.

    A cell that found only empty sets is not eligible if another found more.
    """
    winner: bool
    thresholds: list[dict[str, Any]]
    """The lines and bands that the model asks figures to draw."""
    causes: list[Cause]
    notes: list[FileNote]
    extrapolation: Extrapolation | None = None
    """The density at n = infinity, if the suite has this cell at three or more values of n."""

    @property
    def instance(self) -> str | None:
        """The graph's name, if the cell has just one graph of a data set."""
        return self.cell.series[0].instance if len(self.cell.series) == 1 else None

    @property
    def references(self) -> Mapping[str, float]:
        return self.outcomes.references

    @property
    def k(self) -> float | None:
        return self.outcomes.mean_k

    @property
    def eta(self) -> float | None:
        return self.outcomes.mean_eta

    @cached_property
    def size(self) -> Estimate:
        return self.estimate("size")

    @cached_property
    def objective(self) -> Estimate:
        """The mean of the trials' objectives, which is `size` under the default problem."""
        if self.problem.is_default:
            return self.size
        return self.outcomes.estimate_objective(self.outcomes.objective)

    @cached_property
    def mean_score(self) -> float:
        """The mean of `Outcomes.score`, or 0 without trials. Higher is better in any problem."""
        return self.outcomes.mean(self.outcomes.score) or 0.0

    @cached_property
    def seconds(self) -> Estimate:
        return estimate_seconds(self.outcomes)

    @cached_property
    def best_basis(self) -> Literal["proven", "best_known"] | None:
        return self.best_sizes.basis

    @property
    def best(self) -> float | None:
        """The mean over the graphs of the optimum or the best known value, if each has one."""
        return self.outcomes.mean(self.best_sizes.known) if self.best_basis else None

    @property
    def optimum_bound(self) -> float | None:
        """The mean upper bound on the optimum, if there is no `best` but each graph has a bound."""
        bounds = np.fmin(self.best_sizes.optimum, self.best_sizes.upper_bound)
        return None if self.best_basis or np.isnan(bounds).any() else self.outcomes.mean(bounds)

    @property
    def reference_sizes(self) -> Values:
        """For each trial, the objective that `gap` measures it against."""
        return self.best_sizes.reference

    @cached_property
    def share_of_best(self) -> Estimate:
        """The mean of objective / best objective, which exceeds 1 if the problem minimises."""
        if not self.best_basis or (self.reference_sizes < 0).any():
            return Estimate()
        share = estimate_share(self.outcomes, self.best_sizes)
        return share if self.outcomes.sign > 0 else transform_estimate(share, -1, offset=2)

    @cached_property
    def gap(self) -> Estimate:
        return convert_share_to_gap(estimate_share(self.outcomes, self.best_sizes))

    @cached_property
    def timed(self) -> bool:
        """Whether its sizes depend on the clock: it has a time budget, or was cut short."""
        return self.outcomes.mean(self.outcomes.budget) is not None or self.counts.cut_short > 0

    def find_standard_metric(self, key: str) -> MetricSummary | None:
        """Return the standard metric that provides the field `key`, or None."""
        for metric in self.standard:
            if key in metric.values:
                return metric
        return None

    def estimate(self, key: str) -> Estimate:
        """Return the field `key` of `to_record` or of `versus`, with its interval if any."""
        if key == "objective":
            return self.objective
        if metric := self.find_standard_metric(key):
            return metric.estimate(key)
        fields = self._get_own_fields() | (self.versus.to_record() if self.versus else {})
        return Estimate(fields.get(key), fields.get(f"{key}_ci"))

    def to_record(self) -> dict[str, Any]:
        """Return the cell as JSON-compatible data."""
        standard = {key: value for source in self.standard for key, value in source.values.items()}
        standard.pop("note", None)
        return {
            **get_setting_fields(self.cell),
            **standard,
            **self._get_own_fields(),
            "references": dict(self.references),
            "thresholds": self.thresholds,
            "extrapolation": self.extrapolation and self.extrapolation.to_record(),
            "metrics": [metric.to_record() for metric in self.metrics],
            **get_label_fields(self.cell),
            **self.get_problem_fields(),
            "instance": self.instance,
            "winner": self.winner,
            "flags": self.flags,
            "versus": self.versus and self.versus.to_record(),
            "versus_kept": self.versus_kept and self.versus_kept.to_record(),
            "versus_pooled": self.versus_pooled and self.versus_pooled.to_record(),
            "gap_basis": self.best_sizes.list_gap_bases(),
            "processors": self.processors,
            "causes": [
                {"status": cause.status, "message": cause.message, "count": cause.trials}
                for cause in self.causes
            ],
            "notes": [f"{instance}: {note}" for instance, note in self.notes],
        }

    def get_problem_fields(self) -> dict[str, Any]:
        """Return the output fields that say what `objective` is."""
        return {
            "problem": self.problem.name,
            "problem_params": self.problem.params,
            "direction": self.problem.direction,
            "ignores_weights": self.cell.ignores_weights,
        }

    def _get_own_fields(self) -> dict[str, Any]:
        return {
            **self.counts._asdict(),
            "seconds": self.seconds.value,
            "seconds_ci": self.seconds.interval,
            "gap": self.gap.value,
            "gap_ci": self.gap.interval,
            "share_of_best": self.share_of_best.value,
            "share_of_best_ci": self.share_of_best.interval,
            "objective": self.objective.value,
            "objective_ci": self.objective.interval,
            "best": self.best,
            "best_basis": self.best_basis,
            "degree": self.cell.degree,
            "degree_basis": self.cell.degree_basis,
        }


@dataclass(frozen=True)
class Summary:
    """The summaries of a run, one for each cell of its manifest."""

    manifest: RunManifest
    cells: list[CellSummary]
    machines: list[dict[str, Any]]
    at: float | None = None
    """The time in seconds at which the trials were evaluated, or None for their end."""

    def group_cells(self) -> list[list[CellSummary]]:
        """Return the cells, grouped by the graphs that they ran on."""
        groups: dict[str, list[CellSummary]] = {}
        for summary in self.cells:
            groups.setdefault(summary.cell.group, []).append(summary)
        return list(groups.values())

    @property
    def failed(self) -> bool:
        """Whether any trial or metric is neither ok nor skipped."""
        metrics = (metric for cell in self.cells for metric in cell.metrics)
        if any(metric.failed or metric.status == "error" for metric in metrics):
            return True
        return any(cell.counts.failed for cell in self.cells)
