"""The log that maps an independent set of a reduced graph back to the graph before the rules.

A record has *alternatives* and a default vertex. An alternative is a vertex of the reduced graph,
its *host*, that represents some vertices of the earlier graph, its members. The hosts of one record
form a clique. If a host is in the set, its members replace it. Otherwise the default is added.
"""

from lowdeg_bench.kernels import Array, borrowing, lean
from lowdeg_plugins.algorithms.solvers.reductions.mutable_graph import (
    LOG_END,
    NO_VERTEX,
    MutableGraph,
)


@borrowing
def append_to_log(graph: MutableGraph, value: int) -> None:
    """Append `value` to the log.

    A record is each alternative as (members..., member count, host), then the number of
    alternatives, then the default or NO_VERTEX.
    """
    graph.log[graph.counters[LOG_END]] = value
    graph.counters[LOG_END] += 1


@lean
def lift_mask(log: Array, mask: Array) -> None:
    """Apply the records of `log`, last first, to the vertex `mask`."""
    end = len(log)
    while end:
        alternative_count, default = log[end - 2], log[end - 1]
        end, first_member, member_count = end - 2, 0, 0
        for _ in range(alternative_count):
            count, host = log[end - 2], log[end - 1]
            end -= count + 2
            if mask[host]:
                mask[host], first_member, member_count = False, end, count
        for index in range(first_member, first_member + member_count):
            mask[log[index]] = True
        if not member_count and default != NO_VERTEX:
            mask[default] = True
