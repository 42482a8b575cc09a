"""The frontier: the best mean size among polynomials at each degree, with a line for each d."""

from collections.abc import Iterator
from dataclasses import replace

from lowdeg_bench.reporting.axes import (
    MEAN_DEGREE,
    Point,
    Sweep,
    collect_points,
    is_number,
    split_sweeps,
)
from lowdeg_bench.reporting.figures.charts import Chart, Guide, Line, Panel
from lowdeg_bench.reporting.figures.lines import build_mark
from lowdeg_bench.reporting.figures.rounding import drop_rare_graph_allowance
from lowdeg_bench.reporting.figures.spread import RARE_GRAPHS_NOTE
from lowdeg_bench.reporting.quantities import RATIO
from lowdeg_bench.summary.records import Summary

KIND = "frontier"
REQUIREMENT = "polynomials of two degrees on one setting of a model that has d and Φ"
_SELECTION_NOTE = (
    "Where several polynomials have one degree, the best was selected on the measured graphs, so "
    "its size is biased upwards."
)


def iter_frontier_charts(summary: Summary) -> Iterator[Chart]:
    """Yield a chart for each model on which polynomials of several degrees have a size over Phi."""
    points = [
        point
        for point in collect_points(summary, MEAN_DEGREE)
        if is_number(point.x) and point.cell.degree is not None and not point.summary.flags
        if RATIO.get_estimate(point).value is not None
    ]
    for sweep in split_sweeps(points, MEAN_DEGREE, pool=True):
        candidates = _group_by_d_and_degree(sweep)
        best = {
            key: max(group, key=lambda point: RATIO.get_estimate(point).value or 0)
            for key, group in candidates.items()
        }
        panel = Panel(f"best {RATIO.name}", _build_degree_lines(best))
        if not panel.has_line():
            continue
        degrees = sorted({degree for _, degree in best})
        panel.guides.append(Guide("Φ", [[(degree, 1) for degree in degrees]], inline_label=True))
        names = dict.fromkeys(point.cell.algorithm.name for point in best.values())
        notes = [
            f"Drawn from {', '.join(names)}, at their declared degrees.",
            f"An emptied set counts as 0, at {sweep.format_target(summary.manifest.target)}.",
        ]
        if any(len(group) > 1 for group in candidates.values()):
            notes.append(_SELECTION_NOTE)
        notes.append(RARE_GRAPHS_NOTE)
        if segment_note := sweep.describe_segments():
            notes.append(f"{segment_note}.")
        title = "The best polynomial at each degree"
        caption = sweep.format_caption()
        yield Chart(KIND, title, caption, "degree", [panel], notes, ordered_lines=True)


def _group_by_d_and_degree(sweep: Sweep) -> dict[tuple[float, int], list[Point]]:
    """Return the points of `sweep` by (d, degree), in ascending order."""
    groups: dict[tuple[float, int], list[Point]] = {}
    for point in sweep.points:
        groups.setdefault((point.x, point.cell.degree or 0), []).append(point)
    return dict(sorted(groups.items()))


def _build_degree_lines(best: dict[tuple[float, int], Point]) -> list[Line]:
    """Return a line over the degrees for each d in the keys of `best`."""
    lines: dict[float, Line] = {}
    for (d, degree), point in best.items():
        summary = drop_rare_graph_allowance(point.summary)
        if mark := build_mark(replace(point, x=degree, summary=summary), RATIO):
            label = f"d = {d:g}"
            lines.setdefault(d, Line(label, label, [[]])).segments[0].append(mark)
    return list(lines.values())
