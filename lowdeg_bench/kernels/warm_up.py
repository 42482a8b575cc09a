"""Compiling kernels ahead of their use on idle cores, and measuring the time that compiling takes.

Child processes only fill the disk cache. The caller never waits for them, so its result is the
same if they crash, hang or cannot be started.
"""

import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from time import perf_counter
from typing import Any
from weakref import WeakSet

from numba.core import event

from lowdeg_bench.kernels import cache
from lowdeg_bench.kernels.numba_internals import COMPILER_EVENT
from lowdeg_bench.system.machine import count_usable_cores
from lowdeg_bench.system.subprocesses import ForkedProcess, Send

WarmUp = Callable[[], object]

_MAX_CHILDREN = 7  # each takes about 200 MB
_finished_warm_ups: WeakSet[WarmUp] = WeakSet()
_may_fork = True


class _CompileTimer(event.Listener, threading.local):  # type: ignore[misc]
    """Each thread's total time inside `COMPILER_EVENT`, which nests."""

    depth = 0
    start = seconds = 0.0

    def on_start(self, _: Any) -> None:
        self.depth += 1
        if self.depth == 1:
            self.start = perf_counter()

    def on_end(self, _: Any) -> None:
        self.depth -= 1
        if self.depth == 0:
            self.seconds += perf_counter() - self.start


_timer = _CompileTimer()
event.register(COMPILER_EVENT, _timer)


def get_compile_seconds() -> float:
    """Return the time that this thread has spent compiling kernels or loading them from the cache.

    It includes the whole of each finished `compile_in_parallel`. Subtract it from
    `time.perf_counter` for a clock that stops during compilation, as a trial's clock does.

    Examples
    --------
    >>> from lowdeg_bench.kernels import kernel
    >>> before = get_compile_seconds()
    >>> kernel(lambda: 1)()
    1
    >>> get_compile_seconds() > before
    True
    """
    return _timer.seconds


def compile_in_parallel(warm_ups: Sequence[WarmUp]) -> None:
    """Call each of `warm_ups` once in this process, and compile their kernels on several cores.

    Child processes start only if a kernel is missing from the cache, and never in a worker of
    `run`, where they would disturb the other workers' trials. The call counts as compile time, so
    it is not part of a trial's time.

    Parameters
    ----------
    warm_ups
        Functions that call kernels on tiny inputs, and have no other effect: a child may call them
        too. One that has returned before is skipped.

    Examples
    --------
    >>> from lowdeg_bench.kernels import empty_bitset, members
    >>> compile_in_parallel([lambda: empty_bitset(1), lambda: members(empty_bitset(1))])
    """
    if pending := [warm_up for warm_up in warm_ups if warm_up not in _finished_warm_ups]:
        with event.trigger_event(COMPILER_EVENT), compile_in_background(pending[:0:-1]):
            for warm_up in pending:
                warm_up()
                _finished_warm_ups.add(warm_up)


@contextmanager
def compile_in_background(warm_ups: Sequence[WarmUp]) -> Iterator[None]:
    """From the block's first cache miss until its end, call `warm_ups` in child processes."""

    def start_children() -> None:
        if not _may_fork or threading.active_count() > 1:  # another thread may hold a lock
            return
        with suppress(OSError):
            cache.CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
            if os.access(cache.CACHE_FOLDER, os.W_OK):
                count = min(count_usable_cores() - 1, len(warm_ups), _MAX_CHILDREN)
                for index in range(count):
                    target = functools.partial(_run_warm_ups, warm_ups[index::count])
                    children.enter_context(ForkedProcess(target))

    with ExitStack() as children, cache.call_on_first_miss(start_children):
        yield


@functools.cache
def print_compile_notice() -> None:
    """Say on standard error, once in a process, that kernels are being compiled."""
    print(f"compiling kernels, to be kept in {cache.CACHE_FOLDER}", file=sys.stderr, flush=True)


def disable_compile_processes() -> None:
    """Make this process and its forks compile without child processes."""
    global _may_fork
    _may_fork = False


def _run_warm_ups(warm_ups: Sequence[WarmUp], _: Send) -> None:
    disable_compile_processes()
    null_descriptor = os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(null_descriptor, descriptor)
    for warm_up in warm_ups:
        warm_up()
