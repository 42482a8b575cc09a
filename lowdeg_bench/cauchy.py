"""The sum of an analytic function's first coefficients, by Cauchy's formula. Public, for plugins.

Let F(rho) have real coefficients c_j, and let a_j = c_j r^j. From K points on the circle of radius
r, the discrete Fourier transform gives a_j - a_(j+K) + a_(j+2K) - ... plus rounding noise, which
is about as large at every j. The sum of c_0 ... c_D takes these times r^-j, so its error is about
r^-D times the larger of the noise and the a_j past K. The last two terms of the transform show
both: they hold the noise, the a_j just before K, and, should the a_j grow again, those near 2K,
3K, ... Noise can be small in two terms by chance, so some roundings of every summand are added.

A sum whose error is too large is retried on other circles, and with more digits.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from threading import RLock
from typing import Any, NamedTuple

import numpy as np

from lowdeg_bench.kernels import Array

BLOCK = 8
"""A circle's points come in blocks of this many, which fill a processor's vector registers."""

SUM, LAST, NEXT_TO_LAST, SQUARES = range(4)
"""The rows of a tally: Cauchy's sum, the transform's last two terms, and the summands' squares."""

_TOLERANCE = 2e-7  # of the error estimate: a fifth of the documented accuracy
_ROUNDING_COUNT = 32
_FLOAT_BITS = 53
_MAXIMUM_DIGITS = 2**14
_FLINT_LOCK = RLock()

AtPoint = Callable[[Any, int], Array]
"""F(rho, count), for at least the first `count` vertices. rho is a complex or a `flint.acb`."""

OnCircle = Callable[["Circle", int], Array]
"""The tally of (circle, count) for the first `count` vertices, of shape (floats, 4, count)."""


class NotAnalytic(ArithmeticError):
    """The function has no power series with real coefficients around rho = 0.

    Examples
    --------
    >>> def modulus(rho, count):
    ...     return np.array([abs(rho)])
    >>> try:
    ...     coefficient_sums(modulus, count=1, degree=4)
    ... except NotAnalytic as error:
    ...     print(error)
    its function has no real power series around rho = 0
    """


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Set python-flint's precision to `bits`. It is global, so the block holds a lock.

    Parameters
    ----------
    bits
        The bits of each number inside the block.

    Examples
    --------
    >>> from flint import arb
    >>> with precision(200):
    ...     float(arb(2) ** 100 + 1 - 2**100)
    1.0
    """
    from flint import ctx

    with _FLINT_LOCK, ctx.workprec(bits):
        yield


class CirclePoint(NamedTuple):
    """A point of a circle, and the weights that F there has in the first three rows of a tally.

    Parameters
    ----------
    rho
        The point itself.
    in_sum
        Its weight in the sum of the coefficients.
    in_last, in_next_to_last
        Its weights in the transform's last two terms, which estimate the error.

    Examples
    --------
    >>> point = Circle(decades=1, blocks=1, degree=4).points()[0]
    >>> round(abs(complex(point.rho)), 6)
    0.1
    """

    rho: Any
    in_sum: Any
    in_last: Any
    in_next_to_last: Any


@dataclass(frozen=True)
class Circle:
    """The points and precision at which F is evaluated in one attempt at its sum.

    Parameters
    ----------
    decades
        The radius is 10^-decades.
    blocks
        The blocks of points above the real axis. Those below are conjugates, and cost nothing.
    degree
        The last power of rho in the sum.
    floats
        The precision, as a multiple of a float's.

    Examples
    --------
    >>> len(Circle(decades=0.1, blocks=2, degree=16).points())
    16
    """

    decades: float
    blocks: int
    degree: int
    floats: int = 1

    def points(self) -> list[CirclePoint]:
        """Return the points as `flint.acb`, starting near -r, where overflow happens first."""
        from flint import acb, arb

        points, count = [], 2 * BLOCK * self.blocks
        with precision(_FLOAT_BITS * (self.floats + 1)):
            radius = arb(10) ** -self.decades
            for odd_index in range(count - 1, 0, -2):
                phase = (acb(odd_index) / count).exp_pi_i()
                rho = radius * phase
                # This is r^D times the sum of rho^-j over j = 0 ... D.
                weight = (phase**-self.degree - radius**self.degree * rho) / (1 - rho)
                points.append(
                    CirclePoint(rho.mid(), weight.mid(), phase.mid(), (phase * rho).mid())
                )
        return points

    @lru_cache(64)  # noqa: B019 (a circle is four numbers, so keeping it alive costs nothing)
    def table(self) -> Array:
        """Return the points as floats, by block, field, real or imaginary part, float and point."""
        numbers = as_floats([z for point in self.points() for z in point], self.floats)
        by_point = numbers.reshape(self.blocks, BLOCK, len(CirclePoint._fields), 2, self.floats)
        return np.ascontiguousarray(np.moveaxis(by_point, 1, -1))


def as_floats(numbers: list[Any], floats: int) -> Array:
    """Return the real and imaginary parts of `numbers`, each as a sum of `floats` floats.

    Parameters
    ----------
    numbers
        The complex numbers to convert.
    floats
        The floats for each part: 1 or 2.

    Examples
    --------
    >>> from flint import acb
    >>> as_floats([acb(1, 2)], floats=2).tolist()
    [[[1.0, 0.0], [2.0, 0.0]]]
    """
    parts = [part for z in numbers for part in (z.real, z.imag)]
    with precision(_FLOAT_BITS):
        pairs = np.array([(float(part), float(part - float(part))) for part in parts])
    return pairs[:, :floats].reshape(len(numbers), 2, floats)


def block_count(degree: int) -> int:
    """Return the number of blocks on each circle that `coefficient_sums` passes to `on_circle`.

    Parameters
    ----------
    degree
        The last power of rho in the sum.

    Examples
    --------
    >>> block_count(64) * BLOCK * 2  # about twice as many points as the degree
    128
    """
    return math.ceil(degree / BLOCK) + (1 if degree < 32 else 0)


def coefficient_sums(
    at_point: AtPoint, count: int, degree: int, scale: float = 1, on_circle: OnCircle | None = None
) -> Array:
    """Return, for each vertex, `scale` times the sum of F's coefficients up to rho^degree.

    This is the error control of every expansion. Each value is accurate to 1e-6 (relative, above
    1), by an estimate and not a proof. One that exceeds the float range is infinite and stops the
    search, which may leave others NaN.

    Parameters
    ----------
    at_point
        The definition of F, which must work on numbers of any precision.
    count
        The number of vertices.
    degree, scale
        The last power of rho, and a factor on the sums.
    on_circle
        A compiled F, which replaces `at_point` at one and two floats' precision.

    Examples
    --------
    >>> def geometric(rho, count):
    ...     return np.array([1 / (1 - 2 * rho)])
    >>> coefficient_sums(geometric, count=1, degree=3).round(6).tolist()  # 1 + 2 + 4 + 8
    [15.0]
    """
    values = np.full(count, np.nan)
    with np.errstate(all="ignore"):
        for circles in _list_float_circles(degree, compiled=on_circle is not None):
            pending = np.flatnonzero(np.isnan(values))
            for circle in circles:
                if not len(pending) or np.isinf(values).any():
                    break
                if on_circle:
                    estimate = _estimate_from_tally(
                        on_circle(circle, int(pending[-1]) + 1), pending
                    )
                else:
                    estimate = _estimate_in_floats(at_point, circle, pending)
                accepted = _accept_values(estimate, circle, scale)
                values[pending] = accepted
                # A smaller circle cannot reduce an error that is dominated by rounding.
                pending = pending[np.isnan(accepted) & ~(estimate.errors < 100 * estimate.noise)]
    if len(pending := np.flatnonzero(np.isnan(values))) and not np.isinf(values).any():
        values[pending] = long_coefficient_sums(at_point, pending, degree, scale)
    return values


@np.errstate(all="ignore")
def long_coefficient_sums(at_point: AtPoint, wanted: Array, degree: int, scale: float = 1) -> Array:
    """Return the values of `coefficient_sums` in arbitrary precision, which is its fallback.

    Parameters
    ----------
    at_point, degree, scale
        As for `coefficient_sums`.
    wanted
        The vertices whose values are returned, sorted.

    Examples
    --------
    >>> def cancelling(rho, count):
    ...     return np.array([(1 - rho) ** 200 + 7])
    >>> long_coefficient_sums(cancelling, np.array([0]), degree=200).round(6).tolist()
    [7.0]
    """
    # A tiny circle gives any analytic function's first terms, so failure on it ends the search.
    tiny_circle = next(_iter_flint_circles(degree=1))
    if np.isnan(_evaluate_with_flint(at_point, tiny_circle, 1, wanted)).any():
        raise NotAnalytic("its function has no real power series around rho = 0")
    values = np.full(len(wanted), np.nan)
    for circle in _iter_flint_circles(degree):
        pending = np.isnan(values)
        values[pending] = _evaluate_with_flint(at_point, circle, scale, wanted[pending])
        if not np.isnan(values).any() or np.isinf(values).any():
            return values
    raise ArithmeticError(
        f"{_MAXIMUM_DIGITS:,} digits are too few for degree={degree}; lower degree"
    )


class _SumEstimate(NamedTuple):
    """Sums, their errors, and rounding's share of those, all times r^D and the number of points."""

    sums: Array
    errors: Array
    noise: Array


def _list_float_circles(degree: int, compiled: bool) -> list[list[Circle]]:
    """Return one circle for coefficients of moderate size, and then a list of shrinking ones."""

    def make_circle(aliasing_digits: float, blocks: int) -> Circle:
        return Circle(aliasing_digits / (2 * BLOCK * blocks), blocks, degree)

    if compiled:
        blocks = block_count(degree)
        digits = range(12, 333, 8)  # lost to r^-D; the last detect a value that overflows
        shrinking = [
            Circle(lost_digits / max(degree, 1), blocks, degree, floats=2) for lost_digits in digits
        ]
        return [[make_circle(15, blocks)], shrinking]
    # numpy has no double-double type, and more rounding noise. More points compensate for both.
    blocks = block_count(3 * degree // 2)
    return [
        [make_circle(17, blocks)],
        [make_circle(digits, 2 * blocks) for digits in range(17, 137, 17)],
    ]


def _estimate_from_tally(tally: Array, pending: Array) -> _SumEstimate:
    if len(pending) < tally.shape[-1]:
        tally = tally[..., pending]
    rows = tally[0] if len(tally) == 1 else tally.sum(axis=0)
    noise = np.sqrt(rows[SQUARES])
    noise *= _ROUNDING_COUNT * 2.0 ** (-_FLOAT_BITS * len(tally))
    errors = np.abs(rows[LAST])
    errors += np.abs(rows[NEXT_TO_LAST])
    errors += noise
    return _SumEstimate(rows[SUM], errors, noise)


def _accept_values(estimate: _SumEstimate, circle: Circle, scale: float) -> Array:
    """Return the scaled values, with NaN where the error is too large."""
    # The unit r^D may underflow, and its square root cannot.
    root = 0.1 ** (circle.decades * circle.degree / 2)
    other_factor = root * BLOCK * circle.blocks / scale
    allowed_errors = np.abs(estimate.sums)
    np.maximum(allowed_errors, root * other_factor, out=allowed_errors)
    allowed_errors *= _TOLERANCE
    values: Array = estimate.sums / other_factor
    values /= root
    values[~((estimate.errors <= allowed_errors) & np.isfinite(allowed_errors))] = np.nan
    return values


def _sum_over_points(
    at_point: AtPoint, circle: Circle, points: list[CirclePoint], pending: Array
) -> Any:
    """Return the sums, errors and noise, in the number type of `points`.

    `at_point` is arbitrary, so its coefficients may vanish exactly at the last two terms. It is
    therefore also evaluated inside the circle, and compared with the transform's power series.
    """
    count, first_point = int(pending[-1]) + 1, points[0]
    unity = type(first_point.rho)(1)
    shrink = (unity / 2) ** (unity / (2 * len(points)))
    total = last = next_to_last = interior_sum = squares = np.zeros(len(pending))
    for point in points:
        values = at_point(point.rho, count)[pending]
        summands = values * point.in_sum
        total = total + summands
        squares = squares + np.abs(summands) * np.abs(summands)
        last = last + values * point.in_last
        next_to_last = next_to_last + values * point.in_next_to_last
        interior_sum = interior_sum + values * (1.5 / (1 - shrink / point.in_last))
    interior_value = at_point(shrink * abs(first_point.rho), count)[pending]
    residual = np.abs(_to_real(interior_sum) / len(points) - interior_value) * len(points)
    noise = np.sqrt(squares) * (_ROUNDING_COUNT * abs(unity / 2) ** (_FLOAT_BITS * circle.floats))
    errors = np.abs(_to_real(last)) + np.abs(_to_real(next_to_last)) + residual + noise
    return _to_real(total), errors, noise


def _to_real(numbers: Array) -> Array:
    return np.array([z.real for z in numbers]) if numbers.dtype == object else numbers.real


def _estimate_in_floats(at_point: AtPoint, circle: Circle, pending: Array) -> _SumEstimate:
    real, imaginary = np.moveaxis(circle.table()[:, :, :, 0], 2, 0)
    points = [CirclePoint(*fields) for block in real + 1j * imaginary for fields in block.T]
    return _SumEstimate(*_sum_over_points(at_point, circle, points, pending))


def _evaluate_with_flint(at_point: AtPoint, circle: Circle, scale: float, pending: Array) -> Array:
    """Return the scaled values by python-flint, with NaN where the error is too large."""
    from flint import arb

    with precision(_FLOAT_BITS * circle.floats):
        sums, errors, _ = _sum_over_points(at_point, circle, circle.points(), pending)
        unit = (arb(10) ** -circle.decades) ** circle.degree * BLOCK * circle.blocks / scale
        is_accurate = (errors <= _TOLERANCE * np.abs(sums)) | (errors <= _TOLERANCE * unit)
        return np.where(is_accurate, (sums / unit).astype(float), np.nan)


def _iter_flint_circles(degree: int) -> Iterator[Circle]:
    """Yield circles on which r^-D loses ever more digits, with twice that working precision."""
    digits, blocks = 48, block_count(degree) if degree > 1 else 1
    while digits <= _MAXIMUM_DIGITS:
        floats = math.ceil(2 * digits * math.log2(10) / _FLOAT_BITS)
        yield Circle(digits / max(degree, 1), blocks, degree, floats)
        digits *= 2
