"""The rows and cells of a text table, its titles and header, and its selected columns."""

import csv
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from lowdeg_bench import InputError
from lowdeg_plugins.formats.text.lines import Text, quote

NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
TOTAL_ROW = re.compile(rb'"?((grand )?total|sum)\b', re.IGNORECASE)  # a spreadsheet's footer
# Excel's declaration "sep=;" counts as a comment, and its errors such as #REF! do not.
_COMMENT = re.compile(r'\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)|"?sep=."?$')
# A comment, or networkx's attribute dictionary, which the two groups reduce to "{" or "{}".
_LINE_SUFFIX = re.compile(r"(\s\{)(\}\s*$)?.*|\s#\s.*")
_SPACED_INTEGERS = re.compile(r"\s*\d+( +\d+)+\s*")
_MAX_TITLE_ROWS = 20

Columns = tuple[int, ...]
NameMatcher = Callable[[list[str]], Columns | None]


class Row(NamedTuple):
    offset: int
    cells: list[str]


class Table:
    """A text as rows of cells. The delimiter " " stands for any run of whitespace."""

    def __init__(self, text: Text) -> None:
        self.text, self.delimiter = text, _find_delimiter(text)

    def iter_rows(self, offset: int = 0) -> Iterator[Row]:
        """Yield the rows from `offset` on, except comments and empty rows."""
        lines, delimiter = self.text.iter_lines(offset), self.delimiter
        for start, line in lines:
            if _COMMENT.match(line):
                continue
            if delimiter == " ":
                line = _LINE_SUFFIX.sub(r"\1\2", line) if "{" in line or "#" in line else line
                line = line.strip().replace("\t", " ")
            if '"' in line:
                cells = [cell.strip() for cell in self._split_quoted(start, line, lines)]
            elif delimiter == " " or (delimiter not in line and _SPACED_INTEGERS.fullmatch(line)):
                cells = line.split()
            else:
                cells = [cell.strip() for cell in line.split(delimiter)]
            if any(cells):
                yield Row(start, cells)

    def read_rows(self) -> list[Row]:
        """Return all rows, without the empty last cell that a trailing delimiter gives each."""
        rows = list(self.iter_rows())
        end = None if any(row.cells[-1] for row in rows) else -1
        return [Row(offset, cells[:end]) for offset, cells in rows]

    def _split_quoted(self, offset: int, line: str, lines: Iterator[tuple[int, str]]) -> list[str]:
        def iter_source() -> Iterator[str]:
            yield line + "\n"
            yield from (continuation + "\n" for _, continuation in lines)
            raise csv.Error("a quotation mark is never closed")

        try:
            return next(csv.reader(iter_source(), delimiter=self.delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise self.text.make_error(offset, f"this row is not valid CSV: {error}") from None


def _find_delimiter(text: Text) -> str:
    """Return the delimiter of the last row that has one, since the first may be a title."""
    end = text.last
    while end > 0:
        start = text.data.rfind(b"\n", 0, end) + 1
        line, end = text.data[start:end].decode(), start - 1
        if _COMMENT.match(line):
            continue
        line = re.sub(r'"[^"]*"', "x", _LINE_SUFFIX.sub("", line)).strip()
        if re.match(r"\d+( |\t\s)\s*\d", line):  # a later comma is then a decimal comma
            return " "
        if delimiter := next((mark for mark in "\t;,|" if mark in line), None):
            return delimiter
        if " " in line:
            return " "
    return " "


@dataclass(frozen=True)
class Layout:
    """The top of a table: `titles`, then `header`, then the first data `rows`.

    `columns` is None unless the header's names or the parameter `columns` select some.
    """

    table: Table
    titles: list[Row]
    header: Row | None
    labels: list[str]  # of the header, or of a comment in its position, as `savetxt` writes it
    rows: list[Row]
    columns: Columns | None

    @classmethod
    def from_text(cls, text: Text, match_names: NameMatcher, row_noun: str) -> "Layout":
        """Split the top of `text`. `match_names` returns the columns that a header names."""
        table, requested = Table(text), text.columns or ()
        head = list(islice(table.iter_rows(), _MAX_TITLE_ROWS + 3))
        indexes = tuple(column for column in requested if isinstance(column, int))
        if has_names := len(indexes) < len(requested):
            match_names = partial(_match_requested_names, requested)
        title_count, has_header = _find_header(table, head, match_names)
        if not (rows := head[title_count + has_header :]):
            raise text.make_error(text.last, f"the file holds no {row_noun}")
        header, (offset, cells) = head[title_count] if has_header else None, rows[0]
        above = text.data[:offset].rstrip().rpartition(b"\n")[2].decode().strip("#%/ \t")
        comment = re.split(r"\s*[,;|\t]\s*|\s+", above)
        labels = header.cells if header else comment if len(comment) == len(rows[-1].cells) else []
        columns = indexes if indexes and not has_names else match_names(labels)
        if has_names and not columns:
            raise text.make_error(offset, f"no header row has these names: {requested}")
        if header and columns and columns != indexes and len(labels) < len(cells):
            cause = f"the header {quote(*labels)} has fewer columns than the rows"
            raise text.make_error(header.offset, f"{cause}; give columns (--columns) as indexes")
        if columns and max(columns) >= (width := max(len(row.cells) for row in rows)):
            raise text.make_error(offset, f"column {max(columns)} is not among 0 to {width - 1}")
        return cls(table, head[:title_count], header, labels, rows, columns)

    def create_header_error(self, alternative: str) -> InputError:
        offset, cells = self.header or self.rows[0]
        cause = f"{quote(*cells)} may be a header or {alternative}; set header to true or false"
        return self.table.text.make_error(offset, f"{cause} (--header or --no-header)")

    @property
    def has_pandas_header(self) -> bool:
        return bool(self.header) and self.labels[0] in ("", "0") and _is_pandas_header(self.labels)

    @property
    def may_start_with_pandas_header(self) -> bool:
        """Whether the first data row is `0,1`, and nothing says that it is not a header."""
        table, (offset, cells) = self.table, self.rows[0]
        # networkx separates with spaces, and SNAP and KONECT with tabs below their comments.
        is_edge = cells[0] == "0" and table.delimiter in (" \t" if offset else " ")
        is_settled = self.header or table.text.header is not None
        return not (is_edge or is_settled) and _is_pandas_header(cells)

    def iter_rows(self) -> Iterator[Row]:
        """Yield all data rows, of which `rows` are the first."""
        return self.table.iter_rows(self.rows[0].offset)

    def describe_skipped_rows(self) -> list[str]:
        notes = [f"skipped the title {quote(*row.cells)}" for row in self.titles[:1]]
        return notes + ([f"skipped the header {quote(*self.header.cells)}"] if self.header else [])


def _is_pandas_header(cells: list[str]) -> bool:
    """Return whether `cells` are pandas's default labels 0, 1, ..., after any index column."""
    labels = cells if NUMBER.fullmatch(cells[0]) else cells[1:]
    return len(labels) > 1 and labels == [str(index) for index in range(len(labels))]


def _match_requested_names(requested: Sequence[str | int], cells: list[str]) -> Columns | None:
    if any(isinstance(column, str) and cells.count(column) != 1 for column in requested):
        return None
    return tuple(cells.index(column) if isinstance(column, str) else column for column in requested)


def _find_header(table: Table, head: list[Row], match_names: NameMatcher) -> tuple[int, bool]:
    """Return the number of title rows in `head`, and whether a header follows them."""
    declared, rows, is_spaced = table.text.header, [r.cells for r in head], table.delimiter == " "
    columns = [column for column in table.text.columns or () if isinstance(column, int)] or [0, 1]
    selected = ([row[i] for i in columns if i < len(row) and row[i]] or row for row in rows)
    is_numeric = [all(map(NUMBER.fullmatch, filter(None, cells))) for cells in selected]
    has_other_width = operator.ne if is_spaced else operator.gt
    is_title = [sum(map(bool, row)) < 2 or has_other_width(len(row), len(rows[-1])) for row in rows]
    first_numeric = is_numeric.index(True) if any(is_numeric) else 0
    top = next((i for i in range(first_numeric) if not is_title[i]), first_numeric)
    if declared is False or not rows:
        return top, False
    for index, row in enumerate(rows):
        # Any rows may precede a header above numbers. Above words they might be edges.
        is_candidate = index < first_numeric or all(is_title[:index])
        # More words than columns are a sentence, such as "Edges from A to B".
        if is_candidate and match_names(row) and not (is_spaced and len(row) > len(rows[-1])):
            return index, True
    if _is_pandas_header(rows[top]):
        return top, bool(declared or not rows[top][0] or not all(is_numeric[top : top + 2]))
    if is_numeric[top]:
        return top, bool(declared and not top)
    pairs = zip(rows[top], chain(*rows[top + 1 : top + 2]), strict=False)
    is_label = (cell and not NUMBER.fullmatch(cell) and NUMBER.fullmatch(x) for cell, x in pairs)
    return top, declared or any(is_label)
