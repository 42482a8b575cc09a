"""The messages between a supervisor, its fork server and its worker.

Before each phase of a step the worker sends the phase and its deadline, with the rows that it has
finished. So if the worker dies or hangs, the supervisor knows which step failed.
"""

import signal
from typing import Literal, NamedTuple

from lowdeg_bench.planning.work import Limits
from lowdeg_bench.store.records import Record
from lowdeg_bench.system.gpus import Gpu

START_WORKER, STOP_WORKER = b"s", b"e"
"""Requests to a fork server. It answers each start with the worker's exit code, in one byte."""

SIGNAL_EXIT_OFFSET = 128
"""As in a shell, the exit code of a worker that a signal killed is this plus the signal number."""

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
"""The signals with which users and batch systems stop a job. No program fault raises them."""

Phase = Literal["loading", "sampling", "setup", "warm-up", "running"]
"""Setup is an algorithm's `setup` or `annotate`. Only running counts against `timeout`."""

Limit = Literal["setup_timeout", "timeout", "memory"]

StopReason = Literal["memory", "suspended", "gpu_opened", "gpu_error"]


class WorkerConfig(NamedTuple):
    """The first message to a worker. Each later one is a `Batch` and the warm-ups to skip."""

    limits: Limits
    root: str
    """The directory under which input files are found: on a remote machine, their copies."""
    gpus: list[Gpu]


class PhaseStarted(NamedTuple):
    """The worker has started a phase of a step, or the phase's deadline has moved."""

    step_index: int
    phase: Phase
    deadline: float
    """On the clock `time.monotonic`, which all processes of a machine share."""
    limit: Limit
    """The limit that `deadline` enforces."""


class GraphSampled(NamedTuple):
    """What is known of the current trial's graph. The fields are those of `TrialRow`."""

    drawn: str = ""
    n: int | None = None
    edges: int | None = None
    input_sum: int | None = None
    failure_objective: float | None = None


class SetReported(NamedTuple):
    """The running algorithm has reported a larger set, which is packed in `vertices`."""

    seconds: float
    size: float
    vertices: bytes


class InvalidSetReported(NamedTuple):
    """The running algorithm has reported an invalid set, which makes its trial invalid."""

    message: str


class ProgressReported(NamedTuple):
    """The running metric has reported its `status`."""

    status: str


class CompileStarted(NamedTuple):
    """The worker has found its first kernel that is missing from the cache."""


class InfrastructureError(NamedTuple):
    """A step failed for a reason outside its algorithm or metric. Its row stays missing."""

    title: str
    trial: int
    cause: str
    is_machine_error: bool = False
    """Whether no other step can be trusted to run either, as on a full disk."""


class StopRequested(NamedTuple):
    """The worker cannot give the current step a result, and waits to be replaced."""

    reason: StopReason


class BatchFinished(NamedTuple):
    """Every step of the batch has ended."""


Message = (
    Record
    | PhaseStarted
    | GraphSampled
    | SetReported
    | InvalidSetReported
    | ProgressReported
    | CompileStarted
    | InfrastructureError
    | StopRequested
    | BatchFinished
)
"""What a worker sends. Each is a tuple of built-in values."""
