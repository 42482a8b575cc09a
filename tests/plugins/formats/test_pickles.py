"""Pickles are read as data, and never run."""

import os
import pickle
import sys
from collections import OrderedDict
from unittest.mock import Mock

import networkx
import numpy as np
import pytest

import lowdeg_bench as lb


class DirectoryCreator:
    """Creates a directory when it is unpickled without restriction."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("protocol", range(6))
def test_pickle_with_code_is_refused_without_running(read, tmp_path, protocol):
    g = networkx.path_graph(3)
    g.graph["payload"] = DirectoryCreator(tmp_path / "written")
    data = pickle.dumps(g, protocol)
    with pytest.raises(lb.InputError, match=r'names "posix\.mkdir"'):
        read(data, "g.gpickle")
    assert not (tmp_path / "written").exists()
    pickle.loads(data)
    assert (tmp_path / "written").exists()


@pytest.mark.parametrize("protocol", range(6))
@pytest.mark.parametrize("kind", ["Graph", "DiGraph", "MultiGraph", "MultiDiGraph"])
def test_pickle_reads_numpy_values_and_cached_views(read, kind, protocol):
    g = getattr(networkx, kind)([(np.int32(5), np.int64(7)), (7, np.str_("x"))])
    g.add_node((1, 2), position=np.zeros(2), weight=np.float32(2), tags={"a"}, d=OrderedDict(a=1))
    assert g.edges and g.degree and g.nodes and g.adj
    graph = read(pickle.dumps(g, protocol))
    assert (graph.names, graph.edges().tolist()) == ((5, 7, "x", (1, 2)), [[0, 1], [1, 2]])
    assert graph.weights.tolist() == [1, 1, 1, 2]


def test_pickle_reads_networkx_1_attributes(read):
    g = networkx.Graph.__new__(networkx.Graph)
    adjacency = {0: {1: {}}, 1: {0: {}}, 2: {}}
    vars(g).update(adj=adjacency, edge=adjacency, node={v: {} for v in adjacency}, graph={})
    graph = read(pickle.dumps(g, 0).replace(b"ccopyreg", b"ccopy_reg"))
    assert (graph.n, graph.num_edges) == (3, 1)


@pytest.mark.parametrize("dump", [pickle.dumps, lambda gs: b"".join(map(pickle.dumps, gs))])
def test_pickle_of_several_graphs_is_data_set(write, dump):
    path = write(dump([networkx.path_graph(n) for n in (2, 3, 4)]), "set.pkl")
    instances = lb.model("file", path=path).instances()
    sizes = {name: instance.sample(None).n for name, instance in instances.items()}
    assert sizes == {"set.pkl#1": 2, "set.pkl#2": 3, "set.pkl#3": 4}


def test_pickle_directory_shares_one_subprocess(write, tmp_path, monkeypatch):
    for n in range(1, 6):
        write(pickle.dumps(networkx.path_graph(n)), f"{n}.gpickle")
    call = Mock(wraps=lb.call_in_subprocess)
    monkeypatch.setattr("lowdeg_plugins.formats.binary.pickles.call_in_subprocess", call)
    instances = lb.model("file", path=tmp_path, complement=True).instances().values()
    assert [instance.sample(None).num_edges for instance in instances] == [0, 0, 1, 3, 6]
    assert call.call_count == 1


def test_pickle_directory_names_invalid_file(write, tmp_path):
    write(pickle.dumps(networkx.path_graph(50)), "a.pkl")
    write(pickle.dumps(DirectoryCreator(tmp_path / "written")), "b.pkl")
    with pytest.raises(lb.InputError, match=r"b\.pkl: the pickle was not loaded"):
        lb.model("file", path=tmp_path).instances()
    assert not (tmp_path / "written").exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pickle.dumps([1, 2]), "not a networkx graph"),
        (pickle.dumps([]), "no graph"),
        (pickle.dumps(networkx.path_graph(3).subgraph([0, 1]).adj), "not a networkx graph"),
        (pickle.dumps(networkx.path_graph(3))[:-9], "truncated"),
        (
            b"\x80\x02\x8a\x0a" + (0x1950A86A20F9469CFC6C).to_bytes(10, "little") + b".",
            "torch.save",
        ),
    ],
    ids=range(5),
)
def test_pickle_without_graph_is_refused(read, data, cause):
    with pytest.raises(lb.InputError, match=cause):
        read(data)


def test_pickle_with_array_as_weight_is_refused(read):
    g = networkx.Graph()
    g.add_node(0, weight=np.ones(2))
    with pytest.raises(lb.InputError, match="weight of a node is not a number"):
        read(pickle.dumps(g))


def build_repeated_dicts(suffix):
    """Return a pickle that builds 50,000 dicts from one list, with `suffix` after each."""
    pairs = b"".join(b"M" + key.to_bytes(2, "little") + b"N\x86" for key in range(20_000))
    memoized_call = b"\x80\x02cbuiltins\ndict\nq\x00](" + pairs + b"e\x85q\x01"
    return memoized_call + (b"h\x00h\x01R" + suffix) * 50_000 + b"."


NOT_LOADED = "the pickle was not loaded: .*"
# The unpickler of Python 3.15 allocates only what the data fills, and 3.14 caches a tuple's hash.
TRUSTS_LENGTHS, REHASHES_TUPLES = sys.version_info < (3, 15), sys.version_info < (3, 14)
PICKLES_PAST_LIMITS = {
    "memo": (
        b"\x80\x02}r\xff\xff\xff\x1f.",
        f"{NOT_LOADED}memory limit" if TRUSTS_LENGTHS else "the file holds no graph",
    ),
    "bytes": (
        b"\x80\x04\x8e" + (2**40).to_bytes(8, "little"),
        f"{NOT_LOADED}memory limit" if TRUSTS_LENGTHS else "this pickle is truncated",
    ),
    "deep_tuple": (b"\x80\x02})" + b"\x85" * 500_000 + b"Ns.", f"{NOT_LOADED}killed by SIGSEGV"),
    "doubling_tuple": (
        b"\x80\x02})" + b"2\x86" * 60 + b"Ns.",
        NOT_LOADED + ("timed out" if REHASHES_TUPLES else "not a networkx graph"),
    ),
    "discarded_dicts": (build_repeated_dicts(pickle.POP), f"{NOT_LOADED}timed out"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
@pytest.mark.parametrize(("data", "cause"), PICKLES_PAST_LIMITS.values(), ids=PICKLES_PAST_LIMITS)
def test_pickle_past_limits_is_refused(read, monkeypatch, data, cause):
    monkeypatch.setattr("lowdeg_plugins.formats.binary.pickles._BASE_SECONDS", 1)
    with pytest.raises(lb.InputError, match=f"g.pkl: {cause}"):
        read(data, "g.pkl")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory limit")
def test_pickle_that_fills_memory_is_refused(read):
    with pytest.raises(lb.InputError, match=f"g.pkl: {NOT_LOADED}memory limit"):
        read(build_repeated_dicts(b""), "g.pkl")


@pytest.mark.slow
def test_pickle_of_isolated_vertices_fits_memory_limit(read, monkeypatch):
    """Among real graphs, this one takes the most memory for each byte of its pickle."""
    monkeypatch.setattr("lowdeg_plugins.formats.binary.pickles._BASE_MEMORY", 0)
    assert read(pickle.dumps(networkx.empty_graph(60_000))).n == 60_000
