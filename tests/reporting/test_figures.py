import math
import re
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import matplotlib
import pytest
from matplotlib.text import Text

import lowdeg_bench as lb
from lowdeg_bench.reporting.figures import drawing
from lowdeg_bench.reporting.figures.charts import Band, Chart, Guide, Line, Mark, Panel, Span
from lowdeg_bench.reporting.figures.options import PlotOptions
from lowdeg_bench.reporting.figures.selection import select_charts

pytestmark = [pytest.mark.filterwarnings("error"), pytest.mark.slow]


def get_charts(results, name, **options):
    return select_charts(results.summary, results.store, PlotOptions(only=name, **options))


def get_segments(panel, label):
    [line] = [line for line in panel.lines if line.label == label]
    return [[(mark.x, mark.y) for mark in segment] for segment in line.segments]


def get_figure_text(figure):
    return " ".join(" ".join(text.get_text() for text in figure.findobj(Text)).split())


def draw_marks(*marks, plain=False, **panel):
    chart = Chart("x", "The title", "s", "x", [Panel("y", [Line("a", "a", [[*marks]])], **panel)])
    return drawing.draw_chart(chart, plain=plain)


def test_select_charts_returns_supported_kinds(sweep_results, label_results):
    kinds = {"size-d", "size-n", "size-limit", "degree", "delta-n", "density-limit", "time"}
    assert {chart.name for chart in get_charts(sweep_results, None)} == kinds | {
        "decay-rate",
        "decay-step",
        "frontier",
    }
    assert {chart.name for chart in get_charts(label_results, None)} == {"size-d", "time"}


def test_size_chart_shows_formulas_and_references(sweep_results):
    size_charts = get_charts(sweep_results, "size-d")
    assert len(size_charts) == 3  # one for each n
    panel, _ = size_charts[2].panels
    phi = {d: 240 * math.log(d) / d for d in (4, 8)}
    assert get_segments(panel, "first limit=2*d") == [
        [(d, pytest.approx(2 * d / phi[d])) for d in phi]
    ]
    [[threshold]] = [guide.segments for guide in panel.guides if guide.label == "Φ"]
    assert threshold == [(4, 1), (8, 1)]
    [[bounds]] = [guide.segments for guide in panel.guides if guide.label == "first-moment bound"]
    references = {d: lb.model("gnp", n=240, d=d).references() for d in phi}
    assert bounds == [(d, references[d]["first_moment_bound"] / phi[d]) for d in phi]
    [[spans]] = [band.segments for band in panel.bands]
    assert [(span.x, span.low) for span in spans] == [(4, 1), (8, 1)]
    assert all(1 < span.high <= bound < 2 for span, (_, bound) in zip(spans, bounds, strict=True))


def test_size_chart_omits_band_without_thresholds(sweep_results):
    cells = [replace(cell, thresholds=[]) for cell in sweep_results.summary.cells]
    panel, _ = get_charts(
        replace(sweep_results, summary=replace(sweep_results.summary, cells=cells)), "size-d"
    )[0].panels
    assert not panel.bands
    assert not any("Φ" in guide.label for guide in panel.guides)


@pytest.mark.parametrize(
    ("value", "expected"), [("size", 3), ("density", 3 / 60), ("size/Φ", 3 / 15 / math.log(4))]
)
def test_size_chart_uses_requested_measure(sweep_results, value, expected):
    panel, _ = get_charts(sweep_results, "size-d", value=value)[0].panels
    assert get_segments(panel, "first limit=3")[0][0] == (4, pytest.approx(expected))


def test_size_chart_supports_any_parameter(run_suite):
    algorithms = [{"picky": {"limit": [2, 4], "message": ["on", "$off$"]}}, "first"]
    results = run_suite("ablation", models=[{"gnp": {"n": 50, "d": 3}}], algorithms=algorithms)
    [numeric], [categorical] = (
        get_charts(results, f"size-{x}", value="size") for x in ("limit", "message")
    )
    assert get_segments(numeric.panels[0], "picky message=on") == [[(2, 2), (4, 4)]]
    assert categorical.x_names == ["on", "$off$"]
    assert get_segments(categorical.panels[0], "picky limit=4") == [[(0, 4), (1, 4)]]
    [legend] = drawing.draw_chart(categorical).legends
    keys = {t.get_text(): h for t, h in zip(legend.get_texts(), legend.legend_handles, strict=True)}
    assert keys["first"].get_marker() == "None"  # a level line has no point that was measured


def test_lines_break_between_entries_not_formulas(run_suite):
    results = run_suite(
        "pieces",
        trials=2,
        algorithms=["first"],
        models=[
            {"gnp": {"n": 50, "d": [2, 3]}},
            {"gnp": {"n": "20*d", "d": [4, 5, 6]}},
            {"gnp": {"n": 100, "p": [0.1, 0.2], "label": "by p"}},
        ],
    )
    by_d, by_p = get_charts(results, "size-d")
    assert [[x for x, _ in segment] for segment in get_segments(by_d.panels[0], "first")] == [
        [2, 3],
        [4, 5, 6],
    ]
    assert [[x for x, _ in segment] for segment in get_segments(by_p.panels[0], "first")] == [
        [10, 20]
    ]
    assert "n=50 at d = 2, 3; n=20*d at d = 4, 5, 6" in by_d.notes[0]
    assert "n=50 at d = 2, 3; n=20*d at d = 4, 5, 6" in results.render(across="d")


def test_delta_chart_draws_zero_as_bound(sweep_results):
    low_target = lb.report(sweep_results.store, k=1)
    [delta_line] = [
        t for t in get_charts(low_target, "delta-n")[0].panels[0].lines if t.label == "first"
    ]
    bound = pytest.approx(1 - 0.025 ** (1 / 6))
    assert [(mark.y, mark.bound) for mark in delta_line.segments[0]] == [(bound, True)] * 3


def test_metric_chart_includes_fitted_laws(run_suite):
    results = run_suite(
        "laws",
        trials=60,
        target={"ratio": 1},
        models=[{"gnp": {"n": [30, 60, 120, 240], "d": 8}}],
        algorithms=["greedy"],
        metrics=["delta", "concentration"],
    )
    [chart] = get_charts(results, "delta-n")
    older = results.summary.cells[0].metrics[1]
    assert replace(older, entry=replace(older.entry, code="another version")).plugin
    delta, variance = chart.panels
    [[law]] = [guide.segments for guide in delta.guides if guide.label == "A exp(−C n)"]
    rates = [math.log(y0 / y1) / (n1 - n0) for (n0, y0), (n1, y1) in pairwise(law)]
    assert rates == pytest.approx([rates[0]] * len(rates))
    assert get_segments(variance, "greedy")[0][0] == (30, results.cells[0]["size_variance"])
    [panel] = get_charts(results, "density-limit")[0].panels
    assert get_segments(panel, "greedy")[0] == [(1 / 30, results.cells[0]["density"])]
    assert get_segments(panel, "greedy")[-1] == [(0, results.cells[0]["extrapolation"]["density"])]


def test_gamma_chart_label_says_typical(sweep_results):
    chart = get_charts(sweep_results, "degree")[0]
    [label] = [panel.y_label for panel in chart.panels if "γ" in panel.y_label]
    assert "typical" in label


def test_metric_chart_draws_lists_as_distributions(run_suite):
    metrics = [{"overlaps": {"rho": [0, 0.9]}}]
    results = run_suite(
        "spread", models=[{"gnp": {"n": 50, "d": 4}}], algorithms=["first"], metrics=metrics
    )
    [chart] = get_charts(results, "overlaps-rho")
    assert (len(chart.panels), chart.x_names) == (2, ["0", "0.9"])
    stored = [metric["same_omega_quantiles"] for metric in results.cells[0]["metrics"]]
    assert [mark.samples for mark in chart.panels[0].list_marks()] == stored
    assert "histogram" in get_figure_text(drawing.draw_chart(chart))


def test_metric_chart_follows_declared_curves(sweep_results):
    assert get_segments(get_charts(sweep_results, "decay-rate")[1].panels[0], "first") == [
        [(0.5, 0.25), (0.9, 0.81)]
    ]
    assert get_segments(get_charts(sweep_results, "decay-step")[0].panels[0], "first") == [
        [(0, 1), (1, 0.5), (2, 0.25)]
    ]


@pytest.mark.parametrize("plain", [False, True])
def test_charts_fit_column_with_distinct_styles(sweep_results, plain):
    before = dict(matplotlib.rcParams.copy())
    for chart in {chart.name: chart for chart in get_charts(sweep_results, None)}.values():
        figure = drawing.draw_chart(chart, plain=plain, width=3.4)
        figure.draw_without_rendering()
        [legend] = figure.legends
        boxes = [part.get_tightbbox() for part in (*figure.axes, legend, *figure.texts)]
        for box in filter(None, boxes):
            assert box.x0 >= -1 and box.x1 <= figure.bbox.x1 + 1, chart.name
        assert not any(
            axes.get_tightbbox().overlaps(legend.get_tightbbox()) for axes in figure.axes
        )
        labels = {line.label for panel in chart.panels for line in panel.lines}
        styles = {
            (handle.get_marker(), str(handle._unscaled_dash_pattern))
            for handle in legend.legend_handles[: len(labels)]
        }
        assert len(styles) == len(labels)
    assert dict(matplotlib.rcParams.copy()) == before


def test_figures_support_editing_and_notebooks(sweep_results, tmp_path):
    figures = sweep_results.figures(only="decay-step", plain=True)
    name, figure = next(iter(figures.items()))
    assert name == "decay-step-gnp-n-60-d-4-decay-rate-0-5"
    figure.axes[0].set_ylabel(r"$\alpha$")
    assert figure.axes[0].yaxis.label.get_parse_math()
    assert figure._repr_png_().startswith(b"\x89PNG")
    figure.savefig(tmp_path / "edited.pdf")
    assert b"/Type3" not in (tmp_path / "edited.pdf").read_bytes()


def test_plain_figure_omits_title_and_footnotes():
    marks = Mark(1, 1, (0, 2)), Mark(2, 3, (2, 4))
    for expected_text in ("The title", "95%"):
        assert expected_text in get_figure_text(draw_marks(*marks))
        assert expected_text not in get_figure_text(draw_marks(*marks, plain=True))


def test_footnotes_mention_only_drawn_intervals():
    assert "interval" not in get_figure_text(draw_marks(Mark(1, 1), Mark(2, 3)))
    assert "no larger than the marks" in get_figure_text(
        draw_marks(Mark(1, 1, (0.999, 1.001)), Mark(2, 3))
    )


@pytest.mark.parametrize(
    ("interval", "expected_text"),
    [((-1, 2), "past the axis"), ((1e-40, 2), "past the axis"), ((0.5, None), "is open")],
)
def test_log_axis_clips_intervals(interval, expected_text):
    figure = draw_marks(
        Mark(1, 1, interval), Mark(2, 10, (9, 11)), Mark(3, 100, (90, 110)), log=True
    )
    [axes] = figure.axes
    bottom, top = axes.get_ylim()
    assert bottom > 0.3 and top < 200
    ys = [y for line in axes.lines for y in line.get_ydata() if not math.isnan(y)]
    assert all(bottom < y < top for y in ys)
    assert expected_text in get_figure_text(figure)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("ys", [[0, 0], [5, 5], [0, 1e-9], [1e-3, 1e307], [0, 1e307], [-1, 1]])
def test_draw_chart_handles_extreme_values(ys, log):
    marks = [Mark(x, y, [None, y]) for x, y in enumerate(ys)]
    chart = Chart("x", "t", "s", "x", [Panel("y", [Line("a", "a", [marks])], log)])
    low, high = drawing.draw_chart(chart).axes[0].get_ylim()
    assert low < min(ys) <= min(max(ys), 1e200) < high
    assert b"<svg" in drawing.render_chart(chart, "svg")


@pytest.mark.parametrize(("format", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_plot_makes_safe_distinct_file_names(label_results, tmp_path, format, start):
    paths = label_results.plot(tmp_path / "out", format, only="size-d")
    assert sorted(paths) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert len(paths) == 2
    for path in paths:
        assert re.fullmatch(rf"[a-z0-9_-]+\.{format}", path.name)
        assert path.read_bytes().startswith(start)


def test_legend_preserves_labels(label_results, labels):
    [legend] = drawing.draw_chart(get_charts(label_results, "size-d")[0], width=9).legends
    texts = [text.get_text() for text in legend.get_texts()]
    assert set(labels[:5]) <= set(texts)
    assert any(text.startswith(r"_ρ ≥ Φ² Erdős café \u72ec") for text in texts)


def test_plot_command_reports_no_figures(run_suite, tmp_path):
    results = run_suite("lone", models=[{"gnp": {"n": 20, "d": 3}}], algorithms=["first"])
    command = [sys.executable, "-m", "lowdeg_bench", "plot", results.store, "-o", tmp_path / "out"]
    process = subprocess.run(command, capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (0, "")
    assert "no figure can be drawn" in process.stderr


def test_plot_rejects_invalid_options(sweep_results, tmp_path):
    with pytest.raises(lb.InputError, match="it is a file"):
        sweep_results.plot(sweep_results.store)
    with pytest.raises(lb.InputError, match='did you mean "degree"'):
        sweep_results.plot(tmp_path, only="degre")
    with pytest.raises(lb.InputError, match='did you mean "density"'):
        sweep_results.plot(tmp_path, value="densty")


def test_axis_limits_fit_data():
    marks = Mark(3, 1.2, (1.19, 1.21)), Mark(4, 1.1, (1.09, 1.11)), Mark(5, 1.0, (-5.5, 6.5))
    distant_guide = Guide("far above", [[(3, 2), (5, 2)]])
    band = Band("hard", [[Span(3, 1, 2), Span(5, 1, 2)]])
    figure = draw_marks(*marks, guides=[distant_guide], bands=[band])
    assert figure.axes[0].get_ylim() == pytest.approx((1, 1.21), abs=0.02)
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["a", "hard"]
    assert "Beyond the axis: far above" in get_figure_text(figure)
