"""Kernels that read a file's ordinary lines, and that map its vertex names to 0 ... n - 1.

A scan stops at any other line, which Python parses. The bytes must end in a line feed, which
stops every inner loop.
"""

from typing import NamedTuple

import numpy as np

from lowdeg_bench.kernels import Array, borrowing, kernel, lean, prefetch, random_word

TAB, NEWLINE, SPACE, QUOTE, HASH, PERCENT, SLASH, ZERO, BRACE, PLUS = b'\t\n "#%/0{+'
SPAN_BITS = 16  # a span of text is its start << SPAN_BITS | its length
_AHEAD = 16  # the prefetch distance, in items
_NAME, _POSITION = 0, 1  # the columns of a hash table


class Shape(NamedTuple):
    """An ordinary line: `tag` (if not 0), then `width` cells, two of which are vertices."""

    width: int = 2
    tag: int = 0
    delimiter: int = SPACE
    first: int = 0
    second: int = 1
    lowest: int = 0
    highest: int = 10**18
    spans: int = 0  # 1 if the vertices are any text, to be returned as spans
    numeric_extras: int = 0  # 1 if the other cells must be empty or start like a number
    nonzero_cell: int = -1  # the index of a cell that must not be the number 0


@lean
def count_lines(data: Array) -> int:
    count = 0
    for offset in range(len(data)):
        count += data[offset] == NEWLINE
    return count


@borrowing
def _get_byte(data: Array, offset: int) -> int:
    return int(np.int64(data[np.uint64(offset)]))


@borrowing
def _skip_blanks(data: Array, offset: int, delimiter: int) -> int:
    while _get_byte(data, offset) == SPACE or (_get_byte(data, offset) == TAB and delimiter != TAB):
        offset += 1
    return offset


@borrowing
def _parse_digits(data: Array, start: int) -> tuple[int, int]:
    """Return the number at `start`, or -1 if it has no digits or over 18, and its end."""
    offset, value = start, 0
    while ZERO <= _get_byte(data, offset) <= ZERO + 9:
        value = 10 * value + _get_byte(data, offset) - ZERO
        offset += 1
    return value if 0 < offset - start <= 18 else -1, offset


@borrowing
def _find_cell_end(data: Array, offset: int, delimiter: int) -> int:
    """Return the offset of the cell's end, or of a quotation mark or # in it."""
    to_end = delimiter == SPACE and _get_byte(data, offset) == BRACE  # networkx's attributes
    while _get_byte(data, offset) != NEWLINE:
        byte = _get_byte(data, offset)
        if not to_end and (byte in (delimiter, QUOTE, HASH) or (byte, delimiter) == (TAB, SPACE)):
            break
        offset += 1
    return offset


@borrowing
def _may_be_zero(data: Array, start: int, end: int) -> bool:
    """Return whether the sign and mantissa at `start` have a 0 and no other digit before `end`."""
    has_zero = False
    while start < end and PLUS <= _get_byte(data, start) <= ZERO + 9:
        if _get_byte(data, start) > ZERO:
            return False
        has_zero |= _get_byte(data, start) == ZERO
        start += 1
    return has_zero


@lean
def scan_pairs(data: Array, line: int, shape: Shape, pairs: Array, count: int) -> tuple[int, int]:
    """Append ordinary lines to `pairs[:count]`. Return the stop offset and the new count."""
    width, tag, delimiter, first, second, lowest, highest, spans, numeric_extras = shape[:-1]
    while line < len(data):
        offset = _skip_blanks(data, line, delimiter)
        byte = _get_byte(data, offset)
        if byte == NEWLINE:
            line = offset + 1
            continue
        if byte == PERCENT or (byte == SLASH and _get_byte(data, offset + 1) == SLASH):
            break
        if tag:
            if byte != tag or _get_byte(data, offset + 1) > SPACE:
                break
            offset = _skip_blanks(data, offset + 1, delimiter)
        for cell in range(width):
            start, is_vertex = offset, cell in (first, second)
            if is_vertex and spans:
                offset = _find_cell_end(data, offset, delimiter)
                is_valid = 0 < offset - start < 1 << SPAN_BITS
                value = start << SPAN_BITS | (offset - start)
                pairs[np.uint64(count), np.uint64(cell == second)] = value
            elif is_vertex:
                value, offset = _parse_digits(data, start)
                padded = _get_byte(data, start) == ZERO and offset > start + 1
                is_valid = not padded and lowest <= value <= highest
                pairs[np.uint64(count), np.uint64(cell == second)] = value
            else:
                offset = _find_cell_end(data, offset, delimiter)
                byte = _get_byte(data, start)
                is_numeric = offset == start or PLUS <= byte <= ZERO + 9 or byte == BRACE
                is_zero = cell == shape.nonzero_cell and _may_be_zero(data, start, offset)
                is_valid = (is_numeric or not numeric_extras) and not is_zero
            if not is_valid:
                return line, count
            end = offset
            offset = _skip_blanks(data, offset, delimiter)
            if cell == width - 1:
                has_cell = delimiter != SPACE or end > start
                is_valid = has_cell and _get_byte(data, offset) == NEWLINE
            elif delimiter == SPACE:
                is_valid = offset > end
            elif _get_byte(data, offset) == delimiter:
                offset = _skip_blanks(data, offset + 1, delimiter)
            else:
                is_valid = False
            if not is_valid:
                return line, count
        count += 1
        line = offset + 1
    return line, count


@lean
def scan_lists(
    data: Array, offset: int, n: int, leading: int, step: int, pairs: Array
) -> tuple[int, int, int]:
    """Read up to n METIS lines: `leading` weights, then a neighbor in every `step` words.

    Return the stop offset (at a bad word, or at the end of a line that lacks one), the
    number of whole lines, and the number of (vertex, neighbor) pairs, which count from 0.
    """
    v, count = 0, 0
    while v < n and offset < len(data):
        offset = _skip_blanks(data, offset, SPACE)
        if _get_byte(data, offset) in (PERCENT, HASH):
            while _get_byte(data, offset) != NEWLINE:
                offset += 1
        else:
            weights = leading
            while _get_byte(data, offset) != NEWLINE:
                if weights:
                    if not PLUS <= _get_byte(data, offset) <= ZERO + 9:
                        return offset, v, count
                    while _get_byte(data, offset) > SPACE:
                        offset += 1
                    weights -= 1
                else:
                    u, end = _parse_digits(data, offset)
                    if not 1 <= u <= n or _get_byte(data, end) > SPACE:
                        return offset, v, count
                    pairs[np.uint64(count), 0], pairs[np.uint64(count), 1] = v, u - 1
                    count += 1
                    offset, weights = end, step - 1
                offset = _skip_blanks(data, offset, SPACE)
            if weights:
                return offset, v, count
            v += 1
        offset += 1
    return offset, v, count


def rank_ids(ids: Array) -> Array:
    """Replace each number by its position among the distinct ones, and return those, sorted."""
    flat = ids.reshape(-1)
    if (top := int(flat.max())) < 4 * len(flat) + 10**6:
        seen = np.zeros(top + 1, bool)
        seen[flat] = True
        names = np.flatnonzero(seen)
        if len(names) == top + 1 - names[0]:
            flat -= names[0]
        else:
            np.take(seen.cumsum() - 1, flat, out=flat, mode="clip")
        return names
    ordered = np.sort(flat)  # np.unique is many times slower
    names = ordered.compress(np.append(True, ordered[1:] != ordered[:-1]))
    _rank_by_hashing(flat, names, np.full((2 << len(names).bit_length(), 2), -1))
    return names


def index_spans(data: bytes, spans: Array) -> tuple[Array, tuple[str, ...]] | None:
    """Return `spans` as indexes into their distinct texts, in the order of first occurrence.

    Return None if two texts share a hash, or differ only in trailing whitespace.
    """
    ids, checksums = _hash_spans(np.frombuffer(data, np.uint8), spans.ravel())
    first_indexes = np.full(len(rank_ids(ids)), len(ids))
    np.minimum.at(first_indexes, ids, np.arange(len(ids)))
    order = np.argsort(first_indexes)
    starts, lengths = np.divmod(spans.ravel()[first_indexes[order]], 1 << SPAN_BITS)
    bounds = zip(starts.data, (starts + lengths).data, strict=True)
    names = tuple([data[start:end].decode().strip() for start, end in bounds])
    if (checksums[first_indexes][ids] != checksums).any() or len(set(names)) < len(names):
        return None
    return np.argsort(order)[ids].reshape(-1, 2), names


@kernel
def _hash_spans(data: Array, spans: Array) -> tuple[Array, Array]:
    """Return a non-negative hash of each span's bytes, and a second hash to detect collisions."""
    hashes, checksums = np.empty(len(spans), np.int64), np.empty(len(spans), np.uint64)
    for i in range(len(spans)):
        start, state, checksum = spans[i] >> SPAN_BITS, np.uint64(0), np.uint64(1)
        for offset in range(start, start + spans[i] % (1 << SPAN_BITS)):
            state = random_word(state, data[offset])
            checksum = (checksum ^ data[offset]) * np.uint64(0x100000001B3)  # FNV-1a
        hashes[i], checksums[i] = state >> np.uint64(1), checksum
    return hashes, checksums


@kernel
def _rank_by_hashing(ids: Array, names: Array, table: Array) -> None:
    """Replace each id by its position in `names`. `table` is 2^k rows of -1, at most half used."""
    mask = np.uint64(len(table) - 1)
    for position in range(len(names)):
        slot = random_word(np.uint64(0), names[position]) & mask
        while table[slot, _NAME] >= 0:
            slot = (slot + np.uint64(1)) & mask
        table[slot, _NAME], table[slot, _POSITION] = names[position], position
    for i in range(len(ids)):
        if i + _AHEAD < len(ids):
            prefetch(table, 2 * np.int64(random_word(np.uint64(0), ids[i + _AHEAD]) & mask))
        slot = random_word(np.uint64(0), ids[i]) & mask
        while table[slot, _NAME] != ids[i]:
            slot = (slot + np.uint64(1)) & mask
        ids[i] = table[slot, _POSITION]
