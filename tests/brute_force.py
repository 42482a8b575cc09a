"""The maximum weight of an independent set, by exhaustive search in exact arithmetic."""

from fractions import Fraction
from functools import cache


def compute_optimum(graph, weights=None):
    """Return the optimum for `weights`, which default to the graph's own, or else to 1."""
    weights = graph.weights if weights is None else weights
    values = [1] * graph.n if weights is None else weights.tolist()
    values = [Fraction(value) if isinstance(value, float) else value for value in values]
    rows = [0] * graph.n
    for u, v in graph.edges().tolist():
        rows[v] |= 1 << u

    @cache
    def solve(vertices):
        if not vertices:
            return 0
        v = vertices.bit_length() - 1
        rest = vertices ^ 1 << v
        return max(solve(rest), values[v] + solve(rest & ~rows[v]))

    return solve((1 << graph.n) - 1)
