"""Rows of an edge list that may not be edges: a terminator `0 0`, and a weight of 0."""

import pytest

import lowdeg_bench as lb

CYCLE = [(1, 2), (2, 3), (3, 4), (4, 5), (5, 1)]


def format_cycle(template):
    return "".join(template.format(u, v) + "\n" for u, v in CYCLE)


@pytest.mark.parametrize(
    ("rows", "terminator"),
    [
        (format_cycle("{} {}"), "0 0\n"),
        (format_cycle("{},{}"), "0,0\n0,0"),
        ("source,target\n" + format_cycle("{},{}"), "0,0\n"),
        ("# Nodes: 5\n" + format_cycle("{} {}"), "0 0\n# end\n"),
    ],
)
def test_terminator_row_is_refused(read, rows, terminator):
    line = rows.count("\n") + 1
    with pytest.raises(lb.InputError, match=f"g:{line}: .*terminator.*format as edgelist"):
        read(rows + terminator)
    assert read(rows).n == 5
    assert read(rows + terminator, format="edgelist").n == 6


@pytest.mark.parametrize(("text", "n"), [("1 2\n0 2\n0 0\n", 3), ("0 0\n1 2\n", 3), ("0 0\n", 1)])
def test_loop_at_vertex_0_is_read_if_unambiguous(read, text, n):
    assert read(text).n == n


@pytest.mark.parametrize("zero", ["0", "0.0", "-0.0", "00", ".0", "0.000000000000000000e+00"])
@pytest.mark.parametrize("template", ["{} {} {}", "v{},v{},{}", '"{}";"{}";"{}"', "{}\t{}\t{}\t7"])
def test_zero_weight_row_is_refused(read, template, zero):
    rows = [(5, 1, 1), (3, 2, 0.5), (1, 3, zero), (1, 2, 10), (4, 3, "1e-05"), (4, 5, -1)]
    lines = [template.format(*row) + "\n" for row in rows]
    with pytest.raises(lb.InputError, match=r"g:3: .*weight of 0.*format as edgelist"):
        read("".join(lines))
    assert read("".join(lines), format="edgelist").num_edges == 6
    assert read("".join(lines[:2] + lines[3:])).num_edges == 5


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("source,target,weight\n2,3,1\n1,2,0\n", {}),
        ("Weight;From;To\n1;2;3\n0,0;1;2\n", {}),
        ("# u v w\n1 3 1\n1 2 0\n", {}),
        ("0,1,2\n7,8,1\n1,2,0\n", {"header": True}),
        ("9,2,3,1\n8,1,2,0\n", {"columns": [1, 2]}),
    ],
)
def test_zero_weight_is_found_by_header_or_columns(read, text, options):
    with pytest.raises(lb.InputError, match="weight of 0"):
        read(text, **options)
    assert read(text, format="edgelist", **options).num_edges == 2


@pytest.mark.parametrize(
    "text",
    [
        "source,target,time\n2,3,1\n1,2,0\n",
        "id,source,target\n0,2,3\n1,1,2\n",
        "% sym weighted\n1 3 1\n1 2 0\n",
        "2 3 {'weight': 1}\n1 2 {'weight': 0}\n",
    ],
)
def test_zero_is_read_if_table_defines_row_as_edge(read, text):
    assert read(text).num_edges == 2
