"""Validation of vertex weights."""

import math
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import numpy as np

from lowdeg_bench.graphs.frozen import freeze
from lowdeg_bench.kernels import Array

IGNORED_WEIGHTS_NOTE = (
    "vertex weights ignored: the graph is solved unweighted, so sizes count vertices"
)


def convert_weights(weights: Any, n: int) -> Array:
    """Return a read-only copy of `weights`: int64 if all are integers, and float64 otherwise.

    Raise ValueError unless they are `n` finite numbers that convert without rounding an integer.
    """
    # numpy would convert a list through float64 if it mixes types or exceeds int64.
    array = np.asarray(weights) if hasattr(weights, "__array__") else np.array(weights, object)
    if array.shape != (n,):
        raise ValueError(
            f"weights must have one number for each vertex, in shape ({n},), not {array.shape}"
        )
    if array.dtype.kind == "i":
        return freeze(array.astype(np.int64))
    if array.dtype.kind == "f" and np.isfinite(converted := array.astype(np.float64)).all():
        return freeze(converted)
    values = array.tolist()
    if {*map(type, values)} == {int}:
        with suppress(OverflowError):  # The loop below names the weight that is out of range.
            return freeze(np.array(values, np.int64))
    has_only_integers = all(isinstance(value, Integral) for value in values)
    for vertex, value in enumerate(values):
        if requirement := _find_unmet_requirement(value, has_only_integers):
            raise ValueError(f"weights[{vertex}] must be {requirement}, not {value!r:.40}")
    return freeze(np.array(values, np.int64 if has_only_integers else np.float64))


def _find_unmet_requirement(value: Any, has_only_integers: bool) -> str | None:
    if isinstance(value, bool) or not isinstance(value, Real):
        return "an integer or a float"
    if not isinstance(value, Integral):
        return None if math.isfinite(value) else "finite"
    if not -(2**63) <= int(value) < 2**63:
        return "between -2^63 and 2^63 - 1"
    if not has_only_integers and float(value) != int(value):
        return "exact in float64, since another weight is a float"
    return None
