"""Drawing G(n, p), as the lower triangle of either storage."""

import math

import numpy as np

from lowdeg_bench import Graph
from lowdeg_bench.kernels import Array, fill_exponentials, kernel, random_word, stream_key


def sample_gnp(n: int, p: float, rng: np.random.Generator) -> Graph:
    """Return a sample of G(`n`, `p`), in time linear in the size of its storage."""
    if p >= Graph.DENSE_FROM:
        return Graph.from_lower_bits(sample_bits(n, p, rng), p)
    # The lower lists are drawn into the second half of the array that will hold the whole graph.
    max_edges = get_max_edges(n, p)
    buffer = np.empty(2 * max_edges, np.int32)
    return Graph.from_lower(*sample_lists(buffer[max_edges:], n, p, rng), p, room=buffer)


def sample_bits(n: int, p: float, rng: np.random.Generator) -> Array:
    bits = np.empty((n, (n + 63) // 64), np.uint64)
    _draw_bits(stream_key(rng), p, bits)
    return bits


def get_max_edges(n: int, p: float) -> int:
    """Return an edge count that G(`n`, `p`) exceeds with probability below e^-60 (Bernstein)."""
    mean = p * n * (n - 1) / 2
    return int(mean + 12 * math.sqrt(mean)) + 64


def sample_lists(lower: Array, n: int, p: float, rng: np.random.Generator) -> tuple[Array, Array]:
    key = stream_key(rng)
    counts = np.zeros(n, np.int32)
    edge_count = _draw_lists(key, p, counts, lower) if p and n > 1 else 0
    return counts, lower[:edge_count]


@kernel
def _draw_lists(key: np.uint64, p: float, counts: Array, lower: Array) -> int:
    """Fill `counts` and `lower` by geometric gaps over the pairs (0,1), (0,2), (1,2), (0,3), ..."""
    scale = -1 / math.log1p(-p)
    exponentials = np.empty(min(len(lower), 256))
    u, v, edge_count = -1, 1, 0
    while edge_count < len(lower):
        fill_exponentials(key, edge_count, exponentials)
        for exponential in exponentials[: len(lower) - edge_count]:
            u += 1 + int(min(exponential * scale, 2.0**62))
            # The first step to the next row has no branch, which would be mispredicted in each row.
            is_row_end = u >= v
            u = u - v if is_row_end else u
            v += is_row_end
            while u >= v and v < len(counts):
                u -= v
                v += 1
            if v >= len(counts):
                return edge_count
            lower[np.uint64(edge_count)] = u
            counts[np.uint64(v)] += 1
            edge_count += 1
    raise OverflowError("the sampled edge count exceeds len(lower)")


@kernel
def _draw_bits(key: np.uint64, p: float, bits: Array) -> None:
    """Fill `bits` by comparing 64 uniform numbers with `p` at once, one binary digit at a time."""
    counter = 0
    for v in range(len(bits)):
        for index in range(v // 64 + 1):
            below, tied, digits = np.uint64(0), ~np.uint64(0), p
            while tied and digits:
                word = random_word(key, counter)
                counter += 1
                digits *= 2
                if digits >= 1:
                    digits -= 1
                    below |= tied & ~word
                    tied &= word
                else:
                    tied &= ~word
            bits[v, index] = below
