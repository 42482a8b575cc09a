"""The figures that metrics declare in their `curves`."""

from collections.abc import Iterator
from typing import Any

from lowdeg_bench.errors import InputError
from lowdeg_bench.interfaces.metric import Metric
from lowdeg_bench.interfaces.presentation import Curve
from lowdeg_bench.reporting.axes import (
    Axis,
    Sweep,
    build_titles,
    collect_points,
    is_number,
    split_sweeps,
)
from lowdeg_bench.reporting.figures.charts import Chart, Guide, Line, Mark, Panel
from lowdeg_bench.reporting.figures.curve_validation import (
    describe_missing_points,
    find_curve_defect,
)
from lowdeg_bench.reporting.figures.lines import build_lines, to_categorical
from lowdeg_bench.reporting.figures.options import PlotOptions
from lowdeg_bench.reporting.footnotes import uses_target
from lowdeg_bench.reporting.numbers import parse_interval
from lowdeg_bench.reporting.quantities import Quantity
from lowdeg_bench.summary.records import MetricSummary, Summary

_LOG_SCALE_RATIO = 100  # positive values that span this factor get a logarithmic axis


def iter_metric_charts(summary: Summary, options: PlotOptions) -> Iterator[Chart]:
    """Yield a chart for each curve. The caller merges those with the same name and setting.

    Raise `InputError` if a curve that `options` includes does not match its metric's summaries.
    """
    for curve, metric in _iter_declared_curves(summary):
        axis = _get_curve_axis(curve, metric)
        points = collect_points(summary, axis, metric.entry.name)
        if options.only is None or options.is_requested(_get_kind(curve, metric)):
            metrics = [point.measured for point in points if point.measured]
            if defect := find_curve_defect(curve, axis, metrics):
                raise InputError(_format_curve_error(curve, metric, defect))
        for sweep in split_sweeps((p for p in points if axis is None or is_number(p.x)), axis):
            if chart := _build_chart(curve, metric, sweep):
                has_target = any(p.summary.k or p.cell.real_valued for p in sweep.points)
                if axis and axis.kind != "metric" and has_target and uses_target(summary.cells):
                    chart.notes.append(f"Target: {sweep.format_target(summary.manifest.target)}.")
                yield chart


def explain_missing_curves(summary: Summary) -> dict[str, str]:
    """Return, for each kind of metric chart, the error message for when it has no chart."""
    messages: dict[str, str] = {}
    for curve, metric in _iter_declared_curves(summary):
        cause = f'y: no cell has two values in "{curve.y}"'
        if axis := _get_curve_axis(curve, metric):
            points = collect_points(summary, axis, metric.entry.name)
            cause = describe_missing_points(curve, (point.x for point in points))
        messages.setdefault(_get_kind(curve, metric), _format_curve_error(curve, metric, cause))
    return messages


def _format_curve_error(curve: Curve, metric: MetricSummary, cause: str) -> str:
    return f'metric {metric.entry.name}: cannot draw Curve("{curve.x}", "{curve.y}"): {cause}'


def _get_kind(curve: Curve, metric: MetricSummary) -> str:
    axis = _get_curve_axis(curve, metric)
    return curve.figure or f"{metric.entry.name}-{axis.parameter if axis else curve.x}"


def _iter_declared_curves(summary: Summary) -> Iterator[tuple[Curve, MetricSummary]]:
    """Yield each curve once, skipping a standard metric's if another metric has the same panel."""
    curves = {
        (c, m.entry.name): m for cell in summary.cells for m in cell.metrics for c in m.curves
    }
    custom_panels = {
        (curve.figure, curve.y)
        for (curve, _), m in curves.items()
        if not (m.standard or m.entry.target)  # one with its own graphs replaces no standard panel
    }
    for (curve, _), metric in curves.items():
        if not (metric.standard and (curve.figure, curve.y) in custom_panels):
            yield curve, metric


def _get_curve_axis(curve: Curve, metric: MetricSummary) -> Axis | None:
    """Return the axis of `curve`, or None if x is a list in the summary of `metric`."""
    kind, _, parameter = curve.x.partition(".")
    if kind in ("model", "algorithm") and parameter:
        return Axis(kind, parameter)
    return Axis("metric", curve.x) if curve.x in metric.entry.params else None


def _build_chart(curve: Curve, metric: MetricSummary, sweep: Sweep) -> Chart | None:
    quantity = Quantity(curve.y, None if metric.standard else metric.entry.name)
    lines = (
        build_lines(sweep, quantity)
        if sweep.axis
        else list(_iter_list_lines(sweep, curve.x, quantity))
    )
    panel, x_names = Panel(curve.y_label, lines), list[str]()
    notes = [curve.note]
    if any(mark.samples for mark in panel.list_marks()):
        sweep, x_names = to_categorical(sweep)
        panel.lines = build_lines(sweep, quantity)
    elif panel.has_line():
        ys = [mark.y for mark in panel.list_marks()]
        panel.log = curve.log or (
            sweep.axis is not None and 0 < _LOG_SCALE_RATIO * min(ys) <= max(ys)
        )
        notes.append(_add_guides(panel, curve, sweep))
        _add_level(panel, curve, sweep)
        if panel.log and _is_probability(curve, sweep):
            for line in panel.lines:
                line.segments = [
                    [*map(_replace_zero_with_bound, segment)] for segment in line.segments
                ]
    else:
        return None
    panel_count = sum((other.figure, other.x) == (curve.figure, curve.x) for other in metric.curves)
    subject = curve.y_label if panel_count == 1 else metric.entry.name.replace("_", " ")
    title = f"{subject} against {curve.x_label}"
    return Chart(
        _get_kind(curve, metric),
        title[0].upper() + title[1:] if title[0].isascii() else title,
        sweep.format_caption(),
        curve.x_label,
        [panel],
        [*filter(None, notes)],
        x_names=x_names,
    )


def _iter_list_lines(sweep: Sweep, x: str, quantity: Quantity) -> Iterator[Line]:
    """Yield a line for each metric summary in `sweep` that stores `x` and `quantity` as lists."""
    rows = sweep.group_by_algorithm()
    for algorithm, label in build_titles(rows).items():
        [point] = rows[algorithm]
        values: Any = point.measured.values if point.measured else {}
        xs, ys, intervals = (values.get(key) for key in (x, quantity.key, f"{quantity.key}_ci"))
        if not (isinstance(xs, list) and isinstance(ys, list) and len(xs) == len(ys)):
            continue
        if not isinstance(intervals, list) or len(intervals) != len(xs):
            intervals = [None] * len(xs)
        marks = [
            Mark(x_value, y, parse_interval(interval))
            for x_value, y, interval in zip(xs, ys, intervals, strict=True)
            if is_number(x_value) and is_number(y)
        ]
        if marks:
            marks[-1] = marks[-1]._replace(flags=quantity.get_flags(point))
            yield Line(label, algorithm.family, [marks])


def _add_guides(panel: Panel, curve: Curve, sweep: Sweep) -> str:
    """Add the metric's reference curves, such as fitted laws, to `panel`; return their note."""
    measured = sweep.points[0].measured
    if not (measured and (plugin := measured.plugin)) or type(plugin).guides is Metric.guides:
        return ""  # before the import below, which loads numba
    from lowdeg_bench.loading.registry import wrap_plugin_errors

    lines: Any = {
        line.label: [(m.x, m.y, m.interval) for m in line.list_marks()] for line in panel.lines
    }
    try:
        with wrap_plugin_errors(f"The guides of {measured.entry.name} failed"):
            curves, note = plugin.guides(curve, lines)
            panel.guides += [
                Guide(str(label), [[(float(x), float(y)) for x, y in points]])
                for label, points in curves.items()
            ]
    except InputError as error:
        return str(error)
    return str(note)


def _add_level(panel: Panel, curve: Curve, sweep: Sweep) -> None:
    if curve.level is None:
        return
    levels: dict[float, Any] = {}
    for point in sweep.points:
        if point.measured and is_number(level := point.measured.values.get(curve.level)):
            xs = [point.x] if sweep.axis else [mark.x for mark in panel.list_marks()]
            levels |= dict.fromkeys(xs, level)
    if levels:
        name = Quantity(curve.level).name
        panel.guides.append(Guide(name, [sorted(levels.items())], inline_label=True))


def _is_probability(curve: Curve, sweep: Sweep) -> bool:
    point = sweep.points[0]
    sources = filter(None, [point.measured, point.summary.find_standard_metric(curve.y)])
    columns = filter(None, (source.columns.get(curve.y) for source in sources))
    return any(column.style == "probability" for column in columns)


def _replace_zero_with_bound(mark: Mark) -> Mark:
    """Replace a probability of 0, which a logarithmic axis cannot show, with its upper bound."""
    _, high = mark.interval or (None, None)
    return mark._replace(y=high, interval=None, bound=True) if mark.y == 0 and high else mark
