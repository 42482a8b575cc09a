"""A sampled test for local cliques, on which reductions and clique covers depend."""

from lowdeg_bench import Graph
from lowdeg_bench.kernels import (
    Adjacency,
    clear_bit,
    count_within,
    empty_bitset,
    kernel,
    neighbors,
    row_buffer,
    set_bit,
)

_SAMPLE_SIZE = 101
_MIN_FRACTION = 0.1
_MAX_DENSITY = 0.1  # well below 1/2, where a random graph would pass the test


def has_local_structure(graph: Graph) -> bool:
    """Return whether `graph` is sparse, and many vertices share half their neighbours with one.

    That holds in meshes, geometric graphs and encodings of formulas, but not in random graphs.
    """
    if graph.num_edges > _MAX_DENSITY * graph.n * graph.n / 2:
        return False
    return _estimate_clustered_fraction(graph.adjacency, graph.n + graph.num_edges) >= _MIN_FRACTION


@kernel
def _estimate_clustered_fraction(adjacency: Adjacency, max_reads: int) -> float:
    indptr = adjacency.indptr
    n, buffer = len(indptr) - 1, row_buffer(adjacency)
    marked, sample_count, clustered_count = empty_bitset(n), 0, 0
    while sample_count < min(n, _SAMPLE_SIZE) and max_reads > 0:
        # Multiples of the golden ratio are spread evenly, however early the loop ends.
        row = neighbors(adjacency, int(sample_count * 0.6180339887 % 1 * n), buffer)
        for u in row:
            set_bit(marked, u)
        for u in row:
            max_reads -= indptr[u + 1] - indptr[u]
            if len(row) > 1 and 2 * count_within(adjacency, u, marked) >= len(row) - 1:
                clustered_count += 1
                break
        for u in row:
            clear_bit(marked, u)
        sample_count += 1
    return clustered_count / max(sample_count, 1)
