"""Storage of the in-memory graphs in a script's suite, which no later process could rebuild."""

import base64
import io
from dataclasses import replace

import numpy as np

from lowdeg_bench.graphs.graph import Graph
from lowdeg_bench.planning.plan import Plan
from lowdeg_bench.store.database import Store
from lowdeg_bench.store.reading import StoreReader
from lowdeg_bench.suite.objects import GivenGraph

MAX_STORED_EDGES = 10**7


def save_given_graphs(store: Store, plan: Plan) -> None:
    """Save each in-memory graph of `plan` that `store` lacks, up to `MAX_STORED_EDGES` edges."""
    for cache_key, source in plan.sources.items():
        model, key = source.model.component, f"graph {cache_key}"
        is_storable = isinstance(model, GivenGraph) and model.graph.num_edges <= MAX_STORED_EDGES
        if is_storable and store.read_summary(key) is None:
            store.save_summaries({key: _encode_graph(model.params["graph"])})


def _read_encoded_graph(store: StoreReader, source_key: str) -> str | None:
    text: str | None = store.read_summary(f"graph {store.read_cache_key(source_key)}")
    return text


def has_given_graph(store: StoreReader, source_key: str) -> bool:
    """Return whether a graph was saved for the graph source `source_key`."""
    return _read_encoded_graph(store, source_key) is not None


def read_given_graph(store: StoreReader, source_key: str) -> Graph | None:
    """Return the graph that was saved for the graph source `source_key`, or None."""
    if (text := _read_encoded_graph(store, source_key)) is None:
        return None
    arrays = np.load(io.BytesIO(base64.b64decode(text)))
    graph = Graph.from_edges(
        int(arrays["n"]), arrays["edges"], float(arrays["p"]), weights=arrays.get("weights")
    )
    graph = graph.to_dense() if arrays["is_dense"] else graph.to_sparse()
    return replace(graph, names=arrays.get("names"))


def _encode_graph(graph: Graph) -> str:
    """Return `graph` as a base64 .npz archive. The trials' checksums depend on `is_dense`."""
    arrays = {"edges": graph.edges().astype(np.int32)}
    if graph.weights is not None:
        arrays["weights"] = graph.weights
    if graph.names is not None:
        arrays["names"] = np.array(list(map(str, graph.names)))
    buffer = io.BytesIO()
    np.savez(buffer, n=graph.n, p=graph.p, is_dense=graph.is_dense, **arrays)  # type: ignore[arg-type]
    return base64.b64encode(buffer.getvalue()).decode()
