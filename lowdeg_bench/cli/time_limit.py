"""One call of an algorithm under a hard timeout, for `solve --seconds`.

The call runs in a forked process, which shares the graph's memory and can be killed at any point.
It sends each reported set to the parent, so the last one is available after a kill.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from lowdeg_bench.errors import CallTimeoutError, InputError
from lowdeg_bench.interfaces.clock import get_clock
from lowdeg_bench.interfaces.tracing import Listener
from lowdeg_bench.interfaces.verification import TracePoint
from lowdeg_bench.kernels import Array
from lowdeg_bench.system.subprocesses import ForkedProcess, Send
from lowdeg_bench.system.timer import Timer


class Answer(NamedTuple):
    """A verified solution. `is_partial` means that it was reported before the call ended."""

    vertices: Array
    objective: float
    seconds: float
    proven: bool = False
    is_partial: bool = False


class Failure(NamedTuple):
    """The cause of a call that returned no set."""

    cause: str
    is_timeout: bool = False


class _ClockChange(NamedTuple):
    is_paused: bool


Call = Callable[[Callable[[], None], Listener | None], Answer | Failure]
"""A function of `(start_timer, listener)` that sets up the algorithm and runs it.

It calls `start_timer` after the untimed setup, and `listener` with each reported set.
"""


def run_with_timeout(call: Call, timeout: float) -> Answer | Failure:
    """Run `call` in a forked process, and kill it after `timeout` seconds of timed work."""
    timer, latest = Timer(timeout), None
    timer.is_paused = True
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch_directory,
        ForkedProcess(partial(_run_child, call, scratch_directory)) as process,
    ):
        try:
            while True:
                message: Answer | Failure | _ClockChange = process.receive(timer)
                if isinstance(message, _ClockChange):
                    timer.is_paused = message.is_paused
                elif isinstance(message, Answer) and message.is_partial:
                    latest = message
                else:
                    return message
        except CallTimeoutError:
            if latest is None:
                cause = "it was stopped at the time limit before it reported a set"
                return Failure(cause, is_timeout=True)
            return latest._replace(seconds=timer.elapsed_seconds)
        except InputError as error:
            return Failure(str(error))


def _run_child(call: Call, scratch_directory: str, send: Send) -> None:
    def start_timer() -> None:
        get_clock().on_pause = lambda is_paused: send(_ClockChange(is_paused))
        send(_ClockChange(is_paused=False))

    def send_partial(point: TracePoint, mask: Array) -> None:
        send(Answer(np.flatnonzero(mask), point.objective, point.seconds, is_partial=True))

    tempfile.tempdir = scratch_directory
    send(call(start_timer, send_partial))
