"""Edge lists and CSV: an edge on each row, with the conventions of SNAP, KONECT and Gset."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from string import digits
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lowdeg_bench import Graph, InputError
from lowdeg_bench.kernels import Array
from lowdeg_plugins.formats.building import add_notes, build_graph, check_edge_count
from lowdeg_plugins.formats.text.edge_rows import IF_EDGES, IF_POINTS, EdgeRows, resolve_names
from lowdeg_plugins.formats.text.lines import Text, TextFormat, is_unsigned, quote
from lowdeg_plugins.formats.text.neighbor_lists import AdjacencyList, Lad
from lowdeg_plugins.formats.text.scanning import rank_ids
from lowdeg_plugins.formats.text.tables import NUMBER, TOTAL_ROW, Columns, Layout, Row
from lowdeg_plugins.formats.text.text_arrays import (
    EdgeIndex,
    Matrix,
    WeightedEdgeList,
    match_axis_names,
)

_EXTRAS = "edge weights and other columns ignored: the graph is solved unweighted"
_NOUN = "(?:node|vertex)?(?:id|name|label|index)?"
_STEM = "((?:node|vertex|v|id|user|person|protein|gene|endpoint|end)(?:id)?)"
_ENDPOINT_LABELS = (  # pairs of patterns; the second may repeat the first's group
    ("(?:source|src|from|origin)", "(?:target|tgt|dst|dest|destination|to)"),
    ("start", "end"),
    ("tail", "head"),
    ("u", "v"),
    ("i", "j"),
    ("row", "col(?:umn)?"),
    ("(?:source|from)(.+)", r"(?:target|to)\1"),
    (f"{_STEM}[1a]", r"\1[2b]"),
)
_WEIGHT_LABEL = re.compile(r".*weight.*|w|value", re.IGNORECASE)
_DESCRIPTIONS = {
    "matrix": "an adjacency matrix",
    "edge_index": "an edge in each column",
    "adjlist": "each vertex with its neighbors",
    "lad": "each vertex's degree and neighbors",
    "weighted_edgelist": "counts, a row of vertex weights and edges",
}
_IF_EDGE = "if it is an edge, set header to false (--no-header)"
_COUNT = rb"[ \t]*[:=][ \t]*(\d{1,3}(?:,\d{3})+(?![\d,])|\d{1,18})"
_NODES = re.compile(rb"(?im)^\W*(?:num\w*[ _](?:of )?)?(?:nodes|vertices|n)" + _COUNT)
_EDGES = re.compile(rb"(?i)\bedges" + _COUNT)
_KONECT_HEADER = re.compile(rb"%\s*(sym|asym|bip)\b.*\n(?:%\s*(\d{1,18}) +(\d{1,18}) +(\d{1,18}))?")
_BIPARTITE = "bipartite: the two columns are numbered separately, so the names start with L and R"


class _Counts(NamedTuple):
    row: Row
    n: int
    edge_count: int | None


class Csv(TextFormat):
    r"""A table of edges, with or without a header. A file of no other format must be one.

    Examples
    --------
    >>> Csv().read(GraphFile(Path("path.csv"), b"source,target\na,b\nb,c\n")).edges().tolist()
    [[0, 1], [1, 2]]
    """

    name = "csv"
    is_declared: ClassVar[bool] = False  # whether naming the format says that rows are edges

    def parse(self, text: Text) -> Graph:
        if text.columns and len(text.columns) != 2:
            raise text.make_error(0, f"columns must be the two endpoints, not {text.columns}")
        layout = Layout.from_text(text, _match_endpoint_names, "edges")
        if not (self.is_declared or text.columns):
            _reject_ambiguous_table(layout)
        counts, layout = _split_counts(layout)
        start, is_selected = layout.rows[0].offset, self.is_declared or bool(layout.columns)
        columns = layout.columns or _get_default_columns(layout)
        weight_column = -1 if self.is_declared else _find_weight_column(layout, columns)
        rows = EdgeRows(layout.table, start, columns, self.is_declared, is_selected, weight_column)
        pairs, names = rows.read()
        if names:
            pairs, names = resolve_names(rows, pairs, names, is_selected or bool(layout.header))
        if not (self.is_declared or names):
            _reject_terminator(rows, pairs)
        if not counts:
            _check_first_row(layout, pairs, names)
        if not (counts or names or layout.header) and columns == (0, 1):
            counts = _match_first_edge(layout, pairs[1:])
            pairs = pairs[1:] if counts else pairs
        has_extras = any(sum(c not in ("", "{}") for c in cells) > 2 for _, cells in layout.rows)
        if not (self.is_declared or names) and TOTAL_ROW.match(text.data, text.last_line):
            raise text.make_error(text.last, f"if this row is a total, remove it; {IF_EDGES}")
        if has_extras and not self.is_declared and len(pairs) == (np.ptp(pairs) + 1.0) ** 2 > 1:
            cause = "the rows list every pair, as in a stacked matrix; if so, remove the non-edges"
            raise text.make_error(0, f"{cause}; {IF_EDGES}")
        notes = layout.describe_skipped_rows()
        if names and (comment := re.compile(rb"\n([#%]\S.*)").search(text.data, start)):
            notes.append(f"skipped comments among the edges, such as {quote(comment[1].decode())}")
        graph = _build_declared_graph(text, start, pairs, names, counts)
        return add_notes(graph, [*notes, _EXTRAS] if has_extras else notes)


class EdgeList(Csv):
    r"""An edge on each row. Naming this format settles that the table is nothing else.

    Examples
    --------
    >>> EdgeList().read(GraphFile(Path("path.txt"), b"0 1\n1 2\n")).edges().tolist()
    [[0, 1], [1, 2]]
    """

    name = "edgelist"
    is_declared = True


def _get_default_columns(layout: Layout) -> tuple[int, int]:
    """Return the first two columns, unless a header gives them names that are not endpoints."""
    text, labels, below = layout.table.text, layout.labels, layout.rows[0].cells
    if not (layout.header or match_axis_names(labels)):
        return 0, 1
    if layout.has_pandas_header:
        return (0, 1) if labels[0] else (1, 2)
    # Above two columns of words, `header: true` answers the only question about the row.
    if text.header and len(labels) == len(below) == 2 and not any(map(NUMBER.fullmatch, below)):
        return 0, 1
    cause = f"the header {quote(*labels)} does not name the endpoints, as source and target do"
    advice = f"if the rows are edges, give columns (--columns) by name or index from 0; {IF_POINTS}"
    raise text.make_error((layout.header or layout.rows[0]).offset, f"{cause}; {advice}")


def _find_weight_column(layout: Layout, columns: Columns) -> int:
    """Return the index of the column in which a 0 may mean that there is no edge, or -1."""
    labels = layout.labels
    if _KONECT_HEADER.match(layout.table.text.data):  # KONECT defines each row as an edge
        return -1
    if (layout.header and not layout.has_pandas_header) or _match_endpoint_names(labels):
        extras = (index for index in range(len(labels)) if index not in columns)
        return next((index for index in extras if _WEIGHT_LABEL.fullmatch(labels[index])), -1)
    return max(columns) + 1


def _reject_terminator(rows: EdgeRows, pairs: Array) -> None:
    """Refuse a last row `0 0` if the other rows number their vertices from 1."""
    if pairs[-1].any() or not pairs.any():
        return
    is_zero = pairs == 0
    if np.array_equal(*is_zero.T):
        cause = 'ambiguous: no edge names vertex 0, so the last row "0 0" may be a terminator'
        advice = "if so, remove it; if it is an isolated vertex, give the format as edgelist"
        raise rows.make_error(is_zero, f"{cause}; {advice}")


def _check_first_row(layout: Layout, pairs: Array, names: tuple[str, ...]) -> None:
    """Refuse a header that may be an edge, and a first edge that may be a header."""
    text, row = layout.table.text, layout.header or layout.rows[0]
    if layout.header and names:
        labels = [cell for i, cell in enumerate(row.cells) if i in (layout.columns or (0, 1))]
        vertices = [names.index(label) for label in labels if label in names]
        if len(vertices) == 2 and (pairs == vertices).all(axis=1).any():
            cause = f"a later row repeats the header {quote(*row.cells)}; remove that row"
            raise text.make_error(row.offset, f"{cause}, or set header to false if both are edges")
        # Among vertices such as node7, the labels node1 and node2 may be vertices too.
        stems = {label.rstrip(digits) for label in labels}
        is_ambiguous = any(name.rstrip(digits) in stems for name in names)
    elif layout.may_start_with_pandas_header:
        # If the pair recurs, the graph is the same with or without the row.
        is_ambiguous = not any((pairs[1:] == pair).all(axis=1).any() for pair in ([0, 1], [1, 0]))
    elif names and not names[0].isdigit():
        # Two words are an edge if one of them is also in another edge.
        is_ambiguous = not np.not_equal(*(pairs <= pairs[0, 1]).T).any()
    else:
        return
    if is_ambiguous and text.header is None:
        error = layout.create_header_error("an edge")
        raise InputError(f"{error}, or give a header's names as columns") if names else error


def _match_endpoint_names(cells: list[str]) -> Columns | None:
    """Return the indexes of the two endpoint columns, if the header `cells` names exactly two."""
    names = [re.sub("[^a-z0-9]", "", cell.lower()) for cell in cells]
    if any(re.fullmatch(f"{_STEM}[03c]", name) for name in names):
        return None  # node1, node2, node3 are a hyperedge, or the labels of a matrix.
    for first, second in _ENDPOINT_LABELS:
        sources = filter(re.compile(f"{_NOUN}{first}{_NOUN}").fullmatch, names)
        pattern = re.compile(f"{_NOUN}{first}{_NOUN} {_NOUN}{second}{_NOUN}")
        pairs = [(u, v) for u in sources for v in names if pattern.fullmatch(f"{u} {v}")]
        if len(pairs) == 1:
            return tuple(map(names.index, pairs[0]))
    return None


def _reject_ambiguous_table(layout: Layout) -> None:
    """Refuse a table of more than two columns that has a second valid reading."""
    text, rows = layout.table.text, layout.rows
    if _KONECT_HEADER.match(text.data) or all(len(cells) <= 2 for _, cells in rows):
        return
    last_cells = rows[-1].cells
    row_count = len(list(islice(layout.iter_rows(), len(last_cells) + 2)))
    formats: list[TextFormat] = [Matrix()] if row_count <= len(last_cells) + 1 else []
    if layout.columns:
        # Named columns leave a doubt only if they start with a matrix's zero diagonal.
        diagonal = zip(rows, layout.columns, strict=False)
        if not all(row.cells[index : index + 1] in (["0"], ["0.0"]) for row, index in diagonal):
            return
    elif not layout.header:
        formats += [WeightedEdgeList(), Lad(), AdjacencyList(), *[EdgeIndex()] * (row_count == 2)]
    readings = []
    for format in formats:
        with suppress(InputError):
            format.parse(text)
            readings += [f"if it is {_DESCRIPTIONS[format.name]}, give the format as {format.name}"]
    if not layout.header and "".join(last_cells[2:3]).isalnum() and _has_row_index(layout):
        readings += ["if the first column is a row index, give columns as [1, 2] (--columns 1,2)"]
    is_wide = row_count <= len(last_cells) > 3 and all(map(NUMBER.fullmatch, last_cells[1:]))
    if is_wide and not readings:
        readings += ["if its long rows are not single edges, write one edge on each row"]
    if readings:
        raise text.make_error(rows[0].offset, f"ambiguous: {'; '.join(readings)}; {IF_EDGES}")


def _has_row_index(layout: Layout) -> bool:
    """Return whether the first column counts the rows, from 0 or from 1."""
    base, has_loop = int(layout.rows[0].cells[0] == "1"), False
    for index, (_, cells) in enumerate(layout.iter_rows(), base):
        if cells[0] != str(index):
            return False
        has_loop = has_loop or cells[1:2] == cells[:1]
    # networkx writes a weighted path in this way, but with spaces, no title and no loop.
    is_networkx = layout.table.delimiter == " " and not (layout.titles or has_loop)
    return len(layout.rows) > 1 and not is_networkx


def _split_counts(layout: Layout) -> tuple[_Counts | None, Layout]:
    """Remove the counts from `layout`, if `header: true` or their shape identifies them."""
    if layout.header:
        counts = None if layout.has_pandas_header else _parse_counts(layout.header)
        return counts, replace(layout, header=None) if counts else layout
    rows = layout.rows
    if len(rows) < 2 or layout.table.text.header is False or not (counts := _parse_counts(rows[0])):
        return None, layout
    top, below = rows[0].cells, rows[1].cells
    if len(top) == len(below) == 1 and is_unsigned(*below) and rows[2:]:
        return counts._replace(edge_count=int(below[0])), replace(layout, rows=rows[2:])
    # Two rows of unequal width are two edges, unless the first counts the second.
    is_distinct = all(len(cells) != len(top) or cells[0][:1].isalpha() for _, cells in rows[1:])
    if counts.n and is_distinct and (len(rows) > 2 or counts.edge_count in (None, 1)):
        return counts, replace(layout, rows=rows[1:])
    return None, layout


def _match_first_edge(layout: Layout, rest: Array) -> _Counts | None:
    """Return the counts, if the first row, as wide as an edge, counts the edges `rest`."""
    text, row = layout.table.text, layout.rows[0]
    if text.header is False or not len(rest) or not (counts := _parse_counts(row)):
        return None
    n, m = counts.n, counts.edge_count or 0
    if n > 2 and m and len(rest) == n + m and rest[0, 0] <= 1 and (np.diff(rest[:n, 0]) == 1).all():
        cause = f"if {quote(*row.cells)} gives the counts, the next {n} rows are vertices"
        raise text.make_error(row.offset, f"{cause}; move those to a weights file; {_IF_EDGE}")
    # As an edge, a row with m > n would name a vertex beyond all of the m rows that it counts.
    if n >= 2 and (m > n or len(rest) in (m, 2 * m, m / 2)) and rest[: max(m, n)].max() <= n:
        if text.header or (m > n > 2 and len(rest) in (m, 2 * m)):
            return counts
        raise layout.create_header_error("an edge: it may count the vertices and edges")
    if n == len(rest) > 2 and rest.max() <= m:
        cause = f"{quote(*row.cells)} may be the numbers of edges and vertices"
        raise text.make_error(row.offset, f"{cause}; if so, swap the two; {_IF_EDGE}")
    return None


def _check_counts(text: Text, counts: _Counts, row_count: int, last_vertex: int) -> None:
    """Require `counts` to agree with the edge rows, whose highest vertex is `last_vertex`."""
    (offset, cells), n, m = counts
    if m is None and n == row_count > last_vertex and not text.header:
        cause = f"{quote(*cells)} may count the vertices or the edges"
        raise text.make_error(offset, f"{cause}; if edges, remove it; else set header to true")
    if m not in (None, row_count, row_count / 2, 2 * row_count) or last_vertex > n:
        cause = f"{quote(*cells)} miscounts the {last_vertex} vertices and {row_count} edges below"
        advice = "unless the file is truncated or holds several graphs, correct or remove it"
        raise text.make_error(offset, f"{cause}; {advice}; {_IF_EDGE}")


def _parse_counts(row: Row) -> _Counts | None:
    cells = [*filter(None, row.cells)]
    if not (row.cells[0] and is_unsigned(*cells)):
        return None
    numbers = list(map(int, cells[1:] if len(cells) == 3 and cells[0] == cells[1] else cells))
    return _Counts(row, numbers[0], numbers[1] if numbers[1:] else None)


def _build_declared_graph(
    text: Text, data_offset: int, pairs: Array, names: Sequence[str], counts: _Counts | None
) -> Graph:
    """Build the graph of `pairs`: indexes into `names`, or the file's numbers if there are none.

    Without `counts`, the comments above `data_offset` or on the last line may declare them.
    """
    footer = text.data[text.last_line :] if text.data[text.last_line] in b"#%" else b""
    comments, n, edge_count = text.data[:data_offset] + footer, None, None
    notes = [f"took {quote(*counts.row.cells)} for a header with the counts"] if counts else []
    if (konect := _KONECT_HEADER.match(comments)) and konect[2]:
        n, edge_count = text.parse_count(0, konect[3].decode(), "vertices"), int(konect[2])
    elif counts:
        n = text.parse_count(counts.row.offset, str(counts.n), "vertices")
        _check_counts(text, counts, len(pairs), len(names) or pairs.max() + (pairs.min() == 0))
    elif nodes := _NODES.search(comments):
        n = text.parse_count(nodes.start(), nodes[1].decode().replace(",", ""), "vertices")
        edge_count = int(m[1].replace(b",", b"")) if (m := _EDGES.search(comments)) else None
    if konect and konect[1] == b"bip" and not names:
        right_count = text.parse_count(0, konect[4].decode(), "vertices") if konect[4] else None
        sides = pairs.T.copy()
        left = _list_vertices(sides[0], (), n, notes)
        right = _list_vertices(sides[1], (), right_count, notes)
        names = (*(f"L{v}" for v in left), *(f"R{v}" for v in right))
        graph = build_graph(names, sides.T + np.array([0, len(left)]), [_BIPARTITE, *notes])
    else:
        graph = build_graph(_list_vertices(pairs, names, n, notes), pairs, notes)
    return check_edge_count(text, edge_count, len(pairs), graph)


def _list_vertices(ids: Array, names: Sequence[str], n: int | None, notes: list[str]) -> Any:
    """Return the names of at least `n` vertices, make `ids` index them, and extend `notes`.

    Vertices that no edge names take the lowest free numbers, from 1 unless 0 is in use.
    """
    used = names or rank_ids(ids)
    missing_count = max((n or 0) - len(used), 0)
    if n is not None and n != len(used):
        note = f"the header says {n} vertices and the edges name {len(used)}"
        notes.append(f"{note}: the rest are kept, as isolated" if missing_count else note)
    if not isinstance(used, np.ndarray):
        return (*names, *(f"(isolated {i + 1})" for i in range(missing_count)))
    numbers, base = used, int(used[0] > 0)
    if n is None and (gap_count := used[-1] + 1 - base - len(used)):
        note = f"gaps in the numbering: no edge names {gap_count} of {base} to {used[-1]}"
        notes.append(f'{note}; to count isolated vertices, add the line "# Nodes: n"')
    if n and missing_count:
        free = np.setdiff1d(np.arange(base, base + n), used, assume_unique=True)[:missing_count]
        numbers = np.sort(np.concatenate([used, free]))
        ids[...] = np.searchsorted(numbers, used)[ids]
    numbers.flags.writeable = False
    return numbers
