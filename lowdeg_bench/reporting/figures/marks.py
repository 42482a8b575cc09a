"""Drawing of one algorithm's line in one panel, with its intervals."""

from enum import Enum
from typing import Any

import numpy as np

from lowdeg_bench.reporting.figures.charts import Line, Mark
from lowdeg_bench.reporting.figures.scales import MAX_MAGNITUDE
from lowdeg_bench.reporting.figures.styles import Style

_MAX_ERROR_BARS = 12  # a longer segment has a band for its intervals, and fewer markers
_LONG_SEGMENT_MARKERS = 8
_MARKER_SHARE = 0.035  # of the height of the axes
_ARROW_POINTS = 11
_BINS = 25
_MIN_TEXT_DISTANCE = (0.06, 0.08)  # in x and y, as shares of the axes
_BAR_STYLE = {"linewidth": 0.8, "alpha": 0.7, "zorder": 1.8}
_GAP = (np.nan, np.nan)
_BAND_STYLE = {"alpha": 0.15, "linewidth": 0}


class Element(Enum):
    """A kind of graphical element in a panel. The value is the footnote that explains it."""

    BAR = "Bars are {spread}."
    SHADE = "Tinted bands are {spread}."
    HIDDEN = "The {spread} are no larger than the marks."
    OPEN = "A dotted arrow: the interval is open on that side."
    CUT = "A solid arrow: the interval goes on past the axis."
    BOUND = "An arrow under a bar: none was seen, so the bar is only an upper bound."
    SPREAD = "Each shape is a histogram over the trials, marked at its median."


class LinePainter:
    """A painter of lines on axes with fixed limits. `drawn` records the kinds of element drawn."""

    def __init__(self, axes: Any) -> None:
        self.axes = axes
        self.bottom, self.top = axes.get_ylim()
        self.drawn: set[Element] = set()
        self._text_positions: list[Any] = []

    def draw_line(self, line: Line, style: Style, *, joined: bool = True) -> None:
        for segment in line.segments:
            segment = [mark._replace(y=min(mark.y, MAX_MAGNITUDE)) for mark in segment]
            if line.horizontal:
                self._draw_horizontal(segment[0], style)
            elif line.steps:
                self._draw_steps(segment, style)
            else:
                self._draw_segment(segment, style if joined else style | {"linestyle": "none"})

    def draw_histogram(self, mark: Mark, width: float, color: str) -> None:
        """Draw the samples of `mark`, mirrored about its x and unsmoothed so that gaps show."""
        counts, edges = np.histogram(mark.samples, _BINS, (self.bottom, self.top))
        half = np.repeat(counts / counts.max() * width / 2, 2)
        heights = np.repeat(edges, 2)[1:-1]
        style = {"color": color, "alpha": 0.55, "linewidth": 0}
        self.axes.fill_betweenx(heights, mark.x - half, mark.x + half, **style)
        self.drawn.add(Element.SPREAD)

    def _draw_segment(self, segment: list[Mark], style: Style) -> None:
        color = style["color"]
        heights = [np.nan if mark.bound or mark.fitted else mark.y for mark in segment]
        marker_step = len(segment) // _LONG_SEGMENT_MARKERS if len(segment) > _MAX_ERROR_BARS else 1
        self.axes.plot(
            [mark.x for mark in segment], heights, markevery=marker_step, zorder=3, **style
        )
        if len(segment) > _MAX_ERROR_BARS:
            self._draw_interval_band(segment, color)
        else:
            self._draw_error_bars(segment, color)
        for mark in segment:
            self._annotate(mark, color)

    def _draw_steps(self, segment: list[Mark], style: Style) -> None:
        xs, ys = [mark.x for mark in segment], [mark.y for mark in segment]
        self.axes.plot(xs, ys, drawstyle="steps-post", zorder=3, **style)
        self._draw_interval_band(segment, style["color"], step="post")
        self._annotate(segment[-1], style["color"])

    def _draw_horizontal(self, mark: Mark, style: Style) -> None:
        self.axes.axhline(mark.y, zorder=2, **style)
        if mark.interval:
            self.axes.axhspan(*self._clip_interval(mark), color=style["color"], **_BAND_STYLE)
            self._record_interval(mark, Element.SHADE)
        left, _ = self.axes.get_xlim()
        self._annotate(mark._replace(x=left), style["color"])

    def _draw_interval_band(self, segment: list[Mark], color: str, step: str | None = None) -> None:
        lows, highs = zip(*map(self._clip_interval, segment), strict=True)
        self.axes.fill_between(
            [m.x for m in segment], lows, highs, step=step, color=color, **_BAND_STYLE
        )
        for mark in segment:
            self._record_interval(mark, Element.SHADE)
        for mark in segment[:: max(len(segment) // _LONG_SEGMENT_MARKERS, 1)]:
            self._draw_interval_arrows(mark, color, only_open=True)

    def _draw_error_bars(self, segment: list[Mark], color: str) -> None:
        """Draw the bars of `segment` as one line with gaps, which is faster than a line each."""
        left, right = self.axes.get_xlim()
        points: list[tuple[float | None, float | None]] = []
        for mark in segment:
            if mark.interval:
                low, high = (
                    end if self._is_visible(end) else mark.y for end in self._get_endpoints(mark)
                )
                points += [(mark.x, low), (mark.x, high), _GAP]
                self._record_interval(mark._replace(interval=(low, high)), Element.BAR)
                self._draw_interval_arrows(mark, color)
            start, stop = mark.x_interval or (None, None)
            if start is not None and stop is not None and left <= start < stop <= right:
                points += [(start, mark.y), (stop, mark.y), _GAP]
                self.drawn.add(Element.BAR)
        if points:
            self.axes.plot(*zip(*points, strict=True), color=color, **_BAR_STYLE)

    def _draw_interval_arrows(self, mark: Mark, color: str, *, only_open: bool = False) -> None:
        """Draw a short arrow for each interval end of `mark` that is open or outside the axis."""
        for end, direction in zip(self._get_endpoints(mark), (-1, 1), strict=True):
            if end is None:
                self._draw_arrow(mark, direction, color, arrowstyle="<-", linestyle=(0, (1, 1)))
                self.drawn.add(Element.OPEN)
            elif not (only_open or self._is_visible(end)):
                self._draw_arrow(mark, direction, color, arrowstyle="<|-")
                self.drawn.add(Element.CUT)

    def _draw_arrow(self, mark: Mark, direction: int, color: str, **style: Any) -> None:
        style |= {"color": color, "shrinkA": 0, "shrinkB": 0, "mutation_scale": 6, "linewidth": 0.7}
        tip = (0, direction * _ARROW_POINTS)
        self.axes.annotate("", (mark.x, mark.y), tip, textcoords="offset points", arrowprops=style)

    def _get_endpoints(self, mark: Mark) -> tuple[float | None, float | None]:
        low, high = mark.interval or (mark.y, mark.y)
        if low is not None and low <= 0 < mark.y and self.axes.get_yscale() == "symlog":
            low = -np.inf  # the position reserved for 0 is not on the logarithmic scale
        return low, high

    def _is_visible(self, end: float | None) -> bool:
        return end is not None and self.bottom <= end <= self.top

    def _clip_interval(self, mark: Mark) -> tuple[float, float]:
        """Return the interval of `mark` clipped to the axis, with an open end replaced by y."""
        low, high = (mark.y if end is None else end for end in self._get_endpoints(mark))
        return max(low, self.bottom), min(high, self.top)

    def _record_interval(self, mark: Mark, kind: Element) -> None:
        low, high = self._clip_interval(mark)
        if low < high:
            positions = self.axes.yaxis.get_transform().transform(
                [low, high, self.bottom, self.top]
            )
            low, high, bottom, top = positions.ravel()
            self.drawn.add(kind if high - low > _MARKER_SHARE * (top - bottom) else Element.HIDDEN)

    def _annotate(self, mark: Mark, color: str) -> None:
        xy, text_style = (mark.x, mark.y), {"textcoords": "offset points", "color": color}
        if mark.bound or mark.fitted:
            self.axes.plot(*xy, marker="_", markersize=7, color=color)
        if mark.bound:
            self._draw_arrow(mark, -1, color, arrowstyle="<|-")
            self.drawn.add(Element.BOUND)
        if mark.flags:
            self.axes.annotate(mark.flags, xy, (3, 3), fontsize=6, **text_style)
        if mark.text and (mark.fitted or self._reserve_text_position(xy)):
            self.axes.annotate(mark.text, xy, (4, -6), fontsize=6.5, **text_style)

    def _reserve_text_position(self, xy: tuple[float, float]) -> bool:
        """Record a text at `xy` and return True, unless it would overlap an earlier one."""
        position = (self.axes.transScale + self.axes.transLimits).transform(xy)
        if any((abs(position - used) < _MIN_TEXT_DISTANCE).all() for used in self._text_positions):
            return False
        self._text_positions.append(position)
        return True
