"""The product of the centred adjacency matrix with a vector."""

import numpy as np

from lowdeg_bench.kernels import Adjacency, Array, borrowing, is_dense, kernel


@kernel
def multiply_centered(adjacency: Adjacency, p: float, factor: float, x: Array) -> Array:
    """Return `factor` (A - `p`) `x`, where A - p has a zero diagonal."""
    indptr, indices, bits = adjacency
    sums = np.zeros(len(x) + 63)  # padded to whole words of `bits`
    if is_dense(adjacency):
        _add_dense_rows(bits, x, sums)
    else:
        for v in range(len(x)):
            neighbor_sum = 0.0
            for u in indices[indptr[v] : indptr[v + 1]]:
                neighbor_sum += x[np.uint64(u)]
            sums[v] = neighbor_sum
    total = 0.0
    for value in x:
        total += value
    for v in range(len(x)):
        sums[v] = factor * (sums[v] - p * (total - x[v]))
    return sums[: len(x)]


@borrowing
def _add_dense_rows(bits: Array, x: Array, sums: Array) -> None:
    """Add `x[u]` to `sums` at the neighbors of each u.

    This vectorises. By symmetry each sum gets the same terms in the same order as in a sparse
    graph, so both storages round alike.
    """
    for u in range(len(x)):
        value = x[u]
        for index in range(bits.shape[1] if value else 0):
            word = bits[u, index]
            for bit in range(64):
                is_neighbor = word >> np.uint64(bit) & np.uint64(1)
                sums[np.uint64(64 * index + bit)] += value if is_neighbor else 0.0
