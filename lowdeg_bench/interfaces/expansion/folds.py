"""The soft graph's sum and product over the vertices of lower, or of higher, label.

W_uv is `base_weight` = p (1 - rho) for a non-edge, and rho more for an edge. So each result is
a running total over all earlier vertices, corrected at the neighbours. Each is implemented once for
python-flint's numbers, and once as a kernel for complex floats.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from lowdeg_bench.kernels import Array, inline, kernel, prefetch

_RESCALE_BITS = 300  # bits moved from a product to its separate exponent at a time
_PREFETCH_DISTANCE = 32  # entries of `order` or `indices`
_LARGE, _SMALL = 2.0**_RESCALE_BITS, 2.0**-_RESCALE_BITS


class Side(NamedTuple):
    """A vertex order, and each vertex's neighbours that precede it in that order, as CSR."""

    order: Array
    indptr: Array
    indices: Array


def sum_side(side: Side, p: float, rho: Any, x: Array) -> Array:
    """Return, for each v, the sum of W_uv x_u over the u that precede v in `side`."""
    base_weight, out = p * (1 - rho), np.empty_like(x)
    if x.dtype == object:
        running = 0
        for v in side.order.tolist():
            out[v] = (base_weight * running + rho * sum(x[_get_row(side, v)])).mid()
            running += x[v]
    else:
        _sum_floats(side, base_weight, rho, x, out)
    return out


def multiply_side(side: Side, p: float, rho: Any, x: Array) -> Array:
    """Return, for each v, the product of (1 - W_uv x_u) over the u that precede v in `side`."""
    base_weight, out = p * (1 - rho), np.empty_like(x)
    if x.dtype == object:
        factors, running = 1 - x * base_weight, rho**0
        ratios = (factors - x * rho) / factors
        for v in side.order.tolist():
            # `mid` drops python-flint's error bounds, which grow in a long product.
            out[v] = math.prod(ratios[_get_row(side, v)], start=running).mid()
            running = (running * factors[v]).mid()
    else:
        _multiply_floats(
            side, base_weight, rho, x, np.empty_like(x), np.empty(len(x), np.int64), out
        )
    return out


def _get_row(side: Side, v: int) -> Array:
    return side.indices[side.indptr[v] : side.indptr[v + 1]]


@kernel
def _sum_floats(side: Side, base_weight: complex, rho: complex, x: Array, out: Array) -> None:
    """Write the sums to `out`. Kahan summation bounds the rounding error of the running total."""
    running, compensation = 0j, 0j
    for v in side.order:
        out[v] = base_weight * running
        increment = x[v] + compensation
        updated = running + increment
        running, compensation = updated, increment - (updated - running)
    for v in range(len(x)):
        neighbor_sum = 0j
        for index in range(side.indptr[v], side.indptr[v + 1]):
            neighbor_sum += x[np.uint64(side.indices[np.uint64(index)])]
        out[v] += rho * neighbor_sum


@kernel
def _multiply_floats(
    side: Side,
    base_weight: complex,
    rho: complex,
    x: Array,
    ratios: Array,
    exponents: Array,
    out: Array,
) -> None:
    """Write the products to `out`, using `ratios` and `exponents` as scratch space.

    A separate binary exponent is tracked, since in a dense graph the running product and its
    correction each leave the float range.
    """
    running, compensation, exponent = 1 + 0j, 0j, 0
    for position, v in enumerate(side.order):
        upcoming = side.order[min(position + _PREFETCH_DISTANCE, len(x) - 1)]
        prefetch(x, upcoming)
        prefetch(out, upcoming)
        prefetch(exponents, upcoming)
        out[v], exponents[v] = running, exponent
        increment = compensation - running * (base_weight * x[v])  # Kahan summation
        updated = running + increment
        running, compensation = updated, increment - (updated - running)
        factor, exponent_step = _get_rescaling(running)
        if exponent_step:
            running, compensation = running * factor, compensation * factor
            exponent += exponent_step
    for v in range(len(x)):
        non_edge_factor = 1 - base_weight * x[v]
        ratios[v] = 1 - rho * x[v] / non_edge_factor if non_edge_factor else np.nan
    for v in range(len(x)):
        value, exponent = out[v], exponents[v]
        for index in range(side.indptr[v], side.indptr[v + 1]):
            prefetch(ratios, side.indices[min(index + _PREFETCH_DISTANCE, len(side.indices) - 1)])
            value *= ratios[np.uint64(side.indices[np.uint64(index)])]
            factor, exponent_step = _get_rescaling(value)
            if exponent_step:
                value, exponent = value * factor, exponent + exponent_step
        out[v] = value * 2.0 ** float(exponent) if exponent else value


@inline
def _get_rescaling(z: complex) -> tuple[float, int]:
    """Return a power of two that scales a huge or tiny `z` towards 1, and the inverse exponent."""
    magnitude = abs(z.real) + abs(z.imag)
    if magnitude > _LARGE:
        return _SMALL, _RESCALE_BITS
    if magnitude < _SMALL:
        return _LARGE, -_RESCALE_BITS
    return 1.0, 0
