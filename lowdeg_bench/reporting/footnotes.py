"""The captions and footnotes of a table: its target, failures and other caveats."""

from collections.abc import Iterable, Iterator

from lowdeg_bench.interfaces.target import Target
from lowdeg_bench.reporting import numbers
from lowdeg_bench.statistics import share_interval
from lowdeg_bench.store.manifest import Cell, ProblemEntry
from lowdeg_bench.summary.records import CellSummary, MetricSummary, Summary

_MAX_MESSAGE_LENGTH = 240
_MAX_FILE_NOTES = 10
_REFERENCE_NAMES = {"replica_bound": "replica bound as n → ∞"}
_COUNT_DESCRIPTIONS = {
    "missing": "missing (not run yet, or stopped by a fault that is not the algorithm's)",
    "cut_short": "cut short by the timeout, and counted with the last set reported",
    "overran": "ran clearly past the time budget",
    "unfinished": "had no set yet, and count as {failure_value}",
    "unpaired": "ran on other graphs than another algorithm's, and are not compared with those",
    "unproven": "unproven, so not known to be optimal",
    "refuted": "claimed to be optimal, but a {better} set is known",
}
WINNER_LEGEND = "* beats each of the others on the same graphs, by the paired test."
_DATA_SET_NOTE = (
    "A data set's files are fixed, so its intervals show only run-to-run noise, and need two runs "
    "on each file."
)
_GAP_BASES = {
    "proven": "the proven optimum",
    "best_known": "the best known size",
    "upper_bound": "a proven upper bound, which may exceed the optimum",
    "best_found": "the largest set that any algorithm found in this run",
}
_OBJECTIVE_GAP_BASES = _GAP_BASES | {
    "best_known": "the best known value",
    "best_found": "the best value that any algorithm found in this run",
}


def describe_spread(spread: str, cells: Iterable[CellSummary]) -> str:
    """Return the legend of what `spread` puts beside the means of `cells`."""
    cells = list(cells)
    has_data_set = any(len(summary.cell.series) > 1 for summary in cells)
    if spread == "sd":
        samples = "the trials, or the files of a data set" if has_data_set else "the trials"
        return f"± is one standard deviation over {samples}, and [ ] is a 95% interval."
    legend = "± and [ ] are 95% intervals." if spread == "ci" else "[ ] is a 95% interval."
    failure_note = _describe_unobserved_failures(cells) if spread == "ci" else ""
    return " ".join(filter(None, [legend, failure_note, _DATA_SET_NOTE if has_data_set else ""]))


def _describe_unobserved_failures(cells: list[CellSummary]) -> str:
    """Return what the intervals of `cells` estimate if they do not allow for a failure, or ""."""
    narrow_cells = [s for s in cells if not s.outcomes.may_collapse and s.objective.interval]
    if not narrow_cells:
        return ""
    trial_count = min(summary.counts.trials for summary in narrow_cells)
    max_rate = f"{numbers.format_number(100 * share_interval(0, trial_count)[1], 2)}%"
    return (
        f"If no trial failed, the interval of the {cells[0].problem.objective_label} is for runs "
        f"that do not fail; 0 failures in {trial_count:,} trials allow a rate of up to {max_rate}."
    )


def describe_gap_basis(cells: Iterable[CellSummary]) -> str:
    """Return what the gaps of `cells` are measured against."""
    cells = list(cells)
    bases = {basis for summary in cells for basis in summary.best_sizes.list_gap_bases()}
    texts = _GAP_BASES if all(s.problem.is_default for s in cells) else _OBJECTIVE_GAP_BASES
    return ", or else ".join(text for basis, text in texts.items() if basis in bases)


def describe_failure_value(problem: ProblemEntry) -> str:
    """Return what a trial without a solution counts as under `problem`."""
    return "the empty set" if problem.is_default else f"the worst {problem.objective_label}"


def format_problem_line(problem: ProblemEntry) -> str:
    """Return the caption line that names `problem` and its direction, or "" for the default."""
    if problem.is_default:
        return ""
    better = "higher" if problem.direction == "maximize" else "lower"
    return f"problem: {problem.title}; a {better} {problem.objective_label} is better"


def list_captions(summary: Summary) -> list[str]:
    """Return the caption lines that apply to every table of `summary`."""
    problem = summary.manifest.problem
    lines = [format_problem_line(problem), format_time_line(summary)]
    if omitted := ", ".join(problem.omitted_metrics):
        lines.append(f"omitted, since they need the unweighted independent set: {omitted}")
    return [*filter(None, lines)]


def format_trial_count(cell: Cell) -> str:
    trials = "1 trial" if cell.trials == 1 else f"{cell.trials:,} trials"
    return f"{len(cell.series)} graphs, each with {trials}" if len(cell.series) > 1 else trials


def format_reference_name(key: str) -> str:
    return _REFERENCE_NAMES.get(key, key.replace("first_moment", "first-moment").replace("_", " "))


def uses_target(cells: Iterable[CellSummary]) -> bool:
    """Return whether `cells` have a metric other than size, so that Phi, k and eta apply."""
    entries = (entry for s in cells if s.problem.is_default for entry in s.cell.metrics)
    return any(entry.name != "size" for entry in entries)


def format_target_line(summary: CellSummary, target: Target, *, is_rounded: bool) -> str:
    """Return the caption line with k and eta. Without k, there is one only if `is_rounded`."""
    if summary.eta is None:
        return ""
    tolerance = f"rounding tolerance η = {numbers.format_number(summary.eta)}"
    if summary.k is None:
        return f"target: {tolerance}; δ and γ need a size k, such as --k 20" if is_rounded else ""
    ratio = f" ({target.ratio:g} Φ)" if target.k is None else ""
    return f"target: k = {numbers.format_number(summary.k, 4)}{ratio}, {tolerance}"


def format_time_line(summary: Summary) -> str:
    """Return the caption line for a `summary` evaluated at an earlier time, or ""."""
    if summary.at is None:
        return ""
    return f"read off at {summary.at:g} s: each trial has the last set that it had reported by then"


def build_group_notes(group: list[CellSummary]) -> list[str]:
    """Return each distinct footnote of `group`, prefixed with the algorithms that it applies to."""
    titles_by_note: dict[str, list[str]] = {}
    is_mixed = len({processor for summary in group for processor in summary.processors}) > 1
    for summary in group:
        cell_notes = [*_iter_cell_notes(summary)]
        if is_mixed and len(summary.processors) == 1:
            cell_notes.append(
                f"timed on another processor than some others: {summary.processors[0]}"
            )
        for note in dict.fromkeys(cell_notes):
            titles_by_note.setdefault(note, []).append(summary.cell.algorithm.title)
    all_titles = [summary.cell.algorithm.title for summary in group]
    notes = [
        f"{_format_subject(titles, all_titles)}: {note}" for note, titles in titles_by_note.items()
    ]
    return notes + build_file_notes(group)


def build_file_notes(cells: Iterable[CellSummary]) -> list[str]:
    """Return the notes from parsing the input files, merging those that several files share."""
    files: dict[str, list[str]] = {}
    for name, message in dict.fromkeys(note for summary in cells for note in summary.notes):
        files.setdefault(message, []).append(name)
    notes = [f"{_format_file_names(names)}: {message}" for message, names in files.items()]
    if len(notes) > _MAX_FILE_NOTES:
        notes[_MAX_FILE_NOTES:] = [f"{len(notes) - _MAX_FILE_NOTES} more; see report --per-file"]
    return notes


def _format_file_names(names: list[str]) -> str:
    first, *others = names
    return f"{first} and {len(others):,} more files" if len(others) > 2 else ", ".join(names)


def _format_subject(titles: list[str], all_titles: list[str]) -> str:
    """Return `titles` as a list, or as "all but" the rest of `all_titles` if that is shorter."""
    if len(titles) == len(all_titles) > 1:
        return "all"
    if len(titles) < max(4, len(all_titles) * 2 / 3):
        return ", ".join(titles)
    included = set(titles)
    return f"all but {', '.join(title for title in all_titles if title not in included)}"


def build_failure_notes(
    cells: Iterable[tuple[str, str, CellSummary, MetricSummary | None]],
) -> list[str]:
    """Return a sweep's failure footnotes, from (row, column, cell, metric) tuples in `cells`."""
    locations: dict[tuple[str, str], list[str]] = {}
    processors: set[str] = set()
    for row, column, summary, metric in cells:
        processors.update(summary.processors)
        metric_notes = _iter_metric_notes(metric.entry.name, metric) if metric else ()
        for note in (*_iter_failure_notes(summary), *metric_notes):
            locations.setdefault((row, note), []).append(column)
    notes = [f"{row} at {', '.join(columns)}: {note}" for (row, note), columns in locations.items()]
    if len(processors) > 1:
        notes.append(f"Times come from different processors: {'; '.join(sorted(processors))}")
    return notes


def _iter_failure_notes(summary: CellSummary) -> Iterator[str]:
    counts, planned = summary.counts, f"of {summary.counts.planned:,}"
    if counts.failed:
        causes = [cause for cause in summary.causes if cause.status != "skipped"][:2]
        details = "; ".join(f"{c.trials:,} {c.status}: {_truncate(c.message)}" for c in causes)
        yield f"{counts.failed:,} {planned} failed ({details})"
    if counts.skipped:
        reasons = [f" ({_truncate(c.message)})" for c in summary.causes if c.status == "skipped"]
        yield f"{counts.skipped:,} {planned} skipped{''.join(reasons[:1])}"
    for name, description in _COUNT_DESCRIPTIONS.items():
        if count := getattr(counts, name):
            terms = {
                "failure_value": describe_failure_value(summary.problem),
                "better": "larger" if summary.problem.is_default else "better",
            }
            yield f"{count:,} {planned} {description.format_map(terms)}"
    if not summary.problem.is_default and _exceeds_float_precision(summary):
        yield "objectives exceed 2^53, so this report rounds them and may show false ties"
    for flag in summary.flags:
        yield f"cannot win: {_truncate(flag)}"
    if summary.cell.degree_basis == "declared":
        yield f"degree {summary.cell.degree} is declared by its plugin, and not verified"


def _exceeds_float_precision(summary: CellSummary) -> bool:
    outcomes = summary.outcomes
    magnitudes = abs(outcomes.objective), abs(outcomes.failure_objective), outcomes.score
    return any((values >= numbers.MAX_EXACT_INTEGER).any() for values in magnitudes)


def list_cell_footnotes(summary: Summary, cell: CellSummary) -> list[str]:
    """Return the captions and footnotes that qualify the record of `cell`, for JSON and CSV."""
    data_set_note = _DATA_SET_NOTE if len(cell.cell.series) > 1 else ""
    return [*filter(None, [*list_captions(summary), data_set_note, *_iter_cell_notes(cell)])]


def _iter_cell_notes(summary: CellSummary) -> Iterator[str]:
    yield from _iter_failure_notes(summary)
    if summary.cell.ignores_weights:
        yield "run without the weights (W), but scored on them"
    if count := summary.counts.rounded_to_empty:
        yield f"{count:,} of {summary.counts.planned:,} rounded to the empty set"
    if len(summary.processors) > 1:
        pooled = "times, and the sizes reached in them," if summary.timed else "times"
        yield f"{pooled} are pooled from different processors ({'; '.join(summary.processors)})"
    for metric in summary.metrics:
        yield from _iter_metric_notes(metric.entry.title, metric)


def _iter_metric_notes(title: str, metric: MetricSummary) -> Iterator[str]:
    cause = _truncate(metric.message)
    if metric.failed:
        yield f"{title} failed in {metric.failed:,} trials ({cause})"
    elif cause:
        blank = "is blank" if metric.status != "ok" else "skipped some trials"
        yield f"{title} {blank} ({cause})"
    if metric.missing:
        count = "" if metric.entry.target else f" for {metric.missing:,} of the trials"
        yield f"{title} is missing{count} (not measured yet; run the suite again to finish)"
    if metric.outdated:
        yield f"{metric.entry.name} has no intervals that allow for rare graphs; rerun the suite"
    if note := metric.values.get("note"):
        yield f"{metric.entry.name}: {note}"


def _truncate(message: str | None) -> str:
    line = " ".join((message or "").split())
    return line if len(line) <= _MAX_MESSAGE_LENGTH else f"{line[:_MAX_MESSAGE_LENGTH]}..."
