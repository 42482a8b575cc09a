"""Primitives with which a numba kernel works on either graph storage. Public, for plugins.

A set of vertices is a *bitset*: a uint64 array in which bit v % 64 of word v // 64 is vertex v.

Kernels cast to `np.uint64` for two reasons. numba turns a mix of signed and unsigned 64-bit
integers into a float, so every operand of a word's arithmetic must be unsigned. And it checks each
signed index for a negative value, to count from the end, which an unsigned index avoids.
"""

from lowdeg_bench.kernels.adjacency import (
    Adjacency,
    count_within,
    is_dense,
    mark_neighbors,
    neighbors,
    neighbors_within,
    prefetch_rows,
    row_buffer,
)
from lowdeg_bench.kernels.bitsets import (
    clear_bit,
    empty_bitset,
    has_bit,
    members,
    set_bit,
    unpack_word,
)
from lowdeg_bench.kernels.cache import CACHE_FOLDER
from lowdeg_bench.kernels.compiler import Array, borrowing, inline, instruction, kernel, lean
from lowdeg_bench.kernels.instructions import first_element, popcount, prefetch, trailing_zeros
from lowdeg_bench.kernels.memory import aligned_empty
from lowdeg_bench.kernels.streams import (
    fill_exponentials,
    random_below,
    random_exponential,
    random_unit,
    random_word,
    stream_key,
)
from lowdeg_bench.kernels.warm_up import compile_in_parallel, get_compile_seconds

__all__ = [
    "CACHE_FOLDER",
    "Adjacency",
    "Array",
    "aligned_empty",
    "borrowing",
    "clear_bit",
    "compile_in_parallel",
    "count_within",
    "empty_bitset",
    "fill_exponentials",
    "first_element",
    "get_compile_seconds",
    "has_bit",
    "inline",
    "instruction",
    "is_dense",
    "kernel",
    "lean",
    "mark_neighbors",
    "members",
    "neighbors",
    "neighbors_within",
    "popcount",
    "prefetch",
    "prefetch_rows",
    "random_below",
    "random_exponential",
    "random_unit",
    "random_word",
    "row_buffer",
    "set_bit",
    "stream_key",
    "trailing_zeros",
    "unpack_word",
]
