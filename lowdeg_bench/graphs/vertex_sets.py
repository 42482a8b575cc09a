"""Conversion of an algorithm's answer to a vertex mask, and independence checks."""

from collections.abc import Iterable, Mapping
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from lowdeg_bench.errors import InvalidSet
from lowdeg_bench.kernels import (
    Adjacency,
    Array,
    count_within,
    empty_bitset,
    has_bit,
    kernel,
    mark_neighbors,
    members,
    prefetch_rows,
    set_bit,
)


def convert_to_array(answer: Any, n: int) -> Array:
    """Return the iterable `answer` as an array. A non-array is truncated to `n` + 1 items."""
    if hasattr(answer, "__array__"):
        return np.asarray(answer)
    if isinstance(answer, str):
        if answer.strip("01"):
            raise InvalidSet(f"a string must have a 0 or 1 for each vertex, not {answer[:20]!r}")
        return np.equal(np.frombuffer(answer.encode(), np.uint8), ord("1"))
    if isinstance(answer, Mapping):
        return _convert_mapping(answer, n)
    if isinstance(answer, bytes) or not isinstance(answer, Iterable):
        raise InvalidSet(f"expected an iterable of numbers, not {type(answer).__name__}")
    items = list(islice(answer, n + 1))
    try:
        return np.array(items)
    except ValueError:
        raise InvalidSet("expected an iterable of numbers, not of sequences") from None


def _convert_mapping(answer: Mapping[Any, Any], n: int) -> Array:
    """Return the mask or the vertices of `answer`, which maps vertices to 0 or 1."""
    for key, value in answer.items():
        if not (isinstance(key, Integral) and np.ndim(value) == 0 and value in (0, 1)):
            raise InvalidSet(
                f"a dictionary must map vertex numbers to 0 or 1, not {key!r:.20} to {value!r:.20}"
                "; return the selected vertices as a list"
            )
    if len(answer) != n and all(answer.values()):
        return np.array(list(answer), np.int64)
    if missing := set(range(len(answer))).difference(answer):
        raise InvalidSet(
            f"the dictionary has no vertex {min(missing)}; give every vertex, numbered from 0, "
            "or only the selected ones"
        )
    return np.array([answer[v] for v in range(len(answer))], bool)


def is_binary_mask(array: Array) -> bool:
    """Return whether `array` has only zeros and ones, and cannot be distinct vertices."""
    if array.ndim != 1 or array.dtype.kind not in "iuf" or not len(array):
        return False
    if array[0] not in (0, 1) or array[-1] not in (0, 1) or not np.isin(array, (0, 1)).all():
        return False
    return len(array) > 2 or (len(array) == 2 and array[0] == array[1])


def convert_to_mask(answer: Any, n: int) -> Array:
    """Return a new mask for `answer`, a mask or distinct vertices, or raise `InvalidSet`."""
    array = convert_to_array(answer, n)
    if array.ndim != 1:
        raise InvalidSet(f"expected vertex numbers or a mask, not an array of shape {array.shape}")
    is_one_vertex_mask = n == 1 and array.tolist() == [1]
    if array.dtype == bool or is_one_vertex_mask or (len(array) == n and is_binary_mask(array)):
        if len(array) != n:
            raise InvalidSet(f"the mask has {len(array)} entries for {n} vertices")
        return np.not_equal(array, False)
    mask = np.zeros(n, bool)
    if not len(array):
        return mask
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise FloatingPointError("the answer contains a value that is not finite")
    if array.dtype.kind not in "iu":
        hint = "; for one value for each vertex, return values > 0.5" if len(array) == n else ""
        raise InvalidSet(f"vertex numbers must be integers, not {array.dtype.name}{hint}")
    if (position := _mark_vertices(array.astype(np.int64), mask)) >= 0:
        v = array[position]
        if not 0 <= v < n:
            hint = "; for spins, return spins > 0 or spins < 0" if v == -1 else ""
            raise InvalidSet(f"vertex {v} is out of range: the vertices are 0 to {n - 1}{hint}")
        hint = f"; a mask needs {n} entries, not {len(array)}" if is_binary_mask(array) else ""
        raise InvalidSet(f"vertex {v} is repeated{hint}")
    return mask


@kernel
def _mark_vertices(vertices: Array, mask: Array) -> int:
    """Set `mask` at `vertices`. Return the first repeated or out-of-range one's index, or -1."""
    for position in range(len(vertices)):
        v = vertices[position]
        if not 0 <= v < len(mask) or mask[v]:
            return position
        mask[v] = True
    return -1


@kernel
def drop_conflicts(adjacency: Adjacency, mask: Array) -> tuple[int, int]:
    """Remove both ends of each edge within `mask`. Return the kept and dropped vertex counts."""
    bitset = empty_bitset(len(mask))
    for v in range(len(mask)):
        bitset[v >> 6] |= np.uint64(mask[v]) << np.uint64(v & 63)
    vertices = members(bitset)
    dropped_count = 0
    for position in range(len(vertices)):
        prefetch_rows(adjacency, vertices, position)
        if count_within(adjacency, vertices[position], bitset):
            mask[vertices[position]] = False
            dropped_count += 1
    return len(vertices) - dropped_count, dropped_count


@kernel
def run_first_fit(adjacency: Adjacency, order: Array) -> Array:
    n = len(adjacency.indptr) - 1
    selected, blocked = empty_bitset(n), empty_bitset(n)
    # Rows are prefetched within a chunk of the vertices that were not blocked when it was filled.
    chunk = np.empty(512, np.int32)
    index = 0
    while index < len(order):
        count = 0
        while count < len(chunk) and index < len(order):
            v = order[index]
            if not 0 <= v < n:
                raise ValueError("order contains a vertex that is out of range")
            chunk[count] = v
            count += not has_bit(blocked, v)
            index += 1
        candidates = chunk[:count]
        for position in range(count):
            prefetch_rows(adjacency, candidates, position)
            if not has_bit(blocked, candidates[position]):
                set_bit(selected, candidates[position])
                mark_neighbors(adjacency, candidates[position], blocked)
    return members(selected)
