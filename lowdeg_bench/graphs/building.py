"""Kernels that build each graph storage from a lower triangle, or from the other storage."""

import numpy as np

from lowdeg_bench.kernels import (
    Adjacency,
    Array,
    inline,
    kernel,
    neighbors,
    popcount,
    prefetch,
    row_buffer,
    set_bit,
)

_MAX_BUCKET_BITS = 11  # 2,048 rows of a sparse graph fit in a level 2 cache
_PREFETCH_DISTANCE = 16  # in int32 entries: one cache line


@kernel
def encode_pairs(edges: Array) -> Array:
    """Return the key v << 32 | u of each of `edges` with ends u < v. Loops are dropped."""
    keys = np.empty(len(edges), np.int64)
    count = 0
    for i in range(len(edges)):
        u, v = np.int64(edges[i, 0]), np.int64(edges[i, 1])
        keys[count] = max(u, v) << 32 | min(u, v)
        if u != v:
            count += 1
    return keys[:count]


@kernel
def split_keys(n: int, keys: Array) -> tuple[Array, Array]:
    """Return the `counts` and `lower` of `Graph.from_lower` for sorted `keys`, less duplicates."""
    counts = np.zeros(n, np.int32)
    lower = np.empty(len(keys), np.int32)
    size = 0
    for i in range(len(keys)):
        if i == 0 or keys[i] != keys[i - 1]:
            counts[keys[i] >> 32] += 1
            lower[size] = keys[i] & 0xFFFFFFFF
            size += 1
    return counts, lower[:size]


def fill_symmetric_csr(counts: Array, lower: Array, indptr: Array, indices: Array) -> bool:
    """Fill the CSR arrays `indptr` and `indices` from the lower triangle `counts` and `lower`.

    Return False unless each vertex's neighbors are strictly increasing and less than the vertex.
    `lower` may lie in the second half of `indices`.

    Writing each mirrored entry directly to its row would miss the cache every time. So this is a
    radix sort in two passes: by bucket of 2^shift consecutive rows, and then within each bucket.
    """
    # A mirrored entry has its column and the low `shift` bits of its row in one 32-bit word.
    shift = min(_MAX_BUCKET_BITS, 32 - len(counts).bit_length())
    upper_counts = np.zeros((len(counts) >> shift) + 1, np.int64)
    if not _partition_entries(counts, lower, shift, upper_counts, indices):
        return False
    _sort_buckets(counts, shift, upper_counts, indptr, indices)
    return True


@kernel
def _partition_entries(
    counts: Array, lower: Array, shift: int, upper_counts: Array, indices: Array
) -> bool:
    """Write each bucket's mirrored entries and then its lower entries to its range of `indices`.

    Count the former in `upper_counts`, and return whether `counts` and `lower` are valid. When
    entry i of m is read, no index above m + i is written, so no unread entry is overwritten.
    """
    n, row_mask = len(counts), (1 << shift) - 1
    for i in range(len(lower)):
        if not 0 <= lower[i] < n:
            return False
        upper_counts[np.uint64(lower[i] >> shift)] += 1
    cursors = np.empty(len(upper_counts), np.uint64)
    end = offset = 0
    for v in range(n):
        if not v & row_mask:
            cursors[v >> shift] = end + offset
            offset += upper_counts[v >> shift]
        start, end, previous = end, end + counts[v], -1
        if not start <= end <= len(lower):
            return False
        for i in range(start, end):
            u = int(np.int64(lower[np.uint64(i)]))
            if not previous < u < v:
                return False
            bucket = np.uint64(u >> shift)
            slot = cursors[bucket]
            cursors[bucket] = slot + np.uint64(1)
            prefetch(indices, np.int64(slot) + _PREFETCH_DISTANCE)
            indices[slot] = v << shift | u & row_mask
            indices[np.uint64(offset + i)] = u
            previous = u
    return end == len(lower)


@kernel
def _sort_buckets(
    counts: Array, shift: int, upper_counts: Array, indptr: Array, indices: Array
) -> None:
    """Rearrange each bucket that `_partition_entries` wrote into its rows, and fill `indptr`."""
    row_mask = (1 << shift) - 1
    max_count = 0
    for upper_count in upper_counts:
        max_count = max(max_count, upper_count)
    words = np.empty(max_count, np.uint32)
    cursors = np.empty(min(row_mask + 1, len(counts)), np.uint64)
    indptr[0] = 0
    for first in range(0, len(counts), row_mask + 1):
        upper_count, slot = upper_counts[first >> shift], indptr[first]
        for i in range(len(cursors)):
            cursors[i] = 0
        for i in range(upper_count):
            words[i] = word = np.uint32(indices[np.uint64(slot + i)])
            cursors[np.uint64(word & row_mask)] += np.uint64(1)
        source = slot + upper_count
        for v in range(first, min(first + row_mask + 1, len(counts))):
            row, lower_count = np.uint64(v - first), counts[np.uint64(v)]
            for i in range(lower_count):
                indices[np.uint64(slot + i)] = indices[np.uint64(source + i)]
            source += lower_count
            upper_start = slot + lower_count
            slot = upper_start + np.int64(cursors[row])
            cursors[row], indptr[np.uint64(v + 1)] = upper_start, slot
        for i in range(upper_count):
            word = words[i]
            row = np.uint64(word & row_mask)
            cursor = cursors[row]
            cursors[row] = cursor + np.uint64(1)
            indices[cursor] = word >> shift


@inline
def _transpose_block(block: Array) -> None:
    """Transpose the 64 x 64 bits of `block` by swapping ever smaller off-diagonal quadrants."""
    width, mask = 32, np.uint64(0xFFFFFFFF)
    while width:
        for base in range(0, 64, 2 * width):
            for i in range(base, base + width):
                j, k = np.uint64(i), np.uint64(i + width)
                swapped = ((block[j] >> np.uint64(width)) ^ block[k]) & mask
                block[j] ^= swapped << np.uint64(width)
                block[k] ^= swapped
        width >>= 1
        mask ^= mask << np.uint64(width)


@kernel
def fill_symmetric_bits(bits: Array) -> Array:
    """Overwrite all but the lower triangle of `bits` with its transpose, and return `indptr`."""
    n, word_count = bits.shape
    block = np.empty(64, np.uint64)
    for row in range(word_count):
        height = min(64, n - 64 * row)
        for i in range(height):
            bits[64 * row + i, row] &= (np.uint64(1) << np.uint64(i)) - np.uint64(1)
    # Eight block rows at a time, so that whole cache lines are written.
    for band in range(0, word_count, 8):
        for column in range(min(band + 8, word_count)):
            for row in range(max(band, column), min(band + 8, word_count)):
                for i in range(64):
                    block[i] = bits[64 * row + i, column] if 64 * row + i < n else np.uint64(0)
                _transpose_block(block)
                for i in range(min(64, n - 64 * column)):
                    lower_word = bits[64 * column + i, row] if row == column else np.uint64(0)
                    bits[64 * column + i, row] = block[i] | lower_word
    indptr = np.zeros(n + 1, np.int64)
    for v in range(n):
        degree = 0
        for index in range(word_count):
            degree += popcount(bits[v, index])
        indptr[v + 1] = indptr[v] + degree
    return indptr


@kernel
def fill_bits(adjacency: Adjacency, bits: Array) -> None:
    buffer = row_buffer(adjacency)
    for v in range(len(bits)):
        row = bits[v]
        for u in neighbors(adjacency, v, buffer):
            set_bit(row, u)


@kernel
def fill_indices(adjacency: Adjacency, indices: Array) -> None:
    buffer = row_buffer(adjacency)
    slot = 0
    for v in range(len(adjacency.indptr) - 1):
        for u in neighbors(adjacency, v, buffer):
            indices[slot] = u
            slot += 1


@kernel
def fill_edges(adjacency: Adjacency, edges: Array) -> None:
    buffer = row_buffer(adjacency)
    count = 0
    for u in range(len(adjacency.indptr) - 1):
        for v in neighbors(adjacency, u, buffer):
            if u < v:
                edges[count, 0], edges[count, 1] = u, v
                count += 1
