"""The summary of each metric for a cell, read from the store or computed by its plugin."""

import hashlib
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from numbers import Real
from typing import Any

from lowdeg_bench.interfaces.metric import CellMeasurements, CellMetric
from lowdeg_bench.interfaces.outcomes import Outcomes
from lowdeg_bench.store.manifest import Cell, MetricEntry, get_summary_key, hash_json
from lowdeg_bench.store.reading import StoreReader
from lowdeg_bench.store.records import NON_FAILURE_STATUSES, drop_intervals
from lowdeg_bench.summary.plugins import (
    MetricFinder,
    SummaryGuard,
    get_standard_metric,
    get_standard_metrics,
)
from lowdeg_bench.summary.records import MetricSummary

_PLUGIN_UNAVAILABLE = "its plugin is not available to summarize it; run the suite on this store"
_NOT_AT_TARGET = (
    "the store has no values for it at this target or time, and its plugin is not available or has "
    "changed; run the suite on this store"
)
_PROBLEM_FIELDS = ("failure_objective", "solution_objective", "sign")
_FINAL_OUTPUT_ONLY = "it was measured on the final output, not at this time"


def summarize_standard_metrics(outcomes: Outcomes, only: str | None = None) -> list[MetricSummary]:
    """Return the summary of each standard metric that supports the problem, or of `only` one."""
    return [
        MetricSummary(
            entry=_create_standard_entry(metric),
            values=_replace_non_finite(metric.summarize(outcomes, outcomes.target)),
            measured=len(outcomes),
            standard=True,
        )
        for metric in get_standard_metrics().values()
        if outcomes.is_default_problem or metric.supports_any_problem
        if only in (None, metric.name)
    ]


@cache
def _create_standard_entry(metric: CellMetric) -> MetricEntry:
    return MetricEntry(
        name=metric.name,
        params={},
        title=metric.name,
        code=metric.name,
        fields=[],
        columns=dict(metric.columns or {}),
        curves=list(metric.curves),
    )


def _replace_non_finite(values: Any) -> dict[str, Any]:
    """Return `values` with None for each number that is not finite, which JSON cannot hold.

    A huge norm divided by a small k can overflow.
    """
    finite = dict(values)
    for key, value in finite.items():
        if isinstance(value, tuple):
            low, high = value
            finite[key] = _to_finite(low), _to_finite(high)
        elif isinstance(value, float):
            finite[key] = _to_finite(value)
    return finite


def _drop_empty_intervals(values: dict[str, Any]) -> dict[str, Any]:
    """Return `values` without intervals of width 0: equal samples do not make a mean certain."""

    def is_empty(interval: Any) -> bool:
        return isinstance(interval, list) and len(interval) == 2 and interval[0] == interval[1]

    empty = {key: value for key, value in values.items() if is_empty(value) and None not in value}
    return values | drop_intervals(empty)


def _to_finite(value: float | None) -> float | None:
    return value if value is not None and math.isfinite(value) else None


@dataclass(frozen=True)
class MetricSummarizer:
    """The source of the summaries of the metrics that a suite lists. It never writes to `store`."""

    store: StoreReader
    finder: MetricFinder
    guard: SummaryGuard
    at: float | None = None
    recompute_cell_metrics: bool = False
    """Whether to ignore their stored summaries, which no cache key shows to be current."""
    computed: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The summaries that were computed without an error, by their key in the store."""

    def summarize_cell(
        self, cell: Cell, outcomes: Outcomes, standard: list[MetricSummary]
    ) -> list[MetricSummary]:
        """Return the summary of each metric of `cell`, reusing those in `standard`."""
        by_name = {summary.entry.name: summary for summary in standard}
        summaries = []
        for index, entry in enumerate(cell.metrics):
            if get_standard_metric(entry):
                summary = by_name[entry.name]  # with the current columns and curves
                if entry.title != entry.name:
                    summary = replace(summary, entry=replace(summary.entry, title=entry.title))
                summaries.append(summary)
            elif entry.fields is None:
                summaries.append(self._summarize_measurements(cell, index, outcomes))
            else:
                standard_values = {k: v for source in standard for k, v in source.values.items()}
                repeated = {key: standard_values.get(key) for key in entry.fields}
                summaries.append(self._summarize_outcomes(entry, outcomes, repeated))
        return summaries

    def _summarize_outcomes(
        self, entry: MetricEntry, outcomes: Outcomes, repeated: dict[str, Any]
    ) -> MetricSummary:
        result: dict[str, Any] = {"status": "missing"}
        if len(outcomes):
            key = hash_json([entry.code, _hash_outcomes(outcomes)])
            result = self._read_or_compute(
                key, entry, lambda: (outcomes, outcomes.target), _NOT_AT_TARGET
            )
        values = result.get("values", {})
        if outcomes.files > 1:  # `Outcomes.units` are then the fixed files, which are no sample
            values = drop_intervals(values)
        return MetricSummary(
            entry=entry,
            values=dict.fromkeys(entry.columns or ()) | repeated | values,
            status=result["status"],
            message=result.get("message"),
            measured=len(outcomes),
            finder=self.finder,
        )

    def _summarize_measurements(self, cell: Cell, index: int, outcomes: Outcomes) -> MetricSummary:
        entry = cell.metrics[index]
        values: dict[str, Any] = dict.fromkeys(entry.columns or ())
        if entry.target and (reason := _find_skip_reason(entry, outcomes)):
            return MetricSummary(entry=entry, values=values, status="skipped", message=reason)
        keys = [series.metrics[index] for series in cell.series]
        counts = self.store.count_statuses("measurements", keys, cell.trials)
        is_measurable = outcomes.ok & (outcomes.trial == 0) if entry.target else outcomes.ok
        missing_count = max(int(is_measurable.sum()) - counts.total(), 0)
        measured_count = counts.pop(("ok", None), 0)
        failed_count = sum(
            count for (status, _), count in counts.items() if status not in NON_FAILURE_STATUSES
        )
        status, message = max(counts, key=counts.__getitem__, default=("missing", None))
        result = (
            self._get_measured_summary(cell, entry, keys, measured_count) if measured_count else {}
        )
        status, message = result.get("status", status), result.get("message", message)
        values |= result.get("values", {})
        if len(keys) > 1:  # its intervals would treat the fixed files as a sample
            values = drop_intervals(values)
        elif entry.third_party:
            values = _drop_empty_intervals(values)
        if self.at is not None:
            values = dict.fromkeys(values) | {"flag": values.get("flag")}
            status, message, measured_count = "skipped", _FINAL_OUTPUT_ONLY, 0
        return MetricSummary(
            entry=entry,
            values=values,
            status=status,
            message=message,
            measured=measured_count,
            failed=failed_count,
            missing=missing_count,
            outdated=result.get("outdated", False),
            finder=self.finder,
        )

    def _get_measured_summary(
        self, cell: Cell, entry: MetricEntry, keys: list[str], measured_count: int
    ) -> dict[str, Any]:
        def read_arguments() -> tuple[CellMeasurements]:
            values = self.store.read_measured_values(keys, cell.trials)
            return (CellMeasurements(values, real_valued=cell.real_valued),)

        key = get_summary_key(keys, cell.trials, measured_count, cell.real_valued)
        return self._read_or_compute(key, entry, read_arguments, _PLUGIN_UNAVAILABLE)

    def _read_or_compute(
        self,
        key: str,
        entry: MetricEntry,
        get_arguments: Callable[[], tuple[Any, ...]],
        missing_message: str,
    ) -> dict[str, Any]:
        """Return the summary stored under `key`, or else a new one, or else `missing_message`."""
        if key in self.computed:
            return self.computed[key]
        stored: dict[str, Any] | None = self.store.read_summary(key)
        if stored and not (self.recompute_cell_metrics and entry.fields is not None):
            return stored
        metric = self.finder(entry)
        if metric is None:
            return stored or {"status": "missing", "message": missing_message}
        result = self.guard(metric, *get_arguments())
        if result["status"] in NON_FAILURE_STATUSES:
            self.computed[key] = result
        return result


def _find_skip_reason(entry: MetricEntry, outcomes: Outcomes) -> str | None:
    """Return why `entry`, a metric that runs once for a cell, has no values for `outcomes`."""
    if entry.target != outcomes.target:
        return "it was measured at the suite's target only; put this target in the suite and run it"
    if not outcomes.ok[outcomes.trial == 0].all():
        return "it runs after trial 0, which failed"
    return None


def _hash_outcomes(outcomes: Outcomes) -> str:
    """Return a digest of all inputs of a `CellMetric`, so that stored values are never stale."""
    hasher = hashlib.sha256()
    omitted_fields = _PROBLEM_FIELDS if outcomes.is_default_problem else ()  # as in older stores
    for name in (name for name in Outcomes.__dataclass_fields__ if name not in omitted_fields):
        value = getattr(outcomes, name)
        if name == "target":  # k = 40 is the same target as k = 40.0
            value = [float(p) if isinstance(p, Real) else p for p in asdict(value).values()]
        elif name == "expected_norm2" and value is None:  # older stores hashed no such field
            continue
        hasher.update(repr(value.tolist() if hasattr(value, "tolist") else value).encode())
    return hasher.hexdigest()
