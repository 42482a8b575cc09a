"""Solver charts: the objective over time, time to target, and the performance profile."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lowdeg_bench.errors import InputError
from lowdeg_bench.interfaces.outcomes import Values, remove_rounding_error
from lowdeg_bench.reporting.axes import Point
from lowdeg_bench.reporting.figures.charts import Chart, Line, Mark, Panel
from lowdeg_bench.reporting.figures.options import GAP, PlotOptions
from lowdeg_bench.reporting.figures.rounding import drop_rare_graph_allowance
from lowdeg_bench.reporting.figures.sizes import build_size_panel, format_quantity_label
from lowdeg_bench.reporting.figures.spread import RARE_GRAPHS_NOTE
from lowdeg_bench.reporting.footnotes import format_trial_count
from lowdeg_bench.reporting.quantities import SECONDS, Quantity
from lowdeg_bench.summary.metrics import summarize_standard_metrics
from lowdeg_bench.summary.pooling import compute_profile_gaps
from lowdeg_bench.summary.records import CellSummary
from lowdeg_bench.summary.spread import compute_deviation
from lowdeg_bench.summary.traces import TrialTrace

KINDS = ("anytime", "time-to-target", "profile")
_MAX_STEPS = 120  # per line
_MIN_SECONDS = 1e-7  # a logarithmic axis has no 0
_DEFAULT_TARGET_GAPS = (0.0, 0.01)
_BEST_NOTE = (
    "The best value of a graph is its optimum or the best known, or else a proven upper bound, "
    "or else the best that any algorithm found on it."
)


@dataclass(frozen=True)
class TracedCell:
    """One algorithm on one model setting, with a trace for each of its outcomes."""

    summary: CellSummary
    traces: list[TrialTrace]

    def build_line(self, marks: list[Mark]) -> Line:
        algorithm = self.summary.cell.algorithm
        marks[-1] = marks[-1]._replace(flags=SECONDS.get_flags(Point.from_summary(self.summary)))
        return Line(algorithm.title, algorithm.label or algorithm.name, [marks], steps=True)


def iter_solver_charts(group: list[TracedCell], options: PlotOptions) -> Iterator[Chart]:
    """Yield the solver charts of `group`, if it reported intermediate sets or `options` asks."""
    group = [cell for cell in group if any(len(trace.sizes) for trace in cell.traces)]
    if not group:
        return
    cell = group[0].summary.cell
    setting = f"{cell.model.title} ({format_trial_count(cell)})"
    has_trace = any(len(trace.sizes) > 1 for member in group for trace in member.traces)
    if (has_trace or options.is_requested("anytime")) and (
        chart := _build_anytime_chart(group, options, setting)
    ):
        yield chart
    if has_trace or options.is_requested("time-to-target"):
        yield _build_target_chart(group, options, setting)
    if (has_trace and len(group) > 1) or options.is_requested("profile"):
        yield build_profile_chart([group], setting)


def _build_anytime_chart(
    group: list[TracedCell], options: PlotOptions, setting: str
) -> Chart | None:
    # Among graphs of varied size, the interval of size would show only how they vary.
    sizes_vary = len({trace.n for trace in group[0].traces if trace.ok}) > 1
    quantity = options.quantity or (GAP if sizes_vary else Quantity("objective"))
    problem = group[0].summary.problem
    if not (problem.is_default or quantity.key in ("objective", "gap")):
        if options.is_requested("anytime"):
            raise InputError(f"--value: a trace has no {quantity.key}; choose objective or gap")
        return None
    if quantity.key == "ratio" and not group[0].summary.references.get("phi"):
        return None
    end = _get_end_time(group)
    lines = [
        cell.build_line(marks)
        for cell in group
        if (marks := _build_time_marks(cell, quantity, end))
    ]
    notes = ["A line starts once each trial has a set, and a trial that has ended keeps its last."]
    if quantity == GAP:
        notes.append(_BEST_NOTE)
    if any(cell.summary.cell.real_valued for cell in group):
        notes.append(RARE_GRAPHS_NOTE)
    return Chart(
        "anytime",
        "The best set so far, against time",
        setting,
        "seconds",
        [build_size_panel(quantity, lines, problem)],
        notes,
        measured_x=True,
        log_x=True,
        variant=options.variant,
    )


def _get_end_time(group: list[TracedCell]) -> float:
    """Return the end time of the last trial in `group`, padded so that its last step is visible."""
    report_times = [
        trace.seconds[-1] for cell in group for trace in cell.traces if len(trace.sizes)
    ]
    end_times = [np.nanmax(cell.summary.outcomes.seconds) for cell in group]
    return float(max(*end_times, 1.2 * max(report_times), 2 * _MIN_SECONDS))


def _build_time_marks(cell: TracedCell, quantity: Quantity, end: float) -> list[Mark]:
    nonempty = [trace for trace in cell.traces if len(trace.sizes)]
    start = max(_MIN_SECONDS, *(trace.seconds[0] for trace in nonempty))
    report_times = np.concatenate([[start], *(trace.seconds for trace in nonempty)])
    times = np.unique(report_times[report_times >= start])
    if len(times) > _MAX_STEPS:
        times = np.geomspace(start, times[-1], _MAX_STEPS)
    objectives = np.array([_get_objectives_at(trace, times) for trace in cell.traces])
    final = drop_rare_graph_allowance(cell.summary)
    marks = []
    for time, column in zip(times.tolist(), objectives.T, strict=True):
        summary = _replace_objectives(final, column)
        value, interval = summary.estimate(quantity.key)
        if value is not None:
            marks.append(Mark(time, value, interval, sd=compute_deviation(summary, quantity.key)))
    return marks and [*marks, marks[-1]._replace(x=end)]


def _get_objectives_at(trace: TrialTrace, times: Values) -> Values:
    """Return the last objective in `trace` at each of `times`, or NaN before the first."""
    reported = np.searchsorted(trace.seconds, times, side="right")
    return np.asarray(np.concatenate([[np.nan], trace.sizes])[reported])


def _replace_objectives(summary: CellSummary, objectives: Values) -> CellSummary:
    """Return `summary` as if its trials had these `objectives`, where NaN is a failure."""
    if not summary.problem.is_default:
        return replace(summary, outcomes=replace(summary.outcomes, solution_objective=objectives))
    outcomes = replace(summary.outcomes, kept=np.nan_to_num(objectives))
    standard = summarize_standard_metrics(outcomes, only="size")
    return replace(summary, outcomes=outcomes, standard=standard)


def _build_target_chart(group: list[TracedCell], options: PlotOptions, setting: str) -> Chart:
    """Return the chart of time to the suite's k, or else to within a gap of each graph's best."""
    k = group[0].summary.outcomes.target.k if options.within is None else None
    targets: dict[str, list[Values]] = {}
    if k is not None:
        targets[f"trials at size {k:g}"] = [np.full(len(cell.traces), k) for cell in group]
    else:
        sign, best_label = group[0].summary.outcomes.sign, group[0].summary.problem.objective_label
        references = [cell.summary.reference_sizes for cell in group]
        for gap in _DEFAULT_TARGET_GAPS if options.within is None else [options.within]:
            label = (
                f"trials within {100 * gap:g}% of the best"
                if gap
                else f"trials at the best {best_label}"
            )
            targets[label] = [best - sign * gap * abs(best) for best in references]
    times = {
        label: [
            _get_times_to_target(cell, target_sizes)
            for cell, target_sizes in zip(group, by_cell, strict=True)
        ]
        for label, by_cell in targets.items()
    }
    end = _get_end_time(group)
    start = min(end, *(seconds.min() for by_cell in times.values() for seconds in by_cell)) / 1.5
    panels = []
    for label, by_cell in times.items():
        lines = [
            _build_cdf_line(c, seconds, start, end)
            for c, seconds in zip(group, by_cell, strict=True)
        ]
        panels.append(Panel(label, lines, percent=True, y_range=(0, 1)))
    variant = "" if options.within is None else f"within {options.within:g}"
    notes = [_BEST_NOTE] if k is None else []
    chart = Chart("time-to-target", "Time to the target", setting, "seconds", panels, notes)
    return replace(chart, measured_x=True, log_x=True, variant=variant)


def _get_times_to_target(cell: TracedCell, target_sizes: Values) -> Values:
    """Return when each trial first reached its entry of `target_sizes`, or infinity."""
    first_times = []
    for trace, target in zip(cell.traces, target_sizes, strict=True):
        margins = trace.sign * (remove_rounding_error(trace.sizes, target) - target)
        first_times.append(trace.seconds[margins >= 0].min(initial=np.inf))
    return np.maximum(first_times, _MIN_SECONDS)


def build_profile_chart(groups: list[list[TracedCell]], setting: str) -> Chart:
    """Return Dolan and Moré's performance profile (Math. Program. 91, 2002) over all `groups`."""
    cells = [cell for group in groups for cell in group]
    profiles = compute_profile_gaps([cell.summary for cell in cells])
    finite_gaps = np.concatenate([gaps for gaps, _ in profiles.values()])
    problem = cells[0].summary.problem
    finite_gaps = finite_gaps[finite_gaps < (1 if problem.is_default else np.inf)]
    start, end = min(finite_gaps.min(initial=0), 0), 1.05 * finite_gaps.max(initial=0) or 0.01
    by_title = {cell.summary.cell.algorithm.title: cell for cell in cells}
    lines = [
        _build_cdf_line(by_title[title], gaps, start, end, weights)
        for title, (gaps, weights) in profiles.items()
    ]
    panel = Panel("trials within that gap", lines, percent=True)
    x_label = format_quantity_label(GAP, problem)
    chart = Chart("profile", "Performance profile", setting, x_label, [panel], [_BEST_NOTE])
    return replace(chart, measured_x=True, percent_x=True)


def _build_cdf_line(
    cell: TracedCell, values: Values, start: float, end: float, weights: Values | None = None
) -> Line:
    """Return the empirical distribution function of `values`. By default, files weigh the same."""
    steps = np.unique(values[(start < values) & (values < end)])
    if len(steps) > _MAX_STEPS:
        steps = np.quantile(steps, np.linspace(0, 1, _MAX_STEPS), method="nearest")
    mean = cell.summary.outcomes.mean if weights is None else weights.dot
    xs = [start, *steps.tolist(), end]
    return cell.build_line([Mark(x, float(mean(np.where(values <= x, 1.0, 0.0)) or 0)) for x in xs])
