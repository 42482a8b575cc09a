"""The endpoints in a table's rows, read by a kernel if it accepts every row, else in Python."""

import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice
from unicodedata import normalize

import numpy as np

from lowdeg_bench import InputError
from lowdeg_bench.kernels import Array
from lowdeg_plugins.formats.text.lines import is_unsigned, quote
from lowdeg_plugins.formats.text.scanning import Shape, index_spans, scan_pairs
from lowdeg_plugins.formats.text.tables import NUMBER, Row, Table

IF_EDGES = "if each row is one edge, give the format as edgelist"
# Empty, or the start of a number or of networkx's attributes. `scan_pairs` makes the same test.
_NUMERIC_EXTRA = re.compile(r"$|[-+./0-9,{]|(nan|inf)$", re.IGNORECASE)
_ZERO = re.compile(r"[-+]?(0+[.,]?0*|[.,]0+)(e[-+]?\d+)?", re.IGNORECASE)
IF_POINTS = "if the rows are points, give the format as coordinates, with a radius"
_INTEGRAL = re.compile(r"(0|[1-9][0-9]{0,17})(\.0+)?|[0-9](\.[0-9]{1,30})?[eE]\+?[01]?[0-9]")
_LIST = r"\[[\d\s,]*\]\W*|\[.*,.*\]|\{.*|\d+([,;|] ?\d+){2,}"
_OPERATOR = r".*[:;,]|.*(->|<-).*|\d+--\d+|[-=]|[\u2500-\u257f|+=-]{2,}"
_UNBALANCED = r".*[(\[{][^()\[\]{}]*+|[^()\[\]{}]*+[)\]}].*"
_NOTATION = re.compile(f"{_LIST}|{_OPERATOR}|{_UNBALANCED}")


@dataclass
class EdgeRows:
    """The rows of `table` from the offset `start` on, whose `columns` hold the endpoints."""

    table: Table
    start: int = 0
    columns: tuple[int, ...] = (0, 1)
    is_declared: bool = False  # by the format edgelist, which allows rows of any width
    allows_text_extras: bool = False
    weight_column: int = -1  # the index of the column in which a 0 is refused, or -1

    def read(self) -> tuple[Array, tuple[str, ...]]:
        """Return pairs of the file's own numbers and (), if all endpoints are plain integers.

        Otherwise return pairs of indexes, and the names in the order of their first occurrence.
        """
        width = len(next(self.table.iter_rows(self.start), Row(0, [])).cells)
        if (pairs := self._scan(width, spans=False)) is not None:
            return pairs, ()
        spans = self._scan(width, spans=True)
        if spans is not None and (indexed := index_spans(self.table.text.data, spans)):
            return indexed
        indexes: dict[str, int] = {}
        rows = (self._get_endpoints(row, width) for row in self.table.iter_rows(self.start))
        endpoints = (indexes.setdefault(name, len(indexes)) for row in rows for name in row)
        return np.fromiter(endpoints, np.int64).reshape(-1, 2), tuple(indexes)

    def read_numbers(self) -> Array:
        """Return pairs of the file's own numbers, and refuse any other endpoint."""
        pairs, names = self.read()
        for v, name in enumerate(names):
            if not is_unsigned(name):
                raise self.make_error(pairs == v, f"expected a vertex number, not {quote(name)}")
        return np.array(list(map(int, names)))[pairs] if names else pairs

    def require_range(self, pairs: Array, minimum: int, maximum: int | Array) -> None:
        """Refuse the first row with a vertex outside the bounds. `maximum` may differ by row."""
        if (mask := (pairs < minimum) | (pairs > maximum)).any():
            cause = f"vertex {pairs[mask][0]} is out of range: the vertices are {minimum} to"
            raise self.make_error(mask, f"{cause} {np.broadcast_to(maximum, mask.shape)[mask][0]}")

    def make_error(self, mask: Array, cause: str) -> InputError:
        """Return an error at the first row in which `mask` is true."""
        row = next(islice(self.table.iter_rows(self.start), mask.nonzero()[0][0], None))
        return self.table.text.make_error(row.offset, cause)

    def _scan(self, width: int, spans: bool) -> Array | None:
        """Return None if the kernel rejects a valid row."""
        table, offset, count = self.table, self.start, 0
        data, pairs = table.text.array, np.empty((table.text.line_count, 2), np.int64)
        shape = Shape(width, 0, ord(table.delimiter), *self.columns)
        shape = shape._replace(spans=int(spans), numeric_extras=int(not self.allows_text_extras))
        shape = shape._replace(nonzero_cell=self.weight_column)
        while row := next(table.iter_rows(offset), None):
            self._get_endpoints(row, width)
            offset, count = scan_pairs(data, row.offset, shape, pairs, count)
            if offset == row.offset:
                return None
        return pairs[:count]

    def _get_endpoints(self, row: Row, width: int) -> list[str]:
        (offset, cells), table = row, self.table
        endpoints = [cells[index] for index in self.columns if index < len(cells)]
        if len(endpoints) < 2 or not all(endpoints):
            separator = "whitespace" if table.delimiter == " " else repr(table.delimiter)
            cause = f"expected two endpoints separated by {separator}, as in the last row"
            advice = "write an isolated vertex v as a loop from v to v"
            raise table.text.make_error(offset, f"{cause}, not {quote(*cells)}; {advice}")
        if len(cells) != width and not self.is_declared:
            cause = f"this row has {len(cells)} columns and the first has {width}"
            raise table.text.make_error(offset, f"{cause}; {IF_EDGES}")
        for index, cell in enumerate(cells if len(cells) > 2 else ()):
            if not (self.allows_text_extras or index in self.columns or _NUMERIC_EXTRA.match(cell)):
                cause = f"{quote(cell)} is not a number, so it may be an endpoint"
                advice = "give the endpoints' indexes from 0 as columns (--columns)"
                raise table.text.make_error(offset, f"{cause}; {advice}")
            if index == self.weight_column and _ZERO.fullmatch(cell):
                cause = f"ambiguous: {quote(cell)} in column {index} may be a weight of 0"
                advice = "if that means no edge, as in a stacked matrix, remove the non-edges"
                raise table.text.make_error(offset, f"{cause}; {advice}; {IF_EDGES}")
        return endpoints


def resolve_names(
    rows: EdgeRows, pairs: Array, names: tuple[str, ...], has_columns: bool
) -> tuple[Array, tuple[str, ...]]:
    """Validate the result of `rows.read()`, and return numbers instead of names if possible.

    If the endpoint columns are declared (`has_columns`), 3.0 is vertex 3 and a name may hold
    any punctuation.
    """
    are_integers = all(_INTEGRAL.fullmatch(x) and (v := Decimal(x)) == int(v) < 1e18 for x in names)
    if are_integers and (has_columns or all(map(str.isdigit, names))):
        return np.array([int(Decimal(name)) for name in names])[pairs], ()
    irregular = [name for name in names if not (name.isidentifier() and name.isascii())]
    has_numbers = any(map(NUMBER.fullmatch, irregular))
    word = next((name for name in names if not NUMBER.fullmatch(name)), None)
    spellings: dict[str, str] = {}
    for name in irregular:
        if cause := describe_invalid_name(name, allows_notation=has_columns):
            raise rows.make_error(pairs == names.index(name), cause)
        if word is None and not name.isdigit():
            cause = f"{quote(name)} is a decimal or negative number, not a vertex; {IF_POINTS}"
            advice = "; if they are vertices, give the format as edgelist" if are_integers else ""
            raise rows.make_error(pairs == names.index(name), cause + advice)
        key = normalize("NFC", name) if word else name.lstrip("0")
        if (other := spellings.setdefault(key, name)) != name:
            cause = f"{name!a:.60} and {other!a:.60} may be one vertex or two; spell each vertex"
            raise rows.make_error(pairs == names.index(name), f"{cause} in one way")
    if word and has_numbers and not rows.is_declared:
        cause = f"expected a vertex number like the others, not {quote(word)}"
        advice = "correct or remove this row, or if it is a name, give the format as edgelist"
        raise rows.make_error(pairs == names.index(word), f"{cause}; {advice}")
    return pairs, names


def describe_invalid_name(name: str, allows_notation: bool = False) -> str | None:
    """Return the cause if `name` is damaged, or is part of a notation such as `(0,` or `->`."""
    if "\ufffd" in name:
        return f"{quote(name)} is not UTF-8; save the file as UTF-8"
    if not name or (not name.isprintable() and re.search("[\x00-\x1f\ufeff]", name)):
        return f"the name {quote(name)} is blank or holds a control character; correct it"
    if not (allows_notation or name.isalnum()) and _NOTATION.fullmatch(name):
        advice = "write names with no brackets, arrows or colons, and number any tuples"
        return f"{quote(name)} is not a name; {advice}"
    return None
