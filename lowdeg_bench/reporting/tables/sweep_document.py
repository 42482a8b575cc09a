"""The text of `--across` tables: decimals, bold type and captions."""

from collections.abc import Iterable, Iterator

from lowdeg_bench.reporting import numbers, published
from lowdeg_bench.reporting.axes import MODELS, is_number
from lowdeg_bench.reporting.footnotes import (
    build_failure_notes,
    build_file_notes,
    describe_failure_value,
    describe_gap_basis,
    describe_spread,
    format_trial_count,
    list_captions,
    uses_target,
)
from lowdeg_bench.reporting.quantities import (
    FLAGS,
    RATIO,
    SECONDS,
    Quantity,
    get_objective_quantity,
)
from lowdeg_bench.reporting.sweep import SweepReport, SweepTable, SweepValue
from lowdeg_bench.reporting.tables.document import TIE_MARK, Best, Document, Section, Table
from lowdeg_bench.statistics import Estimate
from lowdeg_bench.store.manifest import ProblemEntry
from lowdeg_bench.summary.comparison import MIN_LARGE_SAMPLE_COUNT
from lowdeg_bench.summary.plugins import get_standard_column
from lowdeg_bench.summary.records import CellSummary
from lowdeg_bench.summary.spread import estimate_with_spread

_MEAN_KEYS = ("objective", "size", "kept", "ratio", "density", "difference")
_PERCENT_KEYS = ("gap", "share_of_best", "relative")
_BASELINE_KEYS = ("difference", "relative", "wins", "ties", "losses")
_TARGET_KEYS = ("ratio", "k", "eta")
_REFERENCE_KEYS = {
    "gap": "gap: the mean of {gap}",
    "share_of_best": "share of best: the mean of {name}/reference, if a best {name} is known",
    "best": "reference {name}: the mean optimum or best known {name}, not an algorithm's result",
}
_RATIO_DECIMALS = 3
_BOLD_LEGEND = (
    "Bold: the best mean among the rows that ran on all of the column's graphs, with no failure or "
    "flag."
)
_TIE_LEGEND = f"{TIE_MARK}: not shown to be worse than the best, at a family-wise error rate of 5%."


def build_sweep_document(report: SweepReport, digits: int | None = None) -> Document:
    """Return `report` as a document. If `digits` is given, every mean has that many decimals."""
    manifest = report.summary.manifest
    sections = [_build_section(report, table, digits) for table in report.tables]
    title = f"{manifest.name} across {report.axis.parameter}"
    return Document(title, manifest.description, sections, [*_iter_legend(report, report.tables)])


def list_notes(report: SweepReport, table: SweepTable) -> list[str]:
    """Return the captions, footnotes and legend of `table`, for JSON and CSV."""
    captions = filter(None, _iter_captions(report, table))
    legend = _iter_legend(report, [table], with_typography=False)
    return [table.sweep.format_caption(), *captions, *_build_footnotes(table), *legend]


def _iter_legend(
    report: SweepReport, tables: list[SweepTable], *, with_typography: bool = True
) -> Iterator[str]:
    entries = [(q, entry) for table in tables for _, _, q, entry in table.iter_values()]
    measured = [(quantity, entry) for quantity, entry in entries if not entry.published]
    spread = report.spread if with_typography else "ci"
    if any(_get_shown_estimate(entry, q, spread).interval for q, entry in measured):
        yield describe_spread(spread, (entry.point.summary for _, entry in measured))
    if with_typography and any(map(_list_bold_columns, tables)):
        yield _BOLD_LEGEND
    if with_typography and (tied := [entry.point.summary for _, entry in measured if entry.tied]):
        yield _TIE_LEGEND
        if (count := min(map(_count_samples, tied))) < MIN_LARGE_SAMPLE_COUNT:
            yield f"With only {count} samples, a row with {TIE_MARK} may still be far worse."
    columns = (quantity.get_column(entry.point) for quantity, entry in measured)
    yield from dict.fromkeys(column.legend for column in columns if column and column.legend)
    used_flags = {flag for quantity, entry in measured for flag in quantity.get_flags(entry.point)}
    if used_flags:
        yield "; ".join(f"{flag}: {FLAGS[flag]}" for flag in FLAGS if flag in used_flags) + "."
    if "F" in used_flags:
        failure_value = describe_failure_value(report.summary.manifest.problem)
        yield f"A trial that failed counts as {failure_value}."
    if len(measured) < len(entries):
        yield published.LEGEND


def _count_samples(summary: CellSummary) -> int:
    """Return the sample size of the tests of `summary`: its trials, or a data set's files."""
    return len(summary.outcomes.units(summary.outcomes.score))


def _build_section(report: SweepReport, table: SweepTable, digits: int | None) -> Section:
    names = _join_names([quantity.name for quantity in table.quantities])
    title = f"{names} on {table.sweep.format_caption()}"
    captions = [*filter(None, _iter_captions(report, table))]
    tables = [_build_table(table, digits, report.spread)]
    return Section(title, captions, tables, _build_footnotes(table))


def _build_footnotes(table: SweepTable) -> list[str]:
    measured = {
        (row.title, heading, id(entry.point.measured)): entry.point
        for row, heading, _, entry in table.iter_values()
        if not row.published
    }
    notes = build_failure_notes(
        (row, heading, point.summary, point.measured)
        for (row, heading, _), point in measured.items()
    )
    means = (entry.published for *_, entry in table.iter_values() if entry.published)
    notes += build_file_notes(point.summary for point in measured.values())
    return [*notes, *published.iter_source_notes(means)]


def _iter_captions(report: SweepReport, table: SweepTable) -> Iterator[str]:
    """Yield the lines above `table`: trial counts, baseline, target and other context."""
    sweep, keys = table.sweep, {q.key for q in table.quantities if not q.metric}
    columns: dict[str, CellSummary] = {}
    for point in sorted(sweep.points, key=lambda point: point.summary.counts.trials):
        columns[report.format_heading(point.x)] = point.summary
    columns = {heading: columns[heading] for heading in table.headings}
    counts = {heading: format_trial_count(summary.cell) for heading, summary in columns.items()}
    if len(set(counts.values())) > 1:
        yield _format_by_column(counts)
    if report.axis != MODELS:
        yield sweep.describe_segments()
    yield from list_captions(report.summary)
    problem = report.summary.manifest.problem
    if "size" in keys and not problem.is_default:
        yield "size: the mean number of vertices in the solutions, without the trials that failed"
    if keys.intersection(_REFERENCE_KEYS):
        cells: dict[str, list[CellSummary]] = {heading: [] for heading in table.headings}
        for point in sweep.points:
            cells[report.format_heading(point.x)].append(point.summary)
        bases = {heading: describe_gap_basis(column) for heading, column in cells.items()}
        terms = {"name": problem.objective_label, "gap": _format_gap_formula(problem)}
        yield from (text.format_map(terms) for key, text in _REFERENCE_KEYS.items() if key in keys)
        yield f"a graph's reference is {_format_by_column({h: b for h, b in bases.items() if b})}"
    if keys.intersection(_BASELINE_KEYS):
        versus = {
            report.format_heading(p.x): v.baseline for p in sweep.points if (v := p.summary.versus)
        }
        yield f"baseline: {_format_by_column(versus)}" if versus else "there is no baseline"
    from_target = any(key in _TARGET_KEYS or get_standard_column(key) for key in keys)
    if keys and (uses_target(columns.values()) or from_target):
        rounded = any(point.cell.real_valued for point in sweep.points)
        if report.axis != MODELS or rounded or from_target:
            yield f"target: {sweep.format_target(report.summary.manifest.target)}"


def _format_gap_formula(problem: ProblemEntry) -> str:
    if problem.is_default:
        return "1 − size/reference"
    label = problem.objective_label
    is_maximized = problem.direction == "maximize"
    return f"({f'reference − {label}' if is_maximized else f'{label} − reference'})/|reference|"


def _format_by_column(texts: dict[str, str]) -> str:
    """Return the text common to all headings in `texts`, or else each text with its headings."""
    headings_by_text: dict[str, list[str]] = {}
    for heading, text in texts.items():
        headings_by_text.setdefault(text, []).append(heading)
    if len(headings_by_text) == 1:
        return next(iter(headings_by_text))
    return "; ".join(
        f"{text} ({', '.join(headings)})" for text, headings in headings_by_text.items()
    )


def _join_names(names: list[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last


def _list_bold_columns(table: SweepTable) -> list[tuple[str, Quantity]]:
    """Return the columns of `table` that have a best value and a measured row to compare it to."""
    entries: dict[tuple[str, Quantity], list[SweepValue]] = {}
    for row, heading, quantity, entry in table.iter_values():
        if not row.published:
            entries.setdefault((heading, quantity), []).append(entry)
    return [
        key for key, column in entries.items() if len(column) > 1 and any(e.best for e in column)
    ]


def _get_shown_estimate(entry: SweepValue, quantity: Quantity, spread: str) -> Estimate:
    if spread == "ci" or entry.published:
        return entry.estimate
    if quantity.metric:
        return Estimate(entry.estimate.value)
    return estimate_with_spread(entry.point.summary, quantity.key, spread)


def _build_table(table: SweepTable, digits: int | None, spread: str) -> Table:
    bold_columns = _list_bold_columns(table)
    column_keys = [
        (heading, quantity) for heading in table.headings for quantity in table.quantities
    ]
    columns = [[row.title for row in table.rows]]
    for heading, quantity in column_keys:
        entries = [row.values.get((heading, quantity)) for row in table.rows]
        decimals = _choose_decimals(filter(None, entries), quantity) if digits is None else digits
        texts = [_format_cell(e, quantity, decimals, digits, spread) if e else "" for e in entries]
        is_bold = [e and e.best and (heading, quantity) in bold_columns for e in entries]
        columns.append([Best(t) if bold else t for t, bold in zip(texts, is_bold, strict=True)])
    rows = [list(row) for row in zip(*columns, strict=True)]
    rule_index = next((i for i, row in enumerate(table.rows) if row.published), None)
    if len(table.quantities) == 1:
        return Table(["algorithm", *table.headings], rows, rule_index=rule_index)
    group_headings = ["", *(heading for heading, _ in column_keys)]
    return Table(
        ["algorithm", *(q.name for _, q in column_keys)],
        rows,
        group_headings=group_headings,
        rule_index=rule_index,
    )


def _choose_decimals(entries: Iterable[SweepValue], quantity: Quantity) -> int:
    """Return the number of decimals that resolves the comparisons among a column's `entries`."""
    measured = [entry for entry in entries if not entry.published]
    if quantity.metric or quantity.key not in (*_MEAN_KEYS, *_PERCENT_KEYS):
        return 0
    factor = 100 if quantity.key in _PERCENT_KEYS else 1
    resolution = min((e.resolution * factor for e in measured if e.resolution), default=None)
    estimates = [numbers.scale_estimate(*entry.estimate, factor) for entry in measured]
    decimals = numbers.choose_decimals(estimates, resolution)
    if quantity.key in _PERCENT_KEYS:
        return numbers.choose_percent_decimals(
            (e.estimate.value for e in measured), max(decimals, 1)
        )
    return max(decimals, _RATIO_DECIMALS) if quantity == RATIO else decimals


def _format_cell(
    entry: SweepValue, quantity: Quantity, decimals: int, digits: int | None, spread: str
) -> str:
    """Format `entry` with its flags first, so that the digits of a column stay aligned."""
    if entry.published and quantity == get_objective_quantity(entry.point.summary.problem):
        return published.format_size(entry.published.size, digits)
    if entry.published and quantity == SECONDS:
        return published.format_seconds(entry.published.seconds, digits)
    flags = "" if entry.published else quantity.get_flags(entry.point)
    entry = entry._replace(estimate=_get_shown_estimate(entry, quantity, spread))
    text = _format_value(entry, quantity, decimals, digits) or "-"
    return f"{TIE_MARK if entry.tied else ''}{flags} {text}".lstrip()


def _format_value(entry: SweepValue, quantity: Quantity, decimals: int, digits: int | None) -> str:
    value, interval = entry.estimate
    key = None if quantity.metric else quantity.key
    if key in _BASELINE_KEYS and entry.is_baseline:
        return "baseline"
    if key == "best" and (bound := entry.point.summary.optimum_bound) is not None:
        return f"≤ {numbers.format_objective(bound, 4)}"
    if key in _PERCENT_KEYS:
        return numbers.format_estimate(*numbers.scale_estimate(value, interval, 100), decimals, "%")
    if quantity == SECONDS:
        return numbers.format_seconds(value, interval, digits)
    is_count = isinstance(value, int) and interval is None
    if key in _MEAN_KEYS or (digits is not None and is_number(value) and not is_count):
        return numbers.format_estimate(value, numbers.parse_interval(interval), decimals)
    return quantity.format_value(entry.point, entry.estimate)
