"""Maximum clique: an independent set of the complement."""

import numpy as np

from lowdeg_bench import Graph, InvalidSet, Skip, VertexWeightProblem
from lowdeg_bench.kernels import Array

MAX_COMPLEMENT_VERTICES = 100_000  # the complement takes n^2 / 8 bytes


class Clique(VertexWeightProblem):
    """The largest or heaviest set of pairwise adjacent vertices.

    An independent-set algorithm runs on the complement, which is built untimed.

    Parameters
    ----------
    weighted
        Whether vertex weights count. Until it is stated, a graph with unequal weights is refused.

    Examples
    --------
    >>> Clique().reduce_graph(Graph.from_edges(3, [(0, 1), (1, 2)])).edges().tolist()
    [[0, 2]]
    """

    name = "clique"
    alternative_names = ("max_clique", "maximum_clique")
    solution_name = "a clique"
    has_reduction = True

    def verify(self, graph: Graph, mask: Array) -> None:
        vertices = np.flatnonzero(mask)
        for u in vertices.tolist():
            neighbors = graph.neighbors(u)
            if np.count_nonzero(mask[neighbors]) < len(vertices) - 1:
                v = np.setdiff1d(vertices, [u, *neighbors])[0]
                raise InvalidSet(
                    "not a clique: vertices {} and {} are not adjacent", vertices=(u, v)
                )

    def reduce_graph(self, graph: Graph) -> Graph:
        if graph.n > MAX_COMPLEMENT_VERTICES:
            raise Skip(
                f"the complement takes at most {MAX_COMPLEMENT_VERTICES:,} vertices, and the graph "
                f"has {graph.n:,}; use an algorithm that lists clique in its problems"
            )
        return graph.to_complement()
