"""The decorators that compile a function with numba."""

import gc
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import event
from numba.extending import intrinsic
from numpy.typing import NDArray

from lowdeg_bench.kernels.cache import load_kernel, save_kernel
from lowdeg_bench.kernels.fingerprints import may_recurse
from lowdeg_bench.kernels.numba_internals import REFERENCE_COUNTS, Kernel, attach_cache

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])

# numba takes any of the last three that is left unset from whichever caller is compiled first.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    REFERENCE_COUNTS: True,
    "fastmath": False,
    "forceinline": False,
}


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile `function` with numba, and cache its machine code on disk.

    The function runs without the GIL, and checks neither bounds nor division by zero. It is
    recompiled after a change to anything that it references, such as a callee or a global array.

    Parameters
    ----------
    function
        A function of numbers and arrays.
    **options
        Further options for `numba.njit`.

    Examples
    --------
    >>> @kernel
    ... def triangular(n):
    ...     return n * (n + 1) // 2
    >>> triangular(4)
    10
    """
    if function is None:
        return partial(kernel, **options)
    is_cached = options.pop("cache", True)
    if numba.config.DISABLE_JIT:
        return function
    dispatcher = Kernel.create(function, _OPTIONS | options)
    dispatcher.may_recurse = partial(may_recurse, dispatcher)
    if is_cached:
        attach_cache(dispatcher, partial(load_kernel, dispatcher), partial(save_kernel, dispatcher))
    return dispatcher


def inline(function: F) -> F:
    """Compile a small `kernel` that is always inlined into its callers.

    Parameters
    ----------
    function
        A function of numbers and arrays.

    Examples
    --------
    >>> inline(lambda x: 2 * x)(4)
    8
    """
    return kernel(forceinline=True)(function)


def lean(function: F) -> F:
    """Compile a `kernel` that neither allocates nor returns an array.

    It skips numba's atomic reference counts, which cost more than reading a short row.

    Parameters
    ----------
    function
        A function of numbers and arrays.

    Examples
    --------
    >>> import numpy as np
    >>> lean(lambda array: array[0] + array[1])(np.array([3, 4]))
    7
    """
    return kernel(**{REFERENCE_COUNTS: False})(function)


def borrowing(function: F) -> F:
    """Compile a `kernel` that is both `inline` and `lean`.

    Parameters
    ----------
    function
        A function of numbers and arrays.

    Examples
    --------
    >>> import numpy as np
    >>> borrowing(lambda array: array[0])(np.array([3, 4]))
    3
    """
    return kernel(forceinline=True, **{REFERENCE_COUNTS: False})(function)


def instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Apply `numba.extending.intrinsic`, with a type that lets typed kernels call the result.

    Parameters
    ----------
    definition
        A function of the arguments' types, which returns a signature and a function that emits the
        code.

    Examples
    --------
    >>> @instruction
    ... def reverse_bytes(typing, word):
    ...     return word(word), lambda context, builder, signature, args: builder.bswap(args[0])
    >>> kernel(lambda word: reverse_bytes(word))(1) == 2**56
    True
    """
    return cast(Callable[..., Any], intrinsic(definition))


class _GarbageCollectionPause(event.Listener):  # type: ignore[misc]
    """A listener that disables garbage collection, which would take a sixth of compile time."""

    def __init__(self) -> None:
        self._was_enabled: list[bool] = []

    def on_start(self, _: Any) -> None:
        self._was_enabled.append(gc.isenabled())
        gc.disable()

    def on_end(self, _: Any) -> None:
        if self._was_enabled.pop():
            gc.enable()


event.register("numba:compile", _GarbageCollectionPause())
