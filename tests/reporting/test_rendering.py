"""Tests of parallel rendering, of the layout of saved figures, and of legend order."""

import io
import os
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.image import imread

from lowdeg_bench.reporting.figures import drawing, rendering
from lowdeg_bench.reporting.figures.charts import Chart, Line, Mark, Panel
from lowdeg_bench.reporting.figures.options import PlotOptions
from lowdeg_bench.reporting.figures.selection import select_charts


def _build_chart(title):
    marks = [Mark(1, 2000, (1900, 2100)), Mark(2, 3000, (2800, 3100))]
    return Chart("size-d", title, "gnp", "d", [Panel("size", [Line("a", "a", [marks])])])


CHARTS = [_build_chart(f"chart {index}") for index in range(3)]


@pytest.fixture
def two_processes(monkeypatch):
    monkeypatch.setattr(rendering, "_count_processes", lambda _: 2)


@pytest.mark.usefixtures("two_processes")
def test_render_charts_matches_serial_rendering():
    expected = [drawing.render_chart(chart, "svg") for chart in CHARTS]
    assert len(set(expected)) == len(CHARTS)
    assert rendering.render_charts(CHARTS, "svg") == expected


@pytest.mark.usefixtures("two_processes")
def test_render_charts_divides_charts_among_processes(monkeypatch):
    monkeypatch.setattr(drawing, "render_chart", lambda *_, **__: os.getpid())
    first, second, third = rendering.render_charts(CHARTS, "svg")
    assert first == third == os.getpid() != second


@pytest.mark.usefixtures("two_processes")
def test_render_charts_raises_error_of_child(monkeypatch):
    def fail_on_second_chart(chart, *_, **__):
        if chart is CHARTS[1]:
            raise ValueError(chart.title)

    monkeypatch.setattr(drawing, "render_chart", fail_on_second_chart)
    with pytest.raises(ValueError, match="chart 1"):
        rendering.render_charts(CHARTS, "svg")


def test_render_chart_has_layout_of_savefig():
    drawing.draw_chart(CHARTS[0]).savefig(file := io.BytesIO(), format="png", dpi=200)
    contents = file.getvalue(), drawing.render_chart(CHARTS[0], "png")
    expected, actual = (imread(io.BytesIO(content))[..., 0] < 0.9 for content in contents)
    assert actual.shape == expected.shape
    for axis in (0, 1):  # the row of the x axis, and the column of the y axis
        positions = [np.argmax(image.mean(axis) > 0.5) for image in (actual, expected)]
        assert 0 < positions[0] == pytest.approx(positions[1], abs=3)


def test_frontier_legend_is_ordered_by_d(sweep_results):
    options = PlotOptions(only="frontier")
    [chart, *_] = select_charts(sweep_results.summary, sweep_results.store, options)
    [panel] = chart.panels
    for heights in ((1, 2), (2, 1)):
        lines = [
            replace(line, segments=[[mark._replace(y=y) for mark in line.list_marks()]])
            for line, y in zip(panel.lines, heights, strict=True)
        ]
        figure = drawing.draw_chart(replace(chart, panels=[replace(panel, lines=lines)]))
        assert [text.get_text() for text in figure.legends[0].get_texts()] == ["d = 4", "d = 8"]
