"""Suites in Python, with classes, instances and graphs that no file defines."""

import dataclasses
import functools
import json
import sys

import networkx as nx
import numpy as np
import pytest

import lowdeg_bench as lb
from lowdeg_bench.loading.objects import CodeHasher, hash_object

CELL = """
import functools
import numpy as np
import lowdeg_bench as lb

WEIGHTS = np.zeros(2000)
NAMES = {"a", "b", "c"}

@functools.cache
def count(depth=2):
    return count(depth - 1) if depth else 3 + int(WEIGHTS.sum()) + len(NAMES)

class Mine(lb.Algorithm):
    name = "mine"
    cacheable = True
    extra: int = 0

    @functools.cached_property
    def total(self):
        return count() + self.extra

    def run(self, graph, omega):
        return range(min(self.total, graph.n))
"""


def define_cell_class(cell):
    namespace = {"__name__": "__main__"}
    exec(cell, namespace)
    return namespace["Mine"]


def hash_cell_class(cell):
    return hash_object(define_cell_class(cell))


def test_value_digest_ignores_source_position():
    assert hash_cell_class(
        "\n\n# a comment\nn = total = 5" + CELL + "def other(): pass"
    ) == hash_cell_class(CELL)


NESTED_CLASS = """
def create_class():
    class Inner:
        size: int = 1
    return Inner
"""
UNDEFINED_ANNOTATION = f"""
class Helper:
    graph: {"Undefined" if sys.version_info >= (3, 14) else "'Undefined'"} = None
"""


@pytest.mark.parametrize("compute_digest", [hash_object, lambda cls: CodeHasher().hash_value(cls)])
@pytest.mark.parametrize(
    "cell",
    [
        CELL,
        CELL.replace("class Mine", "import dataclasses\n@dataclasses.dataclass\nclass Mine"),
        NESTED_CLASS + CELL.replace("self.extra", "create_class().size"),
        UNDEFINED_ANNOTATION + CELL.replace("self.extra", "bool(Helper.graph)"),
    ],
    ids=["annotated", "dataclass", "nested_class", "undefined_annotation"],
)
def test_class_digest_ignores_comments_above_and_follows_annotations(compute_digest, cell):
    expected = compute_digest(cls := define_cell_class(cell))
    for line_count in (1, 300):  # a line number above 255 is loaded by another instruction
        assert compute_digest(define_cell_class("# comment\n" * line_count + cell)) == expected
    assert cls.__annotations__ == {"extra": int}  # Python 3.14 caches them in the class
    assert compute_digest(cls) == expected
    assert compute_digest(define_cell_class(cell.replace(": int = 0", ": float = 0"))) != expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("min(", "max("),
        ("3 +", "4 +"),
        ("depth=2", "depth=3"),
        ("int = 0", "int = 1"),
        ("+ self.extra", "- self.extra"),
        ('"c"', '"d"'),
        ("np.zeros(2000)", "np.eye(1, 2000, 1000)[0]"),
    ],
)
def test_value_digest_follows_class_dependencies(old, new):
    assert hash_cell_class(CELL.replace(old, new)) != hash_cell_class(CELL)


def test_value_digest_ignores_graph_caches():
    graph = nx.petersen_graph()
    before = hash_object(graph), hash_object(functools.partial(max, graph))
    assert graph.degree and graph.adj and graph.edges
    assert (hash_object(graph), hash_object(functools.partial(max, graph))) == before
    graph.remove_edge(0, 1)
    assert hash_object(graph) != before[0]


@pytest.mark.lowest
def test_run_accepts_classes_instances_and_graphs(workspace):
    @dataclasses.dataclass(eq=False)
    class Prefix(lb.Algorithm):
        name = "prefix"
        count: int = 1
        rule: object = None

        def run(self, graph, omega):
            return graph.first_fit(np.arange(graph.n))[: self.get_count()]

        def get_count(self):
            return self.rule() if self.rule else getattr(self, "trained", self.count)

    class Aborts(lb.Algorithm):
        name = "aborts"

        def run(self, graph, omega):
            sys.modules["os"]._exit(3)

    class Empty(lb.GraphModel):
        name = "empty"

        def sample(self, rng):
            return lb.Graph.from_edges(8, [])

    trained = Prefix()
    trained.trained = 4
    algorithms = [
        Prefix,
        {Prefix: {"count": [2, 3]}},
        {trained: {"label": "trained"}},
        {Prefix: {"rule": lambda: 5}},
        lb.algorithm("exact"),
        {"best_of": {"algorithm": Prefix(count=2), "k": 2}},
        Aborts,
    ]
    models = [Empty, lb.model("gnp", n=7, p=0), nx.path_graph(11)]
    suite = {"trials": 1, "models": models, "algorithms": algorithms, "metrics": ["size"]}
    results = lb.run(suite, workspace.store, workers=1, quiet=True)
    expected = [size for best in (8, 7, 6) for size in (1, 2, 3, 4, 5, best, 2, 0)]
    assert [cell["size"] for cell in results.cells] == expected
    assert lb.report(workspace.store).cells == results.cells
    assert not lb.replay(workspace.store, model="empty", algorithm="trained").differences
    trained.trained = 6
    after = lb.run(suite, workspace.store, workers=1, quiet=True, recheck=False).trials()
    pairs = zip(results.trials(), after, strict=True)
    assert [(a["size"], b["size"]) for a, b in pairs if a != b] == [(4, 6)] * 3


@pytest.mark.parametrize(
    ("entry", "expected_message"),
    [
        (lambda graph: [], "not among the algorithms"),
        (type("Nameless", (lb.Algorithm,), {"run": lambda *_: []}), "has no name"),
        (type("Idle", (lb.Algorithm,), {"name": "idle"}), "does not implement run"),
    ],
)
def test_check_rejects_invalid_algorithm_object(entry, expected_message):
    with pytest.raises(lb.InputError, match=expected_message):
        lb.check({"models": [{"gnp": {"n": 5, "p": 0}}], "algorithms": [entry]})


OTHER = """
from __future__ import annotations
from typing import Literal

class Other(lb.Algorithm):
    name = "other"
    cacheable = True
    mode: Literal["one", "two"] = "one"
    def run(self, graph, omega):
        return [0]
"""
RUN = """
import json, networkx
suite = {"trials": 1, "models": [networkx.empty_graph(20)], "algorithms": [Mine, Other()]}
rows = lb.run(suite, workers=1, quiet=True).trials()
open("rows.json", "w").write(json.dumps([[row["size"], row["seconds"]] for row in rows]))
"""


@pytest.mark.lowest
def test_notebook_reruns_only_redefined_class(workspace):
    manager = pytest.importorskip("jupyter_client.manager")

    def run_kernel_session(*steps):
        """Yield the rows after each list of cells in `steps`, all in one new kernel."""
        kernel, client = manager.start_new_kernel(cwd=str(workspace.directory), startup_timeout=200)
        try:
            for cells in steps:
                for cell in [*cells, RUN]:
                    reply = client.execute_interactive(cell, timeout=200)["content"]
                    assert reply["status"] == "ok", reply
                yield json.loads((workspace.directory / "rows.json").read_text())
        finally:
            client.stop_channels()
            kernel.shutdown_kernel(now=True)

    first, repeated, edited = run_kernel_session([CELL, OTHER], [CELL], ["def count(): return 9"])
    assert repeated == first and [size for size, _ in first] == [6, 1]
    assert edited[0][0] == 9 and edited[1] == first[1]
    assert list(run_kernel_session(["x = 1", f"# a comment\n{CELL}", OTHER])) == [first]


def test_private_annotation_may_name_undefined_type():
    hint = "Undefined" if sys.version_info >= (3, 14) else "'Undefined'"
    cell = CELL.replace("    extra: int = 0", f"    _cache: {hint} = None\n    extra: int = 0")
    assert "_cache" in cell
    assert define_cell_class(cell)(extra=2).params == {"extra": 2}
