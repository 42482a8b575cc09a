"""Tests of the product with the centred adjacency matrix."""

import numpy as np
import pytest

import lowdeg_bench as lb
from lowdeg_plugins.algorithms.matrices import multiply_centered


@pytest.mark.parametrize("n", [2, 63, 64, 65, 200])
def test_multiply_centered_matches_matrix_product_in_both_storages(n):
    rng = np.random.default_rng(n)
    graph = lb.model("gnp", n=n, p=0.4).sample(rng)
    x = rng.normal(size=n) * (rng.random(n) < 0.8)
    matrix = graph.to_scipy().toarray() - 0.4 * (1 - np.eye(n))

    dense, sparse = (
        multiply_centered(stored.adjacency, 0.4, -2.0, x)
        for stored in (graph.to_dense(), graph.to_sparse())
    )

    assert dense == pytest.approx(-2 * matrix @ x)
    assert dense.tolist() == sparse.tolist()
