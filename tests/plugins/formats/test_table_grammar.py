"""The grammar of edge lists: what is read, what is refused, and whether the advice works."""

import random
import re

import networkx as nx
import pandas as pd
import pytest

import lowdeg_bench as lb
from lowdeg_plugins.formats.text import scanning

EDGES = [(0, 2), (0, 3), (1, 2), (1, 4), (2, 3), (2, 5), (3, 6), (3, 7), (4, 5), (5, 6), (6, 7)]
GRAPH = nx.Graph(EDGES)


def format_rows(template, edges=EDGES):
    """Fill `template` with each edge from 0 ({}), from 1 ({a}, {b}), and its index ({i})."""
    lines = (template.format(u, v, i=i, a=u + 1, b=v + 1) for i, (u, v) in enumerate(edges))
    return "".join(f"{line}\n" for line in lines)


def format_lists(get_prefix):
    return "".join(f"{get_prefix(v)} {' '.join(map(str, GRAPH[v]))}\n" for v in range(8))


def assert_is_graph(graph, n=8):
    """Assert that `graph` is GRAPH with n - 8 isolated vertices."""
    assert nx.is_isomorphic(graph.to_networkx(), nx.disjoint_union(GRAPH, nx.empty_graph(n - 8)))
    assert len(set(graph.names)) == n


SPACED, CSV, WORDS = format_rows("{} {}"), format_rows("{},{}"), format_rows("x{},x{}")
MATRIX = nx.to_pandas_adjacency(GRAPH, dtype=int)
LETTERED = MATRIX.set_axis(list("uvwxyzab"), axis=1)
EDGE_LIST = {"format": "edgelist"}


@pytest.mark.parametrize(
    "text",
    [
        SPACED,
        WORDS,
        format_rows("{}|{}|0.5"),
        format_rows("{} {} 3 1700000000"),
        format_rows("{} {} {{'weight': 2}}"),
        format_rows("{} {}\t1"),
        format_rows("{};{};0,5"),
        "A small test graph\n" + SPACED,
        "Friends\n\n" + CSV,
        "Edges from A to B\n" + SPACED,
        "Exported:,today\nsource,target\n" + CSV,
        "Friends,\nsource,target\n" + WORDS,
        "\ufeffSource;Target\r\n" + format_rows("{};{}\r"),
        "node_1,node_2\n" + CSV,
        "V1,V2\n" + CSV,
        "from_city,kind,to_city\n" + format_rows("c{},road,c{}"),
        "id,target,source\n" + format_rows("{i},{},{}"),
        "t i j\n" + format_rows("{i} {} {}"),
        "u,v\n" + format_rows("{}.0,{}.0"),
        "# id,source,target\n" + format_rows("{i},{},{}"),
        ",0,1\n" + format_rows("{i},{},{}"),
        "8 11\n" + format_rows("{a} {b}"),
        "8 8 11\n" + format_rows("{a} {b} 1"),
        "A small test graph\n8 11\n" + SPACED,
        "8 11\n" + WORDS,
        "0,1\n" + WORDS,
    ],
)
def test_table_is_read_without_options(read, text):
    assert_is_graph(read(text))


@pytest.mark.parametrize(
    "text",
    [
        "# Nodes: 10 Edges: 11\n" + format_rows("{a}\t{b}"),
        "# vertices = 10\n" + WORDS,
        "# n=10\n" + SPACED,
        SPACED + "# Nodes: 10 Edges: 11\n",
        "% sym unweighted\n% 11 10 10\n" + format_rows("{a} {b}"),
        "10 11\n" + CSV,
        "10\n11\n" + SPACED,
        format_rows("{a} {b}") + "0 0\n9 9\n",
    ],
)
def test_declared_isolated_vertices_are_kept(read, text):
    assert_is_graph(read(text), n=10)


def test_isolated_vertices_take_free_numbers(read):
    graph = read("# Nodes: 5 Edges: 2\n0 2\n2 90\n")
    assert list(graph.names) == [0, 1, 2, 3, 90]
    assert graph.edges().tolist() == [[0, 2], [2, 4]]


def test_word_names_keep_first_occurrence_order(read):
    graph = read("cy,bob\nbob ,ann\nann,cy\n")
    assert (graph.names, graph.num_edges) == (("cy", "bob", "ann"), 3)
    assert read("cy bob\nann bob\n").names == ("cy", "bob", "ann")


def test_word_names_survive_hash_collision(read, monkeypatch):
    hash_spans = scanning._hash_spans
    monkeypatch.setattr(
        scanning, "_hash_spans", lambda *args: (hash_spans(*args)[0] % 3, hash_spans(*args)[1])
    )
    assert_is_graph(read(WORDS))


def test_numbering_gaps_get_note(read):
    assert "no edge names 2 of 1 to 5" in read("1 2\n2 5\n").notes[0]
    assert read("1 2\n2 3\n").notes == ()


# The text, a part of its refusal, and the advice followed: new options, or a corrected text.
ADVICE = [
    ("a,b\n" + CSV, "give columns", {"columns": ["a", "b"]}),
    ("a,b\n" + CSV, "give columns", {"columns": [0, 1]}),
    (",a,b\n" + format_rows("{i},{},{}"), "give columns", {"columns": [1, 2]}),
    ("who,whom,count\n" + format_rows("x{},x{},1"), "give columns", {"columns": ["who", "whom"]}),
    ("node1,node2,node3\n" + format_rows("{},{},9"), "give columns", {"columns": [0, 1]}),
    ("source target\n" + format_rows("{i} {} {}"), "fewer columns", {"columns": [1, 2]}),
    (format_rows("{i},{},{}"), "give columns as [1, 2]", {"columns": [1, 2]}),
    (format_rows("{i},x{},x{}"), "give columns as [1, 2]", {"columns": [1, 2]}),
    (format_rows("{i} {} {}"), "give columns as [1, 2]", {"columns": [1, 2]}),
    (format_rows("{} {} friend"), "as columns", {"columns": [0, 1]}),
    (format_rows("x{} likes x{}"), "as columns", {"columns": [0, 2]}),
    (format_rows("{} {} 1") + "0 2 again\n", "as columns", {"columns": [0, 1]}),
    ("0,1\n" + CSV, "set header to true or false", {"header": True}),
    ("0\t1\n" + format_rows("{}\t{}"), "set header to true or false", {"header": True}),
    ("# x y\n" + SPACED, "give columns", {"columns": ["x", "y"]}),
    (MATRIX.stack().to_csv(header=False), "remove the non-edges", format_rows("{},{},1")),
    ("hero,comic\n" + WORDS, "names as columns", {"columns": ["hero", "comic"]}),
    ("hero,comic\n" + WORDS, "set header to true or false", {"header": True}),
    ("node1,node2\n" + format_rows("node{},node{}"), "remove that row", format_rows("n{},n{}")),
    ("v1,v2\n" + format_rows("v1{},v1{}"), "set header to true or false", {"header": True}),
    ("from,to\n" + WORDS + "from,to\n", "remove that row", "from,to\n" + WORDS),
    ("8 22\n" + SPACED, "set header to true or false", {"header": True}),
    ("11 8\n" + SPACED, "swap the two", "8 11\n" + SPACED),
    ("11\n" + SPACED, "if edges, remove it", SPACED),
    ("8 12\n" + format_rows("{} {} 1"), "correct or remove it", format_rows("{} {} 1")),
    ("# Nodes: 8 Edges: 12\n" + SPACED, "correct the header", "# Nodes: 8 Edges: 11\n" + SPACED),
    ("id,u,v\n" + format_rows("{i},{},{}") + "Total,28,50\n", "a total, remove it", "u,v\n" + CSV),
    (CSV + "7,\n", "as a loop", CSV + "7,7\n"),
    (CSV + "0,2,9\n", "give the format as edgelist", EDGE_LIST),
    (format_rows("{}.0 {}.0"), "give the format as edgelist", EDGE_LIST),
    (CSV.replace("7", "seven"), "give the format as edgelist", EDGE_LIST),
    (CSV + "00,2\n", "spell each vertex in one way", CSV + "0,2\n"),
    (format_rows("({}, {})"), "with no brackets", format_rows("{}, {}")),
    (MATRIX.to_csv(), "give the format as matrix", {"format": "matrix"}),
    (MATRIX.to_csv(header=False), "give the format as matrix", {"format": "matrix"}),
    (LETTERED.to_csv(index=False), "give the format as matrix", {"format": "matrix"}),
    (
        pd.DataFrame(EDGES).T.to_csv(header=False, index=False),
        "as edge_index",
        {"format": "edge_index"},
    ),
    (SPACED.replace("\n", " ") + "\n", "write one edge on each row", SPACED),
    (format_lists(str), "give the format as adjlist", {"format": "adjlist"}),
    (format_lists("{}:".format), "give the format as adjlist", {"format": "adjlist"}),
    ("8\n" + format_lists(GRAPH.degree), "give the format as lad", {"format": "lad"}),
    (
        "11 8\n1 2 3 4 5 6 7 8\n" + format_rows("{a} {b}"),
        "give the format as weighted_edgelist",
        {"format": "weighted_edgelist"},
    ),
    ("8 11\n" + "".join(f"{v} 9\n" for v in range(8)) + SPACED, "move those", "8 11\n" + SPACED),
    ("p 8 11 u u 0\n" + SPACED, '"# Nodes: n"', "# Nodes: 8\n" + SPACED),
    (f"```\n{SPACED}```\n", "Markdown fence", SPACED),
    (WORDS.replace("x", "é").encode("latin-1"), "as UTF-8", WORDS.replace("x", "é")),
]


@pytest.mark.parametrize(("text", "advice", "fix"), ADVICE, ids=range(len(ADVICE)))
def test_refusal_advice_gives_right_graph(read, text, advice, fix):
    with pytest.raises(lb.InputError, match=re.escape(advice)):
        read(text)
    assert_is_graph(read(text, **fix) if isinstance(fix, dict) else read(fix))


@pytest.mark.parametrize(
    ("text", "options", "edges"),
    [
        ("0,1\n1,2\n", {"header": False}, [[0, 1], [1, 2]]),
        ("a b\nc d\n", {"header": False}, [[0, 1], [2, 3]]),
        ("3 2\n2 1\n1 3\n", {"header": False}, [[0, 1], [0, 2], [1, 2]]),
        ("1 2 3\n2 3 1\n", EDGE_LIST, [[0, 1], [1, 2]]),
        ("1,2,5\n2,3,7\n3,4,9\n4,5,8\n5,6,7\n", EDGE_LIST, [[v, v + 1] for v in range(5)]),
    ],
)
def test_refusal_alternative_reads_rows_as_edges(read, text, options, edges):
    with pytest.raises(lb.InputError, match=r"true or false|as edgelist"):
        read(text)
    assert read(text, **options).edges().tolist() == edges


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x,y\n0,0\n0,2\n1,0\n", {}, "give columns"),
        ("node,weight\n1,12\n2,3\n", EDGE_LIST, "give columns"),
        ("node,weight\n1,12\n2,3\n", {"header": True}, "give columns"),
        ("id,label\n0,ann\n1,bob\n", {}, "give columns"),
        ("0.5 1.5\n2.5 0.25\n3.5 4.5\n", EDGE_LIST, "decimal or negative"),
        ("source,target\n1,2\n2,-1\n", {}, "decimal or negative"),
        (format_lists(lambda v: ""), {}, "4 columns and the first has 2"),
        ("0 3 4 5\n3 0 6 7\n4 6 0 8\n5 7 8 0\n", {}, "long rows"),
        (2 * ("8 11\n" + SPACED), {"header": True}, "several graphs"),
        ("a,b\n1,2\n", {"columns": ["a", "c"]}, "no header row has these names"),
        ("1,2\n2,3\n", {"columns": [0, 2]}, "column 2 is not among 0 to 1"),
        ("1,2,3\n", {"columns": [0, 1, 2]}, "must be the two endpoints"),
        ("1,2\n", {"columns": [1, 1]}, "2 different columns"),
        ("p edge 2 1\ne 1 2\n", {"columns": [1, 2]}, "not to the format dimacs"),
        ("1,2\n", {"format": "csv", "radius": 1}, "radius applies to the format coordinates"),
    ],
)
def test_invalid_table_is_refused(read, text, options, cause):
    with pytest.raises(lb.InputError, match=cause):
        read(text, **options)


@pytest.mark.parametrize("delimiter", ",;\t")
def test_pandas_default_header_is_never_guessed(read, delimiter):
    rng = random.Random(1)
    for _ in range(30):
        expected = nx.gnp_random_graph(rng.randint(5, 12), rng.uniform(0.4, 1), rng)
        text = pd.DataFrame(list(expected.edges)).to_csv(index=False, sep=delimiter)
        options = {} if expected.has_edge(0, 1) else {"header": True}
        if options:
            with pytest.raises(lb.InputError, match="set header to true or false"):
                read(text)
        graph = read(text, **options)
        assert {tuple(graph.names[edge]) for edge in graph.edges()} == set(expected.edges)


@pytest.mark.parametrize("delimiter", ", ")
def test_pandas_labels_after_named_index_need_header(read, delimiter):
    text = pd.DataFrame(EDGES).rename_axis("id").to_csv(sep=delimiter)
    with pytest.raises(lb.InputError, match="give columns"):
        read(text)
    with pytest.raises(lb.InputError, match="set header"):
        read(text, columns=[1, 2])
    assert_is_graph(read(text, columns=[1, 2], header=True))


@pytest.mark.parametrize("text", ["0 1\n1 2\n", "# SNAP\n0\t1\n1\t2\n", "0,1\n1,2\n1,0\n"])
def test_first_row_0_1_is_edge(read, text):
    assert read(text).edges().tolist() == [[0, 1], [1, 2]]


@pytest.mark.parametrize("extras", [" 3", " 3 1700000000", ",0.5"])
def test_shuffled_list_with_numeric_extras_is_read(read, extras):
    edges = list(nx.gnm_random_graph(20_000, 300, seed=1).edges)
    random.Random(1).shuffle(edges)
    assert read(format_rows(f"{{}}{extras[0]}{{}}{extras}", edges)).num_edges == 300


@pytest.mark.parametrize(
    ("data", "name", "format_name"),
    [
        (b"c two spins\np qubo 0 2 2 1\n0 0 -1\n1 1 -1\n0 1 2\n", "g", "a QUBO"),
        (b"# vartype=BINARY\n0 0 -1\n0 1 2\n", "g", "a QUBO"),
        (b"2 1\n1 2 2\n", "g.qubo", "a QUBO"),
        (b"&DI?AO?\n", "g", "digraph6"),
        (b"# Created by Octave\n# name: A\n# type: matrix\n 0 1\n 1 0\n", "g.mat", "Octave"),
        (b"\x80\x02\x8a\nl\xfc\x9cF\xf9 j\xa8P\x19.\x80\x02M\xe9\x03.", "g.pt", "a PyTorch file"),
        (b"PK\x03\x04\0\0archive/data.pkl", "g.pt", "a PyTorch file"),
        (b"a ann\nb bob\n#\na b\n", "g.tgf", "TGF"),
        (b"# a\nb 1\n", "g.lgl", "LGL"),
    ],
)
def test_unsupported_format_is_named(read, data, name, format_name):
    with pytest.raises(lb.InputError, match=f"looks like {format_name}.*which is not read"):
        read(data, name)


@pytest.mark.parametrize("n", [28, 60])
def test_graph6_that_starts_like_json_is_read(read, n):
    rng = random.Random(n)
    lines = (nx.to_graph6_bytes(nx.gnp_random_graph(n, 0.5, rng), header=False) for _ in range(999))
    line = next(line for line in lines if line[1:2] in (b"[", b"{"))
    assert nx.utils.edges_equal(
        read(line).to_networkx().edges, nx.from_graph6_bytes(line[:-1]).edges
    )
