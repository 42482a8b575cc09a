"""File names for charts, and the writing of figure files."""

import re
from itertools import count
from pathlib import Path

from lowdeg_bench.errors import InputError
from lowdeg_bench.reporting.figures.charts import Chart
from lowdeg_bench.reporting.figures.options import PlotOptions
from lowdeg_bench.reporting.figures.rendering import render_charts
from lowdeg_bench.system.outputs import OutputGuard

MAX_FIGURES = 500
_MAX_NAME_LENGTH = 80


def assign_file_names(charts: list[Chart]) -> dict[str, Chart]:
    """Return `charts` by distinct lower-case ASCII names, which are safe on any file system."""
    if len(charts) > MAX_FIGURES:
        raise InputError(
            f"these results have {len(charts):,} figures, and the limit is {MAX_FIGURES}; "
            f"choose a kind, such as --only {charts[0].name}"
        )
    charts_by_name: dict[str, Chart] = {}
    for chart in charts:
        setting = re.sub(r" \([^()]*trials?\)", "", chart.setting)
        words = re.findall("[a-z0-9]+", f"{chart.name} {chart.variant} {setting}".lower())
        stem = "-".join(words)[:_MAX_NAME_LENGTH] or "figure"
        names = (stem if i == 1 else f"{stem}_{i}" for i in count(1))
        charts_by_name[next(name for name in names if name not in charts_by_name)] = chart
    return charts_by_name


def write_figures(
    charts: list[Chart], directory: Path, format: str, options: PlotOptions, guard: OutputGuard
) -> list[Path]:
    """Write `charts` to `directory`, or nothing if `guard` refuses any of the files."""
    paths = [directory / f"{name}.{format}" for name in assign_file_names(charts)]
    guard.check(*paths)
    contents = render_charts(charts, format, plain=options.plain, width=options.width)
    for path, content in zip(paths, contents, strict=True):
        with guard.replace_file(path) as temp_path:
            temp_path.write_bytes(content)
    return paths
