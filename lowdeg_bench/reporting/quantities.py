"""The value of a cell that a sweep table or a figure shows, and its warning flags."""

from collections.abc import Iterable
from typing import NamedTuple

from lowdeg_bench.errors import InputError, describe_unknown_name, normalize_name
from lowdeg_bench.interfaces.presentation import Column
from lowdeg_bench.reporting import numbers
from lowdeg_bench.reporting.axes import Axis, Point, is_number
from lowdeg_bench.reporting.footnotes import uses_target
from lowdeg_bench.statistics import Estimate
from lowdeg_bench.store.manifest import ProblemEntry
from lowdeg_bench.summary.plugins import get_standard_column
from lowdeg_bench.summary.records import CellSummary, MetricSummary, Summary

FLAGS = {
    "F": "some trials failed",
    "M": "some trials are missing",
    "S": "some trials were skipped",
    "E": "some trials were rounded to the empty set",
    "C": "some trials were cut short",
    "N": "some trials had no set yet",
    "U": "some trials ran on other graphs than the other algorithms'",
    "P": "the trials ran on different processors",
    "X": "it cannot win, for the reason in the notes",
    "W": "it ignores the weights",
    "!": "a few trials carry the mean",
}
COUNT_FIELDS = {
    "F": "failed",
    "M": "missing",
    "S": "skipped",
    "E": "rounded_to_empty",
    "C": "cut_short",
    "N": "unfinished",
    "U": "unpaired",
}
"""The field of `Counts` that triggers each flag."""
_DISPLAY_NAMES = {
    "ratio": "size / Φ",
    "eta": "η",
    "difference": "size less the baseline's",
    "best": "reference size",
}
_VERSUS_KEYS = ("difference", "relative", "wins", "ties", "losses")
_DEFAULT_PROBLEM_KEYS = ("ratio", "density", "kept")
_BASE_KEYS = ("size", "ratio", "density", "kept", "gap", "share_of_best", "seconds", *_VERSUS_KEYS)


class Quantity(NamedTuple):
    """A field of a cell, or a value of the `metric` of that name."""

    key: str
    metric: str | None = None
    label: str | None = None
    """Its name, if that depends on the problem."""

    @property
    def name(self) -> str:
        if self.label:
            return self.label
        if self.metric and get_standard_column(self.key):
            return f"{self.metric}.{self.key}"
        if self.metric:
            return self.key.replace("_", " ")
        if column := get_standard_column(self.key):
            return column.heading
        return _DISPLAY_NAMES.get(self.key, self.key.replace("_", " "))

    def get_source(self, point: Point) -> MetricSummary | None:
        """Return the summary of the metric that provides this value at `point`, or None."""
        return point.measured if self.metric else point.summary.find_standard_metric(self.key)

    def get_column(self, point: Point) -> Column | None:
        """Return the column that the metric declares for this value at `point`, or None."""
        source = self.get_source(point)
        return source.columns.get(self.key) if source else None

    def get_estimate(self, point: Point) -> Estimate:
        """Return the value and its interval at `point`. Either may be None."""
        if self.metric:
            return point.measured.estimate(self.key) if point.measured else Estimate()
        return point.summary.estimate(self.key)

    def format_value(self, point: Point, estimate: Estimate) -> str:
        """Format the `estimate` at `point`. Sizes and times are formatted by the caller."""
        column = self.get_column(point)
        _, high = numbers.parse_interval(estimate.interval) or (0, 0)
        if column and (column.style == "probability" or (column.style == "bound" and high is None)):
            return format_column_value(column, estimate)
        return numbers.format_with_interval(*estimate)

    def get_flags(self, point: Point) -> str:
        """Return the keys of `FLAGS` that apply at `point`."""
        summary, source, column = point.summary, self.get_source(point), self.get_column(point)
        applies = {flag: bool(getattr(summary.counts, name)) for flag, name in COUNT_FIELDS.items()}
        applies |= {"X": bool(summary.flags), "W": summary.cell.ignores_weights}
        applies["P"] = len(summary.processors) > 1 and (self == SECONDS or summary.timed)
        applies["!"] = bool(source and source.values.get("tail_dominated"))
        if self.key == "kept" or (column and column.table == "rounding"):
            applies |= {"E": False, "!": False}
        if source and not source.standard:
            applies["F"] |= bool(source.failed) or source.status == "error"
            applies["M"] |= source.status == "missing" and not (applies["F"] or applies["S"])
            applies["M"] |= bool(source.missing)
            applies["S"] |= source.status == "skipped"
            applies["E"] = False
        return "".join(flag for flag in FLAGS if applies[flag])


SIZE, RATIO, SECONDS = Quantity("size"), Quantity("ratio"), Quantity("seconds")


def format_column_value(column: Column, estimate: Estimate) -> str:
    """Format `estimate` in the style of `column`."""
    value, interval = estimate
    low, high = numbers.parse_interval(interval) or (None, None)
    if column.style == "interval" or not is_number(value):
        return numbers.format_with_interval(value, interval)
    if column.style == "probability" and low is not None and high is not None:
        return numbers.format_probability(value, low, high)
    if column.style == "bound" and low is not None and high is None:
        return f"≥ {numbers.format_number(low)}"
    return numbers.format_number(value)


def get_objective_quantity(problem: ProblemEntry) -> Quantity:
    """Return the quantity that `problem` optimises, under the problem's name for it."""
    return SIZE if problem.is_default else Quantity("objective", label=problem.objective_label)


def _iter_cell_quantities(summary: Summary) -> Iterable[Quantity]:
    """Yield the fields of the cells of `summary`, beginning with the objective."""
    problem = summary.manifest.problem
    yield get_objective_quantity(problem)
    label = problem.objective_label
    labels = {"difference": f"{label} less the baseline's", "best": f"reference {label}"}
    for key in [*_BASE_KEYS, *_iter_numeric_fields(summary.cells)]:
        if problem.is_default:
            yield Quantity(key)
        elif key not in _DEFAULT_PROBLEM_KEYS:
            yield Quantity(key, label=labels.get(key))


def choose_size_quantity(points: list[Point]) -> Quantity:
    """Return size over Phi, or size if one of `points` has no Phi or size is the only metric.

    Under a problem other than the default, return its objective.
    """
    if points and not points[0].summary.problem.is_default:
        return get_objective_quantity(points[0].summary.problem)
    sized = [point.summary for point in points if point.summary.size.value is not None]
    have_phi = all(summary.references.get("phi") for summary in sized)
    return RATIO if sized and have_phi and uses_target(sized) else SIZE


def find_quantity(summary: Summary, axis: Axis, text: str | None) -> Quantity | None:
    """Return the quantity that `text` names: `delta`, `sensitivity` or `stability.sensitivity`.

    If `axis` is a metric's parameter, it is one of that metric's values, by default the first that
    its table shows. On other axes, return None if `text` is None; each table then calls
    `choose_size_quantity`.
    """
    candidates: dict[Quantity, None] = {}
    if axis.kind != "metric":
        if text is None:
            return None
        candidates = dict.fromkeys(_iter_cell_quantities(summary))
    for metric in (metric for cell in summary.cells for metric in cell.metrics):
        if not metric.standard and (axis.kind != "metric" or axis.parameter in metric.entry.params):
            numeric_keys = (key for key, value in metric.values.items() if is_number(value))
            candidates |= {
                Quantity(key, metric.entry.name): None for key in (*metric.columns, *numeric_keys)
            }
    for quantity in candidates:
        spellings = (
            quantity.key,
            f"{quantity.metric}.{quantity.key}",
            quantity.label or quantity.key,
        )
        if text is None or normalize_name(text) in map(normalize_name, spellings):
            return quantity
    raise InputError(
        f"--value: {describe_unknown_name('value', text or '', {q.key for q in candidates})}"
    )


def _iter_numeric_fields(cells: Iterable[CellSummary]) -> Iterable[str]:
    """Yield the fields of `cells` that are numeric or have a standard metric's column."""
    for cell in cells:
        yield from (key for metric in cell.standard for key in metric.columns)
        yield from (key for key, value in cell.to_record().items() if is_number(value))
