"""The return value of `run` and `report`. Modules that plain tables do not need load lazily."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from lowdeg_bench.errors import InputError, describe_unknown_name
from lowdeg_bench.reporting.axes import VERTICES
from lowdeg_bench.reporting.footnotes import list_cell_footnotes
from lowdeg_bench.reporting.formats import (
    EXPORT_FORMATS,
    FIGURE_FORMATS,
    REPORT_FORMATS,
    choose_format,
)
from lowdeg_bench.reporting.numbers import MAX_DECIMALS
from lowdeg_bench.reporting.renderers import data, terminal
from lowdeg_bench.reporting.tables.comparisons import build_pooled_sections
from lowdeg_bench.reporting.tables.document import Document
from lowdeg_bench.reporting.tables.extrapolation import build_extrapolation_sections
from lowdeg_bench.reporting.tables.overview import build_overview
from lowdeg_bench.store.database import open_store
from lowdeg_bench.store.inputs import iter_store_inputs
from lowdeg_bench.summary.records import Summary
from lowdeg_bench.summary.spread import SPREADS
from lowdeg_bench.summary.trials import iter_failures, iter_trial_records
from lowdeg_bench.system.outputs import OutputGuard
from lowdeg_bench.system.paths import expand_user_path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from lowdeg_bench.reporting.sweep import SweepReport
    from lowdeg_bench.summary.instances import DataSetResults


@dataclass(frozen=True, repr=False)
class Results:
    """A store's cells at one target, as tables, figures and plain data.

    `run`, `report` and `merge` return one. It prints as the table, in a notebook too.

    Parameters
    ----------
    store : Path
        The file that holds the trials.
    summary : Summary
        The statistics of the trials.

    Examples
    --------
    >>> import tempfile, lowdeg_bench as lb
    >>> suite = {"trials": 3, "models": [{"gnp": {"n": 50, "d": [2, 4]}}], "algorithms": ["greedy"]}
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     results = lb.run(suite, f"{directory}/store.sqlite", workers=1, quiet=True)
    ...     [cell["trials"] for cell in results.cells], list(results.figures())
    ([3, 3], ['size-d-gnp-n-50'])
    """

    store: Path
    summary: Summary

    @cached_property
    def cells(self) -> list[dict[str, Any]]:
        """One dictionary for each cell, as in `report --format json`."""
        return [
            cell.to_record() | {"footnotes": list_cell_footnotes(self.summary, cell)}
            for cell in self.summary.cells
        ]

    @cached_property
    def instances(self) -> list[dict[str, Any]]:
        """One dictionary for each instance and algorithm, as in `report --per-instance`."""
        rows = (row for data_set in self._data_sets for row in data_set.rows)
        return [result.to_record() for row in rows for result in row]

    @cached_property
    def _data_sets(self) -> list["DataSetResults"]:
        from lowdeg_bench.summary.instances import summarize_instances

        with open_store(self.store) as store:
            return summarize_instances(store, self.summary)

    @property
    def failed(self) -> bool:
        """Whether any trial or metric is neither ok nor skipped."""
        return self.summary.failed

    def trials(self) -> Iterator[dict[str, Any]]:
        """Yield one dictionary for each trial, as in `export`."""
        with open_store(self.store) as store:
            yield from iter_trial_records(store, self.summary.manifest, self.summary.at)

    def failures(self) -> list[dict[str, Any]]:
        """Return each distinct failure, with its trials and a traceback."""
        with open_store(self.store) as store:
            return list(iter_failures(store, self.summary.manifest))

    def to_pandas(self, *, trials: bool = False) -> Any:
        """Return a data frame with the columns of the CSV formats. It needs pandas.

        A nested number has a column of its own too, such as `model_params.n` or `size_ci_low`.

        Parameters
        ----------
        trials : bool
            Give a row for each trial, instead of one for each cell.
        """
        try:
            import pandas
        except ImportError:
            raise ImportError("to_pandas needs pandas: pip install pandas") from None
        return pandas.DataFrame(map(data.flatten_row, self.trials() if trials else self.cells))

    def render(
        self,
        format: str = "table",
        *,
        compare: bool = False,
        across: str | None = None,
        value: str | Sequence[str] | None = None,
        digits: int | None = None,
        spread: str | None = None,
        per_instance: bool = False,
    ) -> str:
        """Return the report as text.

        Parameters
        ----------
        format : {"table", "markdown", "latex", "html", "csv", "json"}
        compare : bool
            Add the paired comparison tables, which HTML always has.
        across : str, optional
            A parameter to lay out across the page, or "model" for one table of all the models.
        value : str or list of str, optional
            The fields under each heading of `across`, such as "size,gap,seconds".
        digits : int, optional
            The decimals of each mean. CSV and JSON are never rounded.
        spread : {"ci", "sd", "none"}, optional
            What stands beside a mean: its 95% interval, a standard deviation, or nothing.
            The default is "ci", or "none" with `per_instance`.
        per_instance : bool
            Give a row for each graph of a data set, with success rates and times.
        """
        format = choose_format(format, REPORT_FORMATS)
        if value is not None and across is None:
            raise InputError(f"--value {value} needs a sweep; add --across, such as --across model")
        if digits is not None and not 0 <= digits <= MAX_DECIMALS:
            raise InputError(f"--digits must be from 0 to {MAX_DECIMALS}, not {digits}")
        if spread is None:
            spread = "none" if per_instance else "ci"
        if spread not in SPREADS:
            raise InputError(f"--spread: {describe_unknown_name('spread', spread, SPREADS)}")
        if per_instance and (across is not None or compare):
            raise InputError("--per-instance excludes --across, --compare and --baseline")
        sweep = None
        if across is not None:
            from lowdeg_bench.reporting.sweep import SweepReport

            values = value if value is None or isinstance(value, str) else ",".join(value)
            sweep = SweepReport(self.summary, across, values, spread)
        if format in ("csv", "json"):
            if per_instance:
                return data.render_records(self.instances, format)
            return self._render_data(format, sweep)
        if per_instance:
            from lowdeg_bench.reporting.tables.instances import build_instance_document

            document = build_instance_document(self.summary, self._data_sets, digits, spread)
        else:
            document = self._build_document(sweep, compare or format == "html", digits, spread)
        if format == "table":
            return terminal.render(document)
        from lowdeg_bench.reporting.figures.selection import select_charts
        from lowdeg_bench.reporting.renderers import html, latex, markdown

        if format == "html":
            charts = select_charts(self.summary, self.store)
            return html.render_chart(document, self.summary, charts, self.failures())
        return latex.render(document) if format == "latex" else markdown.render(document)

    def _build_document(
        self, sweep: "SweepReport | None", compare: bool, digits: int | None, spread: str
    ) -> Document:
        if sweep is None:
            document = build_overview(self.summary, compare=compare, digits=digits, spread=spread)
        else:
            from lowdeg_bench.reporting.tables.sweep_document import build_sweep_document

            document = build_sweep_document(sweep, digits)
            if compare:
                details = build_overview(self.summary, compare=True, digits=digits, spread=spread)
                document.sections += details.sections
                document.legend = [*dict.fromkeys(document.legend + details.legend)]
            elif sweep.axis == VERTICES:
                document.sections += build_extrapolation_sections(self.summary)
        if compare:
            document.sections += build_pooled_sections(self.summary)
        return document

    def _render_data(self, format: str, sweep: "SweepReport | None") -> str:
        from lowdeg_bench.reporting.tables import sweep_records

        file = io.StringIO()
        if format == "json":
            data.write_json(sweep_records.iter_records(sweep) if sweep else self.cells, file)
        else:
            rows = (
                sweep_records.iter_flat_records(sweep)
                if sweep
                else map(data.flatten_row, self.cells)
            )
            records = list(rows)
            data.write_csv(records, file, list({key: None for row in records for key in row}))
        return file.getvalue()

    def figures(
        self,
        *,
        only: str | None = None,
        value: str | None = None,
        within: float | None = None,
        plain: bool = False,
        width: float | None = None,
        spread: str = "ci",
    ) -> dict[str, "Figure"]:
        """Return the figures that the results support, to edit or to show in a notebook.

        Each is a new matplotlib `Figure`, under the name that `plot` gives its file.

        Parameters
        ----------
        only : str, optional
            One kind, such as "size-d" or "anytime".
        value : {"size", "density", "gap", "ratio"}, optional
            How figures of size measure it. "ratio" is size over Phi.
        within : float, optional
            The gap that counts as reaching the target in "time-to-target".
        plain : bool
            Leave out the title and the footnotes, for a paper.
        width : float, optional
            In inches. A plain figure is one column wide, 3.4, and any other is twice that.
        spread : {"ci", "sd", "none"}
            Draw each mean with its 95% interval, with ± one standard deviation, or alone.
        """
        from lowdeg_bench.reporting.figures.drawing import draw_chart
        from lowdeg_bench.reporting.figures.files import assign_file_names
        from lowdeg_bench.reporting.figures.options import PlotOptions
        from lowdeg_bench.reporting.figures.selection import select_charts

        options = PlotOptions(only, value, within, plain, width, spread)
        charts = assign_file_names(select_charts(self.summary, self.store, options))
        return {name: draw_chart(chart, plain=plain, width=width) for name, chart in charts.items()}

    def plot(
        self,
        folder: str | Path,
        format: str = "png",
        *,
        only: str | None = None,
        value: str | None = None,
        within: float | None = None,
        plain: bool = False,
        width: float | None = None,
        spread: str = "ci",
        force: bool = False,
    ) -> list[Path]:
        """Write the `figures` to files, and return the paths.

        Parameters
        ----------
        folder : path
            The output directory.
        format : {"png", "svg", "pdf"}
        only, value, within, plain, width, spread
            As for `figures`.
        force : bool
            Replace existing files that are not unmodified earlier outputs.
        """
        from lowdeg_bench.reporting.figures.files import write_figures
        from lowdeg_bench.reporting.figures.options import PlotOptions
        from lowdeg_bench.reporting.figures.selection import select_charts

        format = choose_format(format, FIGURE_FORMATS)
        options = PlotOptions(only, value, within, plain, width, spread)
        charts = select_charts(self.summary, self.store, options)
        guard = OutputGuard(iter_store_inputs(self.store), force=force)
        return write_figures(charts, expand_user_path(folder), format, options, guard)

    def export(self, file: TextIO, format: str = "jsonl") -> None:
        """Write one row for each trial.

        Parameters
        ----------
        file : text file
            Open for writing.
        format : {"jsonl", "csv"}
        """
        is_csv = choose_format(format, EXPORT_FORMATS) == "csv"
        write = data.write_csv if is_csv else data.write_jsonl
        write(self.trials(), file)

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        from lowdeg_bench.reporting.renderers import html

        return html.render_fragment(build_overview(self.summary))
