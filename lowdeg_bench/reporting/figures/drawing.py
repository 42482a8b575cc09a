"""A chart as a matplotlib figure: a heading, the panels, the legend and the footnotes.

Lengths are in inches and font sizes in points. A figure is drawn at its printed width, so its
text is never scaled down.
"""

import io
import math
from statistics import median
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.text import Text

from lowdeg_bench.reporting.figures.charts import Band, Chart, Guide, Line
from lowdeg_bench.reporting.figures.marks import Element
from lowdeg_bench.reporting.figures.panels import Annotations, draw_panel
from lowdeg_bench.reporting.figures.styles import BLACK, GREY, Style, assign_styles
from lowdeg_bench.reporting.figures.text_layout import (
    FONT,
    MAX_TEXT_LENGTH,
    POINTS_PER_INCH,
    escape_label,
    measure_width,
    wrap_label,
)
from lowdeg_bench.reporting.quantities import FLAGS

COLUMN_WIDTH, PAGE_WIDTH = 3.4, 6.8
"""The default widths of a plain figure, and of one with its heading and footnotes."""

_TITLE_SIZE, _LABEL_SIZE, _SMALL_SIZE, _FOOTNOTE_SIZE = 9.5, 8, 7, 6.5
_LINE_SPACING = 1.3
_MARGIN = 0.05
_MIN_TWO_COLUMN_WIDTH = 5.5  # for two panels side by side
_ASPECT, _STACKED_ASPECT, _MAX_PANEL_HEIGHT = 0.62, 0.46, 3.6  # the height of a panel
_X_AXIS_HEIGHT = 0.4  # for the ticks and the axis label
_MAX_LEGEND_COLUMNS = 4
_HANDLE_WIDTH = 0.38  # a legend handle with its padding
_SPREAD_NAMES = {"ci": "95% intervals", "sd": "ranges of ± one standard deviation"}
_DRAW_SETTINGS: Any = {
    "text.parse_math": False,
    "text.usetex": False,
    "font.family": FONT,
    "font.size": _LABEL_SIZE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,  # an automatic position costs a measurement of the axes in each draw
    "axes.labelsize": _LABEL_SIZE,
    "axes.linewidth": 0.6,
    "axes.edgecolor": GREY,
    "axes.labelcolor": BLACK,
    "text.color": BLACK,
}
_SAVE_SETTINGS: Any = {
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "svg.hashsalt": "lowdeg-bench",
}
_RENDER_SETTINGS: Any = {
    "savefig.bbox": "standard",
    "text.hinting": "no_hinting",  # hinting is slow, and meant for a screen's resolution
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
_FORMAT_OPTIONS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


class ChartFigure(Figure):
    """A figure that displays in a notebook without pyplot, and saves with TrueType fonts."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with matplotlib.rc_context(_SAVE_SETTINGS):
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", dpi=130)
        return file.getvalue()


def render_chart(
    chart: Chart, format: str, *, plain: bool = False, width: float | None = None
) -> bytes:
    figure, file = draw_chart(chart, plain=plain, width=width), io.BytesIO()
    figure.set_dpi(300 if plain else 200)
    with matplotlib.rc_context(_RENDER_SETTINGS):
        # With a layout engine attached, `savefig` would draw the whole figure twice.
        FigureCanvasAgg(figure)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(file, format=format, dpi=figure.dpi, **_FORMAT_OPTIONS[format])
    return file.getvalue()


def draw_chart(chart: Chart, *, plain: bool = False, width: float | None = None) -> Figure:
    """Draw `chart` without changing rcParams. A `plain` figure has no heading or footnotes."""
    width = width or (COLUMN_WIDTH if plain else PAGE_WIDTH)
    with matplotlib.rc_context(_DRAW_SETTINGS):
        figure = ChartFigure(facecolor="white")
        styles = assign_styles(
            [line for panel in chart.panels for line in panel.lines], chart.families
        )
        annotations = Annotations(legend=_build_legend_handles(chart, styles))
        body_height = _draw_panels(figure, chart, styles, annotations, width)
        legend_height = _draw_legend(figure, annotations.legend, width)
        if plain:
            figure.set_size_inches(width, body_height + legend_height)
            figure.set_layout_engine("constrained")
        else:
            figure.set_size_inches(width, body_height)
            _draw_captions(figure, chart, _build_footnotes(chart, annotations), legend_height)
        for text in figure.findobj(Text):  # Allow mathtext in labels that the user edits.
            if "$" not in text.get_text():
                text.set_parse_math(True)
    return figure


def _draw_panels(
    figure: Figure, chart: Chart, styles: dict[str, Style], annotations: Annotations, width: float
) -> float:
    """Draw the panels of `chart`, in one column if `width` is small, and return their height."""
    count = len(chart.panels)
    columns = 2 if count > 1 and width >= _MIN_TWO_COLUMN_WIDTH else 1
    rows = math.ceil(count / columns)
    panel_height = min(
        width / columns * (_ASPECT if rows == 1 else _STACKED_ASPECT), _MAX_PANEL_HEIGHT
    )
    for index, panel in enumerate(chart.panels):
        axes = figure.add_subplot(rows, columns, index + 1)
        axes.tick_params(labelsize=_SMALL_SIZE, color=GREY, labelcolor=BLACK, width=0.6, length=2.5)
        draw_panel(axes, chart, panel, styles, annotations)
        axes.set_ylabel(
            wrap_label(
                escape_label(panel.y_label, 90), panel_height + _X_AXIS_HEIGHT / 4, _LABEL_SIZE
            )
        )
        if index + columns >= count:
            axes.set_xlabel(
                wrap_label(escape_label(chart.x_label, 90), 0.8 * width / columns, _LABEL_SIZE)
            )
    return rows * (panel_height + _X_AXIS_HEIGHT / 2) + _X_AXIS_HEIGHT / 2


def _build_legend_handles(chart: Chart, styles: dict[str, Style]) -> dict[str, Artist]:
    """Return a handle for each line, by default from the top of the first panel downwards."""
    labels = list(styles)
    if not chart.ordered_lines:
        heights = {line.label: _get_legend_sort_key(line) for line in chart.panels[0].lines}
        labels.sort(key=lambda label: heights.get(label, [-math.inf]), reverse=True)
    keys: dict[str, Artist] = {}
    for label in labels:
        style = styles[label].copy()
        if chart.x_names and "marker" in style:  # categories are unordered
            style["linestyle"] = "none"
        keys[label] = Line2D([], [], **style)
    return keys


def _get_legend_sort_key(line: Line) -> list[float]:
    """Return the median y of `line`, or for steps the final y and how early it is reached."""
    marks = line.list_marks()
    if line.steps:
        return [marks[-1].y, -min(mark.x for mark in marks if mark.y == marks[-1].y)]
    return [median(mark.y for mark in marks)]


def _draw_legend(figure: Figure, keys: dict[str, Artist], width: float) -> float:
    """Draw a legend of `keys`, and return its height."""
    labels, columns = _choose_legend_layout(
        [escape_label(label, 110) for label in keys], width - 2 * _MARGIN
    )
    legend = figure.legend(
        list(keys.values()),
        ["-"] * len(keys),
        loc="outside lower center",
        ncols=columns,
        fontsize=_SMALL_SIZE,
        frameon=False,
        handlelength=2.6,
        handletextpad=0.5,
        columnspacing=1,
        labelspacing=0.35,
        borderaxespad=0.1,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)  # afterwards, since a legend drops labels such as "_x"
    return float(legend.get_window_extent().height / figure.dpi) + 2 * _MARGIN


def _choose_legend_layout(labels: list[str], max_width: float) -> tuple[list[str], int]:
    """Return the wrapped `labels` and the column count that fit `max_width` in the fewest lines."""
    layouts = []
    for columns in range(min(len(labels), _MAX_LEGEND_COLUMNS), 0, -1):
        for share in (1, 1 / 2) if columns == 2 else (1,):
            texts = [
                wrap_label(label, share * max_width - _HANDLE_WIDTH, _SMALL_SIZE)
                for label in labels
            ]
            parts = np.array_split(texts, columns)  # as a legend fills its columns
            lines = ["\n".join(part).split("\n") for part in parts]
            widths = [max(measure_width(line, _SMALL_SIZE) for line in part) for part in lines]
            if columns == 1 or sum(widths) + columns * _HANDLE_WIDTH <= max_width:
                layouts.append((max(map(len, lines)), texts, columns))
    _, texts, columns = min(layouts, key=lambda layout: layout[0])
    return texts, columns


def _build_footnotes(chart: Chart, annotations: Annotations) -> list[str]:
    """Return the footnotes for the visible elements of `chart`."""
    drawn = annotations.drawn - (
        {Element.HIDDEN} if annotations.drawn & {Element.BAR, Element.SHADE} else set()
    )
    used_flags = {
        flag for panel in chart.panels for mark in panel.list_marks() for flag in mark.flags
    }
    spread = _SPREAD_NAMES.get(chart.spread)
    notes = [kind.value.format(spread=spread) for kind in Element if kind in drawn]
    notes += [
        f"{flag}: {description}." for flag, description in FLAGS.items() if flag in used_flags
    ]
    if annotations.off_axis:
        notes.append(f"Beyond the axis: {'; '.join(dict.fromkeys(annotations.off_axis))}.")
    off_axis = set(annotations.off_axis) - set(annotations.legend)
    for panel in chart.panels:
        parts: list[Guide | Band] = [*panel.guides, *panel.bands]
        notes += [part.note for part in parts if part.note and part.label not in off_axis]
    return [*dict.fromkeys(notes + chart.notes)]


def _draw_captions(figure: Figure, chart: Chart, notes: list[str], legend_height: float) -> None:
    """Put the heading above the panels and the footnotes below the legend."""
    width, body_height = figure.get_size_inches()
    max_width = width - 3 * _MARGIN
    title = wrap_label(escape_label(chart.title, 90), max_width, _TITLE_SIZE, "bold")
    setting = wrap_label(escape_label(chart.setting, 140), max_width, _SMALL_SIZE)
    footer = "\n".join(wrap_label(part, max_width, _FOOTNOTE_SIZE) for part in _merge_notes(notes))
    title_height = _compute_text_height(len(title.splitlines()), _TITLE_SIZE)
    header_height = (
        2 * _MARGIN + title_height + _compute_text_height(len(setting.splitlines()), _SMALL_SIZE)
    )
    footer_height = _compute_text_height(len(footer.splitlines()), _FOOTNOTE_SIZE) + 2 * _MARGIN
    height = header_height + body_height + legend_height + footer_height
    figure.set_size_inches(width, height)
    for text, top, style in (
        (title, height - _MARGIN, {"size": _TITLE_SIZE, "weight": "bold"}),
        (setting, height - _MARGIN - title_height, {"size": _SMALL_SIZE, "color": GREY}),
        (footer, footer_height - _MARGIN, {"size": _FOOTNOTE_SIZE, "color": GREY}),
    ):
        figure.text(_MARGIN / width, top / height, text, None, va="top", **style)
    figure.legends[0].set_bbox_to_anchor(
        (0, (footer_height + _MARGIN) / height, 1, legend_height / height)
    )
    panels = (0, (footer_height + legend_height) / height, 1, body_height / height)
    figure.set_layout_engine(ConstrainedLayoutEngine(rect=panels))


def _merge_notes(notes: list[str]) -> list[str]:
    """Join consecutive `notes` into paragraphs shorter than `MAX_TEXT_LENGTH`."""
    paragraphs: list[str] = []
    for note in notes:
        if paragraphs and len(paragraphs[-1]) + len(note) < MAX_TEXT_LENGTH:
            paragraphs[-1] += f" {note}"
        else:
            paragraphs.append(note)
    return paragraphs


def _compute_text_height(line_count: int, size: float) -> float:
    return line_count * size * _LINE_SPACING / POINTS_PER_INCH
