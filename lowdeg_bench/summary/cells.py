"""The summary of a store: one `CellSummary` for each cell, computed group by group."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from lowdeg_bench.errors import InputError, describe_unknown_name, normalize_name
from lowdeg_bench.interfaces.outcomes import Outcomes, Values
from lowdeg_bench.store.database import Store
from lowdeg_bench.store.manifest import Cell, RunManifest
from lowdeg_bench.store.reading import StoreReader
from lowdeg_bench.store.records import NON_FAILURE_STATUSES
from lowdeg_bench.summary.comparison import (
    Field,
    PairedComparison,
    compare_paired,
    find_unpaired_rows,
    find_winner,
    get_trial_keys,
)
from lowdeg_bench.summary.growing_n import add_extrapolations
from lowdeg_bench.summary.metrics import MetricSummarizer, summarize_standard_metrics
from lowdeg_bench.summary.optimum import BestSizes, find_best_sizes
from lowdeg_bench.summary.outcomes import (
    StoredCell,
    get_outcomes_at_time,
    read_cell,
)
from lowdeg_bench.summary.plugins import MetricFinder, SummaryGuard, get_standard_metric
from lowdeg_bench.summary.pooling import add_pooled_comparisons
from lowdeg_bench.summary.records import Cause, CellSummary, Counts, Summary
from lowdeg_bench.summary.significance import Significance, apply_holm
from lowdeg_bench.summary.timing import (
    count_overruns,
    get_cpu_flags,
    get_overrun_flags,
    list_processors,
)
from lowdeg_bench.summary.trusted_files import mark_trusted

_MAX_CAUSES = 5


def summarize(
    store: StoreReader, manifest: RunManifest, finder: MetricFinder, at: float | None = None
) -> Summary:
    """Return the cells at the manifest's target, at their end or after `at` seconds."""
    if at is not None and not 0 < at < math.inf:
        raise InputError(f"at must be a positive number of seconds, not {at:g}")
    return _summarize_cells(
        manifest, MetricSummarizer(store, finder, SummaryGuard(manifest.timeout), at)
    )


def summarize_and_save(store: Store, manifest: RunManifest, finder: MetricFinder) -> Summary:
    """Summarize as the last step of `run` or `merge`, and save what later reports need.

    The manifest's plugin files become trusted, and the metrics' summaries are written to `store`.
    So are those of each file of a data set, so that `report --per-file` needs no plugin either.
    """
    plugin_cells = [
        cell for cell in manifest.cells if not all(map(get_standard_metric, cell.metrics))
    ]
    if plugin_cells:
        mark_trusted(manifest.files)
    summarizer = MetricSummarizer(
        store, finder, SummaryGuard(manifest.timeout), recompute_cell_metrics=True
    )
    data_set_cells = [cell for cell in plugin_cells if len(cell.series) > 1]
    for cell in split_by_file(replace(manifest, cells=data_set_cells)).cells:
        outcomes = read_cell(store, cell, manifest.target, manifest.problem).outcomes
        summarizer.summarize_cell(cell, outcomes, summarize_standard_metrics(outcomes))
    summary = _summarize_cells(manifest, summarizer)
    store.save_summaries(summarizer.computed)
    return summary


def _summarize_cells(manifest: RunManifest, summarizer: MetricSummarizer) -> Summary:
    check_baseline(manifest)
    groups: dict[str, list[Cell]] = {}
    for cell in manifest.cells:
        groups.setdefault(cell.group, []).append(cell)
    machines, at = summarizer.store.list_machines(), summarizer.at
    compared = [
        _compare_group(
            list(_summarize_group(cells, manifest, summarizer, machines)), manifest.baseline
        )
        for cells in groups.values()
    ]
    summaries_by_group = dict(zip(groups, map(iter, add_pooled_comparisons(compared)), strict=True))
    summaries = [next(summaries_by_group[cell.group]) for cell in manifest.cells]
    return Summary(
        manifest, add_extrapolations(summaries) if at is None else summaries, machines, at
    )


def split_by_file(manifest: RunManifest) -> RunManifest:
    """Return `manifest` with one cell for each instance of each data set."""
    cells = [
        replace(
            cell,
            group=f"{cell.group} {series.instance}",
            model=replace(cell.model, title=series.instance or cell.model.title),
            series=[series],
        )
        for cell in manifest.cells
        for series in cell.series
    ]
    return replace(manifest, cells=cells)


def check_baseline(manifest: RunManifest) -> None:
    """Raise `InputError` if the baseline of `manifest` matches none of its algorithms."""
    if manifest.baseline and _find_baseline(manifest.baseline, manifest.cells) is None:
        titles = {cell.algorithm.title for cell in manifest.cells}
        raise InputError(describe_unknown_name("baseline", manifest.baseline, titles))


def _find_baseline(baseline: str | None, cells: list[Cell]) -> int | None:
    """Return the index of the first cell whose title, or else label, or else name is `baseline`.

    If `baseline` is None, return the index of the default baseline.
    """
    if baseline is None:
        return next((index for index, cell in enumerate(cells) if cell.baseline), None)
    for attribute in ("title", "label", "name"):
        for index, cell in enumerate(cells):
            if normalize_name(getattr(cell.algorithm, attribute) or "") == normalize_name(baseline):
                return index
    return None


def _summarize_group(
    cells: list[Cell],
    manifest: RunManifest,
    summarizer: MetricSummarizer,
    machines: list[dict[str, Any]],
) -> Iterator[CellSummary]:
    """Yield the summaries of the `cells` of one group, without comparisons."""
    store = summarizer.store
    group = [read_cell(store, cell, manifest.target, manifest.problem) for cell in cells]
    # The best sizes come from the whole run, so that gaps at different times can be compared.
    final_outcomes = [stored.outcomes for stored in group]
    is_fixed = cells[0].series[0].instance is not None
    upper_bounds = np.concatenate([stored.columns["upper_bound"] for stored in group])
    best_per_cell = find_best_sizes(final_outcomes, is_fixed, upper_bounds)
    for cell, stored, best, unpaired in zip(
        cells, group, best_per_cell, find_unpaired_rows(final_outcomes), strict=True
    ):
        outcomes = stored.outcomes
        if summarizer.at is not None:
            outcomes = get_outcomes_at_time(store, cell, outcomes, summarizer.at)
        counts = _count_trials(cell, stored, outcomes, best, unpaired)
        standard = summarize_standard_metrics(outcomes)
        metrics = summarizer.summarize_cell(cell, outcomes, standard)
        flags = [str(metric.values["flag"]) for metric in metrics if metric.values.get("flag")]
        timing_flags = get_overrun_flags(outcomes) + get_cpu_flags(stored, manifest.threads or 1)
        yield CellSummary(
            cell=cell,
            outcomes=outcomes,
            problem=manifest.problem,
            counts=counts,
            standard=standard,
            metrics=metrics,
            processors=list_processors(store, cell, machines),
            best_sizes=best,
            versus=None,
            versus_kept=None,
            flags=[*timing_flags, *dict.fromkeys(flags)],
            is_eligible=False,
            winner=False,
            thresholds=stored.thresholds,
            causes=_list_causes(store, cell) if counts.failed or counts.skipped else [],
            notes=stored.notes,
        )


def _count_trials(
    cell: Cell, stored: StoredCell, outcomes: Outcomes, best: BestSizes, unpaired: Values
) -> Counts:
    is_proven = outcomes.proven == 1
    still_running = outcomes.seconds < stored.outcomes.seconds
    objectives = outcomes.solution_objective
    is_unsolved = outcomes.kept == 0 if objectives is None else np.isnan(objectives)
    return Counts(
        trials=len(outcomes),
        failed=_count_true(~outcomes.ok),
        skipped=stored.skipped,
        missing=cell.trials * len(cell.series) - len(outcomes) - stored.skipped,
        rounded_to_empty=_count_true(outcomes.ok & ~outcomes.tolerated),
        proven=_count_true(is_proven),
        unproven=_count_true(outcomes.proven == 0),
        refuted=_count_true(is_proven & best.refuted),
        cut_short=_count_true(outcomes.cut_short),
        overran=count_overruns(outcomes),
        unpaired=_count_true(unpaired),
        unfinished=_count_true(outcomes.ok & still_running & is_unsolved),
    )


def _count_true(mask: Values) -> int:
    return int(np.count_nonzero(mask))


def _list_causes(store: StoreReader, cell: Cell) -> list[Cause]:
    """Return the most common reasons why trials of `cell` failed, then why they were skipped."""
    counts = store.count_statuses("trials", [series.key for series in cell.series], cell.trials)
    causes = [Cause(status, message, count) for (status, message), count in counts.most_common()]
    causes.sort(key=lambda cause: cause.status in NON_FAILURE_STATUSES)
    return [cause for cause in causes if cause.status != "ok"][:_MAX_CAUSES]


def _compare_group(group: list[CellSummary], baseline: str | None) -> list[CellSummary]:
    """Return the cells of `group` with their comparisons to `baseline`, and the winner marked."""
    baseline_index = _find_baseline(baseline, [summary.cell for summary in group])
    winner_index = find_winner([summary.outcomes for summary in group])
    versus = _compare_with_baseline(group, baseline_index, "score")
    versus_kept = _compare_with_baseline(group, baseline_index, "kept")
    return [
        replace(
            summary,
            versus=versus.get(index),
            versus_kept=versus_kept.get(index),
            is_eligible=is_eligible,
            winner=index == winner_index and is_eligible,
        )
        for index, (summary, is_eligible) in enumerate(
            zip(group, _iter_eligibility(group), strict=True)
        )
    ]


def _iter_eligibility(group: list[CellSummary]) -> Iterator[bool]:
    """Yield `CellSummary.is_eligible` for each cell of `group`."""
    is_fixed = group[0].cell.series[0].instance is not None
    graphs = [s.outcomes.file if is_fixed else get_trial_keys(s.outcomes) for s in group]
    graph_count = len(np.unique(np.concatenate(graphs)))
    has_solution = [bool(summary.outcomes.score.any()) for summary in group]
    for summary, own_graphs, is_nonempty in zip(group, graphs, has_solution, strict=True):
        counts = summary.counts
        yield (
            not (summary.flags or counts.failed or counts.skipped or counts.unpaired)
            and len(np.unique(own_graphs)) == graph_count
            and (is_nonempty or not any(has_solution))
        )


def _compare_with_baseline(
    group: list[CellSummary], baseline_index: int | None, field: Field
) -> dict[int, PairedComparison]:
    """Compare each other cell of `group` with the baseline, with Holm's correction.

    A significant result that favors a flagged cell is withheld, so its verdict is undecided.
    """
    if baseline_index is None:
        return {}
    baseline = group[baseline_index]
    comparisons = {
        index: compare_paired(s.outcomes, baseline.outcomes, baseline.cell.algorithm.title, field)
        for index, s in enumerate(group)
        if s is not baseline
        and (field == "score" or s.cell.real_valued or baseline.cell.real_valued)
    }
    tests = apply_holm([comparison.significance for comparison in comparisons.values()])
    for (index, comparison), test in zip(comparisons.items(), tests, strict=True):
        favored = {"better": group[index], "worse": baseline}.get(test.verdict)
        significance = Significance() if favored and favored.flags else test
        comparisons[index] = replace(comparison, significance=significance)
    return comparisons
