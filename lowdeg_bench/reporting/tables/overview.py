"""The default report: each model setting's references, and its algorithms, best first."""

from collections.abc import Iterator
from dataclasses import replace

from lowdeg_bench.interfaces.presentation import Column
from lowdeg_bench.reporting import numbers, published
from lowdeg_bench.reporting.footnotes import (
    WINNER_LEGEND,
    build_group_notes,
    describe_failure_value,
    describe_spread,
    format_reference_name,
    format_target_line,
    format_trial_count,
    list_captions,
    uses_target,
)
from lowdeg_bench.reporting.quantities import format_column_value
from lowdeg_bench.reporting.tables import comparisons
from lowdeg_bench.reporting.tables.document import Document, Section, Table
from lowdeg_bench.reporting.tables.extrapolation import build_extrapolation_sections
from lowdeg_bench.reporting.tables.opening import build_opening
from lowdeg_bench.statistics import quotient
from lowdeg_bench.store.manifest import PublishedMean
from lowdeg_bench.summary.comparison import PairedComparison
from lowdeg_bench.summary.ranking import rank
from lowdeg_bench.summary.records import CellSummary, MetricSummary, Summary
from lowdeg_bench.summary.spread import estimate_with_spread

Cells = list[CellSummary]
Row = dict[str, str]
"""The text under each heading."""

_MAX_BASELINE_LENGTH = 12  # a longer title goes in a line above the table, not in the heading
_LEGEND = {
    "{name}": WINNER_LEGEND,
    "bound": "bound: size over the first-moment bound, which no set is likely to reach.",
    "at most": "at most: the largest errors/n of any trial.",
    "best": "best: {name} over the optimum, where that is proven, or else the best known.",
    "vs ": "vs: the paired difference in {name}, marked ~ where it is undecided.",
    "wins": comparisons.LEGEND,
    "kept": "kept: the size before a set with too many rounding errors is emptied.",
}
_LINE_LEGEND = {
    "Φ = ": "Φ: half the optimum, in the limit of many vertices n and a large mean degree d. "
    "/Φ: size over Φ.",
    "greedy mean": "greedy mean: the size that theory expects of greedy.",
    "first-moment bound": "Each bound is a size that, by theory, no set is likely to exceed.",
    "target: ": "k: the size that counts as success. "
    "η: past ηn rounding errors, a polynomial's set counts as empty.",
}
"""The explanation of each text that the lines above a table may contain."""
_RARE_LEGEND = "A lopsided interval allows for rare graphs that give {}, seen or not."
_TAIL_LEGEND = "! marks a mean that a few trials carry."


def build_overview(
    summary: Summary, *, compare: bool = False, digits: int | None = None, spread: str = "ci"
) -> Document:
    """Return the default report of `summary`.

    `compare` adds the paired comparison tables. `digits` is the number of decimals of sizes.
    """
    sections = [
        _build_section(summary, group, compare, digits, spread) for group in summary.group_cells()
    ]
    legend = [
        describe_spread(spread, summary.cells),
        *dict.fromkeys(_iter_legend(summary, sections)),
    ]
    sections += build_extrapolation_sections(summary)
    manifest = summary.manifest
    return Document(manifest.name, manifest.description, sections, legend, build_opening(summary))


def _build_section(
    summary: Summary, group: Cells, compare: bool, digits: int | None, spread: str
) -> Section:
    ranked = sorted(group, key=lambda cell: -cell.mean_score)
    means = published.get_published_means(summary.manifest, group[0])
    tables = [
        _build_main_table(ranked, means, digits, spread),
        _build_rounding_table(ranked, digits, spread),
    ]
    tables += _build_metric_tables(ranked)
    if compare:
        tables += [comparisons.build_comparison_table(ranked, kept=kept) for kept in (False, True)]
    tables = [table.drop_blank_columns() for table in tables if table.rows]
    tables = [table for table in tables if len(table.headings) > table.label_count]
    most_complete = max(group, key=lambda cell: cell.counts.trials)
    lines = [_format_references(most_complete), *list_captions(summary)]
    if uses_target(group):
        target, is_rounded = summary.manifest.target, any(s.cell.real_valued for s in group)
        lines.append(format_target_line(most_complete, target, is_rounded=is_rounded))
    if len(baseline := _get_baseline(group)) > _MAX_BASELINE_LENGTH:
        lines.append(f"baseline: {baseline}")
    title = f"{most_complete.cell.model.title} ({format_trial_count(most_complete.cell)})"
    notes = [*build_group_notes(ranked), *published.iter_source_notes(means)]
    return Section(title, [*filter(None, lines)], tables, notes)


def _iter_legend(summary: Summary, sections: list[Section]) -> Iterator[str]:
    """Yield the explanation of each column and marker that `sections` show."""
    tables = [table for section in sections for table in section.tables]
    headings = {heading for table in tables for heading in table.headings}
    lines = " ".join(line for section in sections for line in section.lines)
    yield from (text for symbol, text in _LINE_LEGEND.items() if symbol in lines)
    problem = summary.manifest.problem
    terms = {"name": problem.objective_label}
    for prefix, text in _LEGEND.items():
        if any(heading.startswith(prefix.format_map(terms)) for heading in headings):
            yield text.format_map(terms)
    if any(cell.outcomes.may_collapse for cell in summary.cells):
        yield _RARE_LEGEND.format(describe_failure_value(problem))
    metrics = [metric for cell in summary.cells for metric in cell.metrics]
    for column in (column for metric in metrics for column in metric.columns.values()):
        if column.legend and column.heading in headings:
            yield column.legend
    if any(text.endswith("!") for table in tables for _, *texts in table.rows for text in texts):
        yield _TAIL_LEGEND
    if any(table.rule_index for table in tables):
        yield published.LEGEND


def _format_references(summary: CellSummary) -> str:
    references = dict(summary.references)
    phi = references.pop("phi", None)
    references.pop("two_phi", None)
    sizes = {format_reference_name(name): size for name, size in references.items()}
    has_several_files = len(summary.cell.series) > 1
    if has_several_files and "best known" in sizes:
        sizes["mean best known"] = sizes.pop("best known")
    if summary.best is not None and summary.best_basis == "proven":
        is_single_graph = summary.instance is not None or summary.counts.trials == 1
        sizes["proven optimum" if is_single_graph else "mean proven optimum"] = summary.best
    if not phi or not uses_target([summary]):
        return ", ".join(
            f"{name} {numbers.format_objective(size, 4)}" for name, size in sizes.items()
        )
    parts = [f"Φ = {numbers.format_number(phi, 4)}", f"2Φ = {numbers.format_number(2 * phi, 4)}"]
    parts += [
        f"{name} {numbers.format_number(size, 4)} ({size / phi:.2f} Φ)"
        for name, size in sizes.items()
    ]
    return ", ".join(parts)


def _get_baseline(group: Cells) -> str:
    return next((cell.versus.baseline for cell in group if cell.versus), "")


def _format_vs_heading(group: Cells) -> str:
    """Return the heading of the column of differences from the baseline of `group`."""
    baseline = _get_baseline(group)
    return f"vs {baseline}" if len(baseline) <= _MAX_BASELINE_LENGTH else "vs baseline"


def _build_table(rows: list[Row], label_count: int = 1) -> Table:
    headings = list({heading: None for row in rows for heading in row})
    return Table(
        headings, [[row.get(heading, "") for heading in headings] for row in rows], label_count
    )


def _choose_decimals(group: Cells, key: str, digits: int | None) -> int:
    """Return `digits`, or else enough decimals to resolve the paired comparisons of `key`."""
    if digits is not None:
        return digits
    estimates = [cell.estimate(key) for cell in group]
    return numbers.choose_decimals(estimates, rank(group, key).resolution)


def _build_main_table(
    group: Cells, means: list[PublishedMean], digits: int | None, spread: str
) -> Table:
    decimals, label = _choose_decimals(group, "objective", digits), group[0].problem.objective_label
    vs_heading, with_phi = _format_vs_heading(group), uses_target(group)
    # A polynomial's interval needs the width, and the line above the table gives the bound.
    with_bound = not any(cell.cell.real_valued for cell in group)
    rows = []
    for cell in group:
        title = cell.cell.algorithm.title + (" (W)" if cell.cell.ignores_weights else "")
        objective = estimate_with_spread(cell, "objective", spread)
        bound = quotient(cell.size.value, cell.references.get("first_moment_bound"))
        ratio = cell.estimate("ratio").value
        row = {
            "algorithm": f"{title} *" if cell.winner else title,
            label: numbers.format_estimate(*objective, decimals) or "-",
            "/Φ": f"{ratio:z.3f}" if with_phi and ratio is not None else "",
            "bound": numbers.format_percent(bound, 0) if with_bound else "",
            "best": numbers.format_percent(cell.share_of_best.value),
            vs_heading: _format_relative(cell.versus),
        }
        _add_metric_columns(row, cell, "main", reserved="time")
        rows.append(
            row | {"time": numbers.format_seconds(cell.outcomes.mean(cell.outcomes.seconds))}
        )
    for mean in means:
        size = published.format_size(mean.size, digits)
        time = published.format_seconds(mean.seconds)
        rows.append({"algorithm": published.format_row_title(mean), label: size, "time": time})
    return replace(_build_table(rows), rule_index=len(group) if means else None)


def _build_rounding_table(group: Cells, digits: int | None, spread: str) -> Table:
    """Return the table of what the polynomials in `group` output before the tolerance applies."""
    polynomials = [cell for cell in group if cell.cell.real_valued and cell.outcomes.ok.any()]
    rows = [{"rounding": cell.cell.algorithm.title} for cell in polynomials]
    if any(cell.counts.rounded_to_empty for cell in polynomials):  # otherwise kept equals size
        decimals, vs_heading = _choose_decimals(group, "kept", digits), _format_vs_heading(group)
        for row, cell in zip(rows, polynomials, strict=True):
            row["kept"] = numbers.format_estimate(
                *estimate_with_spread(cell, "kept", spread), decimals
            )
            row[vs_heading] = _format_relative(cell.versus_kept)
    for row, cell in zip(rows, polynomials, strict=True):
        _add_metric_columns(row, cell, "rounding")
    return _build_table(rows)


def _add_metric_columns(row: Row, cell: CellSummary, table: str, reserved: str = "") -> None:
    """Add to `row` the columns that the metrics of `cell` declare for `table`."""
    for metric in cell.metrics:
        for key, column in metric.columns.items():
            if column.table == table:
                heading = column.heading
                if heading in row or heading == reserved:  # as with two settings of one metric
                    heading = f"{heading} ({metric.entry.title})"
                row[heading] = _format_metric_value(metric, key, column)


def _format_metric_value(metric: MetricSummary, key: str, column: Column) -> str:
    text = format_column_value(column, metric.estimate(key))
    is_tail_dominated = column.table == "main" and metric.values.get("tail_dominated")
    return f"{text}!" if text and is_tail_dominated else text


def _format_relative(versus: PairedComparison | None) -> str:
    if not versus or versus.relative.value is None:
        return ""
    text = numbers.format_percent(versus.relative.value, signed=True)
    return f"~{text}" if versus.verdict == "undecided" else text


def _build_metric_tables(group: Cells) -> list[Table]:
    """Return one table for each metric, with a row for each algorithm and metric setting."""
    by_name: dict[str, list[tuple[CellSummary, MetricSummary]]] = {}
    for cell in group:
        for metric in cell.metrics:
            if metric.measured and any(c.table == "own" for c in metric.columns.values()):
                by_name.setdefault(metric.entry.name, []).append((cell, metric))
    return [_build_metric_table(name, rows) for name, rows in by_name.items()]


def _build_metric_table(name: str, rows: list[tuple[CellSummary, MetricSummary]]) -> Table:
    columns = {
        key: column
        for _, metric in rows
        for key, column in metric.columns.items()
        if column.table == "own"
    }
    titles = {metric.entry.title for _, metric in rows}
    is_swept = len(titles) > 1
    body = [
        [
            cell.cell.algorithm.title,
            metric.entry.title.removeprefix(f"{name} ") if is_swept else "",
            *(_format_metric_value(metric, key, column) for key, column in columns.items()),
        ]
        for cell, metric in rows
    ]
    headings = [name if is_swept else titles.pop(), "at", *(c.heading for c in columns.values())]
    return Table(headings, body, label_count=2)
