"""Figures as plain data, so that building them needs no matplotlib and drawing them no store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lowdeg_bench.reporting.numbers import Endpoints


class Mark(NamedTuple):
    """One data point.

    If `bound` is set, y is only an upper bound. If `fitted` is set, y was not measured. With
    `samples`, it is a distribution whose median is y. `text` and `flags` are drawn next to it.
    `sd` is the standard deviation of the trials, if y is their mean size or objective.
    """

    x: float
    y: float
    interval: Endpoints = None
    flags: str = ""
    bound: bool = False
    x_interval: Endpoints = None
    text: str = ""
    samples: Sequence[float] = ()
    fitted: bool = False
    sd: float | None = None


@dataclass
class Line:
    """One algorithm's marks. Marks are joined within a segment, and a family shares a colour.

    A `horizontal` line has one mark, which applies at every x. In a line of `steps`, each mark
    applies until the next.
    """

    label: str
    family: str
    segments: list[list[Mark]]
    horizontal: bool = False
    steps: bool = False

    def list_marks(self) -> list[Mark]:
        return [mark for segment in self.segments for mark in segment]


@dataclass
class Guide:
    """A reference curve through the points of each segment.

    Its label is in the legend, or next to the curve if `inline_label` is set. Its `note` becomes a
    footnote if the curve is within the axis limits.
    """

    label: str
    segments: list[list[tuple[float, float]]]
    inline_label: bool = False
    note: str = ""


class Span(NamedTuple):
    x: float
    low: float
    high: float


@dataclass
class Band:
    """A range of y to shade."""

    label: str
    segments: list[list[Span]]
    note: str = ""


@dataclass
class Panel:
    """One pair of axes. With `percent`, y is a fraction and its ticks are percentages.

    `y_range` has values that the y axis must include.
    """

    y_label: str
    lines: list[Line]
    log: bool = False
    guides: list[Guide] = field(default_factory=list)
    bands: list[Band] = field(default_factory=list)
    percent: bool = False
    y_range: Sequence[float] = ()

    def list_marks(self) -> list[Mark]:
        return [mark for line in self.lines for mark in line.list_marks()]

    def has_line(self) -> bool:
        return any(len(segment) > 1 for line in self.lines for segment in line.segments)


@dataclass
class Chart:
    """Panels that share an x axis and a legend.

    `name` is the chart's kind and the prefix of its file name. `measured_x` means that x is not a
    swept parameter, so ticks are not put at the marks. With `x_names`, x is an index into that
    list. `variant` distinguishes the file names of charts that differ only in their plot options.
    `spread` is what the intervals of the marks are. `families` lists those of the whole store, and
    a family's index there determines its colour. With `ordered_lines`, the legend keeps the order
    of the lines.
    """

    name: str
    title: str
    setting: str
    x_label: str
    panels: list[Panel]
    notes: list[str] = field(default_factory=list)
    measured_x: bool = False
    log_x: bool = False
    percent_x: bool = False
    x_names: list[str] = field(default_factory=list)
    variant: str = ""
    spread: str = "ci"
    families: Sequence[str] = ()
    ordered_lines: bool = False
