"""Omega: all the randomness that an algorithm may use, fixed before it sees an edge."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from operator import index
from typing import Any

import numpy as np

from lowdeg_bench.graphs.frozen import freeze
from lowdeg_bench.kernels import Array, kernel, random_unit


def derive_seed(*parts: str | int) -> int:
    """Return a 128-bit seed that depends only on `parts` and their order.

    Use it for randomness of your own. numpy's seed sequences confuse [1, 2] with [1, 2, 0].

    Parameters
    ----------
    *parts
        Strings and integers that name what the seed is for.

    Examples
    --------
    >>> derive_seed("pilot", 1) != derive_seed("pilot", 1, 0)
    True
    """
    text = repr([part if isinstance(part, str) else index(part) for part in parts])
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())


@dataclass(frozen=True, eq=False)
class Randomness:
    """The paper's omega: all the randomness that an algorithm may use.

    Every algorithm in a trial gets the same one, and it never depends on the edges. So stability
    can be measured by holding it fixed while the graph changes. Build one with a `from_` method.

    Parameters
    ----------
    labels
        Independent uniform numbers in [0, 1), one for each vertex.
    order
        The vertices by increasing label, with ties broken by vertex number.
    rank
        Each vertex's position in `order`.
    entropy
        The integer that determines `rng` and `seed`.

    Examples
    --------
    >>> Randomness.from_labels([0.7, 0.1, 0.4]).order.tolist()
    [1, 2, 0]
    """

    labels: Array
    order: Array = field(repr=False)
    rank: Array = field(repr=False)
    entropy: int

    @classmethod
    def from_seed(cls, n: int, seed: int) -> "Randomness":
        """Draw labels for `n` vertices, independent of `numpy.random.default_rng(seed)`."""
        labels, keys = np.empty(n), np.empty(n, np.uint64)
        shift = index(n).bit_length()
        _draw_labels(np.uint64(derive_seed("labels", seed) >> 64), shift, labels, keys)
        keys.sort()
        order, rank = _unpack_order(keys, shift, labels)
        return cls(freeze(labels), freeze(order), freeze(rank), index(seed))

    @classmethod
    def from_labels(cls, labels: Any) -> "Randomness":
        """Build omega from `labels`, which also seed `rng`."""
        values = np.array(labels, np.float64)
        if values.ndim != 1 or not ((values >= 0) & (values <= 1)).all():
            raise ValueError("labels must be one number between 0 and 1 for each vertex")
        order = np.argsort(values, kind="stable").astype(np.int32)
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        entropy = derive_seed(hashlib.sha256(values.data).hexdigest())
        return cls(freeze(values), freeze(order), freeze(rank), entropy)

    @cached_property
    def rng(self) -> np.random.Generator:
        """A generator that is in its starting state at each call of an algorithm."""
        return np.random.Generator(np.random.PCG64(derive_seed("rng", self.entropy)))

    @property
    def seed(self) -> int:
        """A seed for other libraries, below 2^31."""
        return self.entropy % 2**31

    def rewound(self) -> "Randomness":
        """Return the same omega, with `rng` in its starting state."""
        return Randomness(self.labels, self.order, self.rank, self.entropy)


@kernel
def _draw_labels(key: np.uint64, shift: int, labels: Array, keys: Array) -> None:
    """Fill `labels`, and `keys` with each label's leading bits above `shift` bits of its vertex.

    Sorting these keys is several times faster than an argsort of the labels.
    """
    for v in range(len(labels)):
        labels[v] = random_unit(key, v)
        leading_bits = np.uint64(np.int64(labels[v] * 2.0**63)) >> np.uint64(shift)
        keys[v] = leading_bits << np.uint64(shift) | np.uint64(v)


def _unpack_order(keys: Array, shift: int, labels: Array) -> tuple[Array, Array]:
    """Return the order and the ranks of the sorted `keys`, which are overwritten to hold them."""
    order, rank = keys.view(np.int32).reshape(2, len(keys))
    _fill_order(keys, shift, labels, order, rank)
    return order, rank


@kernel
def _fill_order(keys: Array, shift: int, labels: Array, order: Array, rank: Array) -> None:
    vertex_mask = (np.uint64(1) << np.uint64(shift)) - np.uint64(1)
    previous_key, tie_start = np.uint64(0), 0
    for i in range(len(keys)):
        key = keys[i]
        if key ^ previous_key > vertex_mask:
            tie_start = i
        v, j, previous_key = np.int32(key & vertex_mask), i, key
        # Insertion sort among the labels that have the same leading bits.
        while j > tie_start and labels[order[j - 1]] > labels[v]:
            order[j] = order[j - 1]
            j -= 1
        order[j] = v
    for i in range(len(keys)):
        rank[order[i]] = i
