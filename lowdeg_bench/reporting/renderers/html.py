"""A report as one HTML file that loads nothing and runs no script."""

from base64 import b64encode
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from lowdeg_bench.reporting.figures.charts import Chart
from lowdeg_bench.reporting.figures.rendering import render_charts
from lowdeg_bench.reporting.figures.selection import NO_FIGURES
from lowdeg_bench.reporting.tables.document import Best, Document
from lowdeg_bench.summary.records import Summary
from lowdeg_bench.system.text import escape_controls

MAX_FIGURES = 24
MAX_FAILURES = 200


def render_chart(
    document: Document, summary: Summary, charts: list[Chart], failures: list[dict[str, Any]]
) -> str:
    shown = _truncate_charts(charts)
    data_urls = map(_encode_data_url, render_charts(shown, "svg"))
    page: str = _load_template("page.html").render(
        document=document,
        manifest=summary.manifest,
        machines=summary.machines,
        figures=list(zip(shown, data_urls, strict=True)),
        figure_count=len(charts),
        no_figures=NO_FIGURES,
        failures=failures[:MAX_FAILURES],
        failure_count=len(failures),
    )
    return page


def render_fragment(document: Document) -> str:
    """Return only the tables of `document`, for a notebook."""
    return str(_load_template("tables.html").render(document=document))


def _truncate_charts(charts: list[Chart]) -> list[Chart]:
    """Return at most `MAX_FIGURES` of `charts`, the first few of each kind, in their order."""
    indices_by_kind: dict[str, list[int]] = {}
    for index, chart in enumerate(charts):
        indices_by_kind.setdefault(chart.name, []).append(index)
    ranked = sorted(
        (rank, i) for indices in indices_by_kind.values() for rank, i in enumerate(indices)
    )
    return [charts[i] for i in sorted(i for _, i in islice(ranked, MAX_FIGURES))]


def _encode_data_url(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg).decode()}"


@cache
def _load_template(name: str) -> Any:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        finalize=lambda value: (
            escape_controls(value, keep="\n\t") if isinstance(value, str) else value
        ),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.tests["best"] = lambda text: isinstance(text, Best)
    return environment.get_template(name)
