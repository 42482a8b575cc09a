"""CSR construction across several buckets of rows, compared with scipy."""

import numpy as np
import pytest
from scipy.sparse import coo_array

import lowdeg_bench as lb


def _draw_edges(n, shape):
    first, second = np.random.default_rng(n).integers(0, n, (2, 30_000))
    if shape == "low_hubs":
        first %= 3
    elif shape == "high_hubs":
        first = n - 1 - first % 3
    elif shape == "last_rows":
        first, second = n - 1 - first % 300, n - 1 - second % 300
    return first[first != second], second[first != second]


# From n = 2^21, a bucket has fewer rows, and a packed entry uses the sign bit of an int32.
@pytest.mark.parametrize("n", [2047, 2048, 2049, 10_000, 2**21 - 1, 2**21 + 1])
@pytest.mark.parametrize("shape", ["uniform", "low_hubs", "high_hubs", "last_rows"])
def test_from_lower_in_shared_buffer_matches_scipy(n, shape):
    first, second = _draw_edges(n, shape)
    rows, columns = np.maximum(first, second), np.minimum(first, second)
    lower = coo_array((np.ones(len(rows)), (rows, columns)), shape=(n, n)).tocsr()
    expected = (lower + lower.T).sorted_indices()
    room = np.tile(lower.indices, 2).astype(np.int32)

    counts = np.diff(lower.indptr).astype(np.int32)
    indptr, indices = lb.Graph.from_lower(counts, room[lower.nnz :], room=room).csr

    assert np.array_equal(indptr, expected.indptr)
    assert np.array_equal(indices, expected.indices)


@pytest.mark.parametrize(
    ("counts", "lower"),
    [
        ([0, 1], [-1]),
        ([0, 1], [2**30]),
        ([0, 0, 2], [1, 0]),
        ([0, 0, 2], [1, 1]),
        ([0, 2], [0]),
        ([0, 0], [0]),
        ([0, -1, 2], [0]),
    ],
)
def test_from_lower_rejects_invalid_lists(counts, lower):
    with pytest.raises(ValueError, match="strictly increasing"):
        lb.Graph.from_lower(np.array(counts, np.int32), np.array(lower, np.int32))
