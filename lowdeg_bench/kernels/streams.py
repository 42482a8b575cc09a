"""Random numbers for kernels: SplitMix64, addressed by a key and a counter.

numpy promises only a bit generator's raw words across versions, so everything random in a kernel
comes from one such word. A stream has no state: the same key and counter give the same number.
"""

from typing import Any

import numpy as np

from lowdeg_bench.kernels.compiler import Array, borrowing, inline


def stream_key(rng: np.random.Generator) -> np.uint64:
    """Draw the key of a new stream. Call it outside the kernel.

    Parameters
    ----------
    rng
        The generator to draw from, such as `omega.rng`.

    Examples
    --------
    >>> stream_key(np.random.default_rng(1)).dtype.name
    'uint64'
    """
    return np.uint64(rng.bit_generator.random_raw())


@inline
def random_word(key: np.uint64, counter: int) -> Any:
    """Return 64 random bits.

    Parameters
    ----------
    key
        The stream, from `stream_key`.
    counter
        The index of the number in the stream.

    Examples
    --------
    >>> hex(random_word(np.uint64(0), 1))
    '0xe220a8397b1dcdaf'
    """
    z = np.uint64(key) + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inline
def random_unit(key: np.uint64, counter: int) -> float:
    """Return a uniform number in [0, 1).

    Parameters
    ----------
    key
        The stream, from `stream_key`.
    counter
        The index of the number in the stream.

    Examples
    --------
    >>> round(random_unit(np.uint64(0), 1), 4)
    0.8833
    """
    return float(np.int64(random_word(key, counter) >> np.uint64(11))) * 2.0**-53


@inline
def random_below(key: np.uint64, counter: int, bound: int) -> int:
    """Return a uniform integer in 0 ... bound - 1, with a relative bias below bound / 2^52.

    Parameters
    ----------
    key
        The stream, from `stream_key`.
    counter
        The index of the number in the stream.
    bound
        The number of choices.

    Examples
    --------
    >>> random_below(np.uint64(0), 1, 10)
    8
    """
    return int(random_unit(key, counter) * bound)


@inline
def random_exponential(key: np.uint64, counter: int) -> float:
    """Return -ln(1 - `random_unit`), to a relative error of 1e-15.

    Unlike the C library's logarithm, this one vectorises and is the same on every platform.

    Parameters
    ----------
    key
        The stream, from `stream_key`.
    counter
        The index of the number in the stream.

    Examples
    --------
    >>> round(random_exponential(np.uint64(0), 1), 3)
    2.148
    """
    return _compute_negative_log(1 - random_unit(key, counter))


@borrowing
def fill_exponentials(key: np.uint64, start: int, values: Array) -> None:
    """Set each `values[i]` to `random_exponential(key, start + i)`, faster than a loop of calls.

    Parameters
    ----------
    key
        The stream, from `stream_key`.
    start
        The index of the first number in the stream.
    values
        A float64 array. A few hundred entries are fastest.

    Examples
    --------
    >>> fill_exponentials(np.uint64(0), 1, values := np.empty(2))
    >>> values.round(3).tolist()
    [2.148, 0.565]
    """
    # Two short loops let the processor overlap more iterations than one long loop does.
    for i in range(len(values)):
        values[i] = 1 - random_unit(key, start + i)
    for i in range(len(values)):
        values[i] = _compute_negative_log(values[i])


@inline
def _compute_negative_log(x: float) -> float:
    """Return -ln `x`, from `x` = 2^e m with m near 1, and ln m = 2 artanh((m - 1)/(m + 1))."""
    bits = np.float64(x).view(np.int64)
    e = (bits - 0x3FE6A09E667F3BCD) >> 52  # the bits of sqrt(1/2)
    m = np.int64(bits - (e << 52)).view(np.float64)
    s = (m - 1) / (m + 1)
    z = s * s
    tail = 1 / 11 + z * (1 / 13 + z * (1 / 15 + z * (1 / 17 + z * (1 / 19))))
    power_series = 1 + z * (1 / 3 + z * (1 / 5 + z * (1 / 7 + z * (1 / 9 + z * tail))))
    return float(np.int32(-e) * 0.6931471805599453 - 2 * s * power_series)
