"""Running a batch to its end whatever happens to the worker: enforcing limits, and restarting."""

import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from time import monotonic, sleep, thread_time

from lowdeg_bench.execution.failures import (
    create_failure,
    describe_exceeded_limit,
    find_machine_error,
    find_next_step,
)
from lowdeg_bench.execution.fork_server import ForkServer, ForkServerFactory
from lowdeg_bench.execution.protocol import (
    BatchFinished,
    CompileStarted,
    GraphSampled,
    InfrastructureError,
    InvalidSetReported,
    Message,
    PhaseStarted,
    ProgressReported,
    SetReported,
    StopReason,
    StopRequested,
    WorkerConfig,
)
from lowdeg_bench.execution.usage_meter import UsageMeter
from lowdeg_bench.execution.worker_process import ExitStatus, WorkerProcess
from lowdeg_bench.planning.work import Batch, Limits, Step
from lowdeg_bench.store.records import Record, StepResult, Trace, TrialRow, create_partial_result
from lowdeg_bench.system.gpus import Gpu, GpuLease, acquire_gpus, list_gpus
from lowdeg_bench.system.resource_usage import exceeds_memory_limit, get_scheduler_delay

_POLL_SECONDS = 0.02
_MAX_READ_DELAY = 0.008  # seconds, in which the fastest trials do not fill a pipe
_MAX_SAMPLE_INTERVAL = 1.0
_MIN_SUSPENSION = 0.5  # a longer gap between two polls means that this process was suspended
_NEGLIGIBLE_SHARE = 0.01  # of a timeout
_MAX_SUSPENSIONS = 3  # of one step, after which its row is left missing
_MAX_SCHEDULER_DELAY = 300.0  # seconds that are added to the setup timeout, so a hang stays bounded
_OUTPUT_TAIL_BYTES = 4000
_MAX_OUTPUT_BYTES = 400_000
_BATCH_STARTED = PhaseStarted(0, "loading", math.inf, "setup_timeout")


@dataclass
class BatchProgress:
    """What has happened since the last call of `poll`."""

    rows: list[Record] = field(default_factory=list)
    errors: list[InfrastructureError] = field(default_factory=list)
    output: bytes = b""
    remaining_steps: list[Step] = field(default_factory=list)
    step_seconds: float = 0.0
    """For how long the first of `remaining_steps` has been running."""
    step_status: str | None = None
    """What that step last passed to `report_progress`."""
    needs_gpu: bool = False
    """Whether the batch was abandoned since its algorithm opened a GPU without a lease."""
    has_compile_started: bool = False


@dataclass(slots=True)
class _StepState:
    """What the supervisor knows of the step that the worker is in."""

    start_time: float
    trace: Trace = field(default_factory=list)
    vertices: bytes = b""
    invalid_set: InvalidSetReported | None = None
    stop_reason: StopReason | None = None
    suspended_seconds: float = 0.0
    usage: UsageMeter | None = None
    status: str | None = None


class Supervisor:
    """One slot's worker. Input files are found under `root`: on a remote machine, their copies."""

    def __init__(self, limits: Limits, factory: ForkServerFactory, root: str = "/") -> None:
        self._limits, self._factory, self._root = limits, factory, root
        self._server: ForkServer | None = None
        self._worker: WorkerProcess | None = None
        self._lease: GpuLease | None = None
        self._worker_key: object = None
        self._progress = BatchProgress()
        self._failed_warm_ups: set[bytes] = set()  # the algorithms' pickles
        self._retries: Counter[tuple[str, int, int]] = Counter()  # by cause, series and trial
        self._last_poll_time = self._next_memory_check = self._next_usage_sample = 0.0
        # What the current worker has sent.
        self._phase: PhaseStarted | None = None
        self._step = _StepState(0.0)
        self._graph = GraphSampled()
        self._last_trial_row: TrialRow | None = None
        self._output_tail = b""
        self._series_run: set[int] = set()

    def start(self, batch: Batch) -> bool:
        """Send `batch` to a worker, or return False if the GPUs that it needs are in use."""
        key = batch.isolation_key, batch.gpus
        if key != self._worker_key:
            self.release_gpus()
        if batch.gpus and not self._lease:
            if not (lease := acquire_gpus(self._gpus, batch.gpus)):
                return False
            self._stop_worker()
            self._lease = lease
        if self._worker:
            self._handle_messages(*self._worker.receive(0))
            # A worker that died while idle has failed no trial.
            if key != self._worker_key or self._worker.get_exit_status():
                self._stop_worker()
        self._worker_key = key
        self._send_batch(batch)
        return True

    def poll(self, duration: float) -> BatchProgress:
        """Watch the worker for about `duration` seconds, or until the batch is finished."""
        end_time = monotonic() + duration
        while self._phase and self._worker and (now := monotonic()) < end_time:
            messages, output = self._worker.receive(_POLL_SECONDS)
            self._handle_messages(messages, output)
            previous_poll_time, self._last_poll_time = self._last_poll_time, monotonic()
            if (gap := self._last_poll_time - previous_poll_time) > _MIN_SUSPENSION:
                self._step.suspended_seconds += gap
            self._check_worker(now, has_messages=bool(messages))
            if messages and self._phase:  # reading many at once leaves the cores to the workers
                sleep(min((monotonic() - self._batch_start_time) / 10, _MAX_READ_DELAY))
        return self._pop_progress()

    def release_gpus(self) -> None:
        """Stop a worker that holds GPUs, since it keeps their memory, and release them."""
        if self._lease:
            self._stop_worker()
            self._lease.close()
            self._lease = None

    def close(self) -> BatchProgress:
        """Stop the worker and the fork server, and return the rows that were finished."""
        if self._server:
            self._server.stop()
        self._stop_worker()
        self.release_gpus()
        if self._server:
            self._server.close()
            self._server = None
        return self._pop_progress()

    @cached_property
    def _gpus(self) -> list[Gpu]:
        return list_gpus()

    def _send_batch(self, batch: Batch) -> None:
        self._batch, self._phase, self._output_tail = batch, _BATCH_STARTED, b""
        if self._worker is None:
            self._series_run.clear()
            self._server = self._server or self._factory.create_server(self._limits.threads)
            self._worker = WorkerProcess(self._server)
            gpus = self._lease.gpus if self._lease else []
            self._worker.send(WorkerConfig(self._limits, self._root, gpus))
        self._worker.send((batch, self._get_skipped_warm_ups(batch)))
        self._batch_start_time = self._last_poll_time = monotonic()
        self._step = _StepState(self._batch_start_time)

    def _get_skipped_warm_ups(self, batch: Batch) -> set[bytes]:
        """Return the pickles of the algorithms that the worker is not to warm up in `batch`."""
        return self._failed_warm_ups

    def _stop_worker(self) -> None:
        worker, self._worker = self._worker, None
        if worker and self._server:
            self._handle_messages(*worker.stop())
            if worker.has_lost_server:
                self._server.close()
                self._server = None

    def _check_worker(self, now: float, *, has_messages: bool) -> None:
        """Replace the worker if it has exited, asked for that, or exceeded a limit by `now`."""
        worker, phase, limits = self._worker, self._phase, self._limits
        if not (worker and phase):
            return
        if self._step.stop_reason == "memory":
            self._replace_worker(describe_exceeded_limit(limits, "memory"))
        elif self._step.stop_reason:
            self._replace_worker(StepResult())
        elif not has_messages and (exit_status := worker.get_exit_status()):
            self._replace_worker(StepResult("crashed", exit_status.description), exit_status)
        elif now > phase.deadline and now > _extend_deadline(phase, worker):
            self._replace_worker(describe_exceeded_limit(limits, phase.limit))
        elif limits.memory and now >= self._next_memory_check:
            start = monotonic()
            is_exceeded = exceeds_memory_limit(worker.list_processes(), limits.memory)
            self._next_memory_check = start + max(_POLL_SECONDS, 10 * (monotonic() - start))
            if is_exceeded:
                self._replace_worker(describe_exceeded_limit(limits, "memory"))
        if self._worker is worker and phase.phase == "running" and phase.limit == "timeout":
            self._sample_usage(worker, now)

    def _sample_usage(self, worker: WorkerProcess, now: float) -> None:
        """Sample a step that has outlasted a poll, using about 1% of a processor at most."""
        if now >= max(self._next_usage_sample, self._step.start_time + _POLL_SECONDS):
            self._step.usage = self._step.usage or UsageMeter()
            start = thread_time()
            self._step.usage.sample(worker.list_processes())
            self._next_usage_sample = now + min(100 * (thread_time() - start), _MAX_SAMPLE_INTERVAL)

    def _pop_progress(self) -> BatchProgress:
        progress, self._progress = self._progress, BatchProgress()
        if self._phase:
            progress.remaining_steps = self._get_steps_from(self._phase.step_index)
            progress.step_seconds = monotonic() - self._step.start_time
            progress.step_status = self._step.status
        return progress

    def _get_steps_from(self, index: int) -> list[Step]:
        """Return the batch's steps from `index`, in a form that a new worker can run."""
        steps, row = self._batch.steps[index:], self._last_trial_row
        for position, (trial, task, _) in enumerate(steps):
            if not (row and task.metric and (task.algorithm_series_id, trial) == row[:2]):
                break
            steps[position] = Step(trial, task, row)
        return steps

    def _handle_messages(self, messages: list[Message], output: bytes) -> None:
        now = monotonic()
        for message in messages:
            if isinstance(message, PhaseStarted):
                if not self._phase or message.step_index != self._phase.step_index:
                    self._step = _StepState(now)
                if message.phase not in ("loading", "sampling"):
                    self._series_run.add(self._batch.steps[message.step_index].task.series_id)
                self._phase = message
            elif isinstance(message, GraphSampled):
                self._graph = message
            elif isinstance(message, TrialRow):
                self._handle_trial_row(message)
            elif isinstance(message, SetReported):
                self._step.trace.append((message.seconds, message.size))
                self._step.vertices = message.vertices
            elif isinstance(message, InvalidSetReported):
                self._step.invalid_set = message
            elif isinstance(message, ProgressReported):
                self._step.status = message.status
            elif isinstance(message, CompileStarted):
                self._progress.has_compile_started = True
            elif isinstance(message, StopRequested):
                self._step.stop_reason = message.reason
            elif isinstance(message, BatchFinished):
                self._phase = None
            elif isinstance(message, InfrastructureError):
                self._progress.errors.append(message)
            else:
                self._progress.rows.append(message)
        self._progress.output = (self._progress.output + output)[-_MAX_OUTPUT_BYTES:]
        self._output_tail = (self._output_tail + output)[-_OUTPUT_TAIL_BYTES:]

    def _handle_trial_row(self, row: TrialRow) -> None:
        if self._step.usage:
            row = self._step.usage.add_wait_seconds(row)
        if self._failed_warm_ups and self._phase and row.status == "ok" and not row.cut_short:
            # The algorithm can finish, so the warm-up is worth another try in the next worker.
            step = self._batch.steps[self._phase.step_index]
            self._failed_warm_ups.discard(step.task.algorithm.payload.data)
        self._last_trial_row = row
        self._progress.rows.append(row)

    def _replace_worker(self, result: StepResult, exit_status: ExitStatus | None = None) -> None:
        """Kill the worker, record or retry its step, and send the rest of the batch to another."""
        checked_phase = self._phase
        self._stop_worker()
        if not (self._phase and checked_phase):
            return
        if self._step.stop_reason == "gpu_opened":
            self._progress.needs_gpu = True
            return
        if exit_status is None and self._phase[:2] != checked_phase[:2]:
            # The expired deadline belongs to the previous phase; retry this step.
            steps = self._get_steps_from(self._phase.step_index)
        else:
            steps = self._resolve_step(self._phase, result, exit_status)
        self._phase = None
        if steps:
            self._send_batch(self._batch._replace(steps=steps))

    def _resolve_step(
        self, phase: PhaseStarted, result: StepResult, exit_status: ExitStatus | None
    ) -> list[Step]:
        """Decide the outcome of a step whose worker is gone, and return the steps to run next."""
        state, steps = self._step, self._get_steps_from(phase.step_index)
        step = steps[0]
        if state.invalid_set:
            return self._record_failure(phase, StepResult("invalid", state.invalid_set.message))
        lost_share = state.suspended_seconds / (result.time_limit or math.inf)
        if state.stop_reason == "suspended" or lost_share > _NEGLIGIBLE_SHARE:
            if self._count_retry("suspension", step) < _MAX_SUSPENSIONS:
                return steps
            cause = f"the job was suspended during each of {_MAX_SUSPENSIONS} tries"
            self._progress.errors.append(InfrastructureError(step.task.title, step.trial, cause))
            return steps[find_next_step(steps, 0, has_graph=True) :]
        if self._should_retry(step, phase, result, exit_status):
            return steps
        if phase.phase == "warm-up":
            self._failed_warm_ups.add(step.task.algorithm.payload.data)
            return steps
        if state.stop_reason == "gpu_error":  # the previous step has recorded the error
            return steps
        if result.time_limit and phase.phase == "running" and state.trace:
            return [
                step._replace(stored=self._create_partial_result(result.time_limit)),
                *steps[1:],
            ]
        if exit_status:
            result = result._replace(traceback=self._output_tail.decode(errors="replace") or None)
        return self._record_failure(phase, result, find_machine_error() if exit_status else None)

    def _should_retry(
        self, step: Step, phase: PhaseStarted, result: StepResult, exit_status: ExitStatus | None
    ) -> bool:
        """Return whether something other than `step` may have caused its failure."""
        if phase.phase == "sampling" and self._series_run:  # an algorithm may have corrupted memory
            return True
        if result.memory_limit:  # another plugin may have kept the memory
            return bool(self._series_run - {step.task.series_id, step.task.algorithm_series_id})
        return bool(
            exit_status and exit_status.is_external and self._count_retry("signal", step) < 2
        )

    def _count_retry(self, cause: str, step: Step) -> int:
        """Return how often `cause` has now interrupted `step`."""
        key = cause, step.task.series_id, step.trial
        self._retries[key] += 1
        return self._retries[key]

    def _create_partial_result(self, timeout: float) -> TrialRow:
        usage = self._step.usage or UsageMeter()
        return create_partial_result(
            self._step.trace,
            self._step.vertices,
            seconds=timeout,
            cpu_seconds=usage.cpu_share and usage.cpu_share * timeout,
            wait_seconds=usage.wait_share * timeout,
        )

    def _record_failure(
        self, phase: PhaseStarted, result: StepResult, machine_error: str | None = None
    ) -> list[Step]:
        """Record that the step of `phase` failed, and return the steps that can still run."""
        steps = self._batch.steps
        failure = create_failure(
            self._batch.source,
            steps[phase.step_index],
            phase=phase.phase,
            graph=self._graph,
            result=result,
            machine_error=machine_error,
        )
        self._handle_messages([failure], b"")
        has_graph = phase.phase != "sampling"
        return self._get_steps_from(find_next_step(steps, phase.step_index, has_graph=has_graph))


def _extend_deadline(phase: PhaseStarted, worker: WorkerProcess) -> float:
    """Return the deadline of `phase`. Waiting for a processor is not counted in untimed work."""
    if phase.limit != "setup_timeout":
        return phase.deadline
    delay = sum(map(get_scheduler_delay, worker.list_processes()[:1]))
    return phase.deadline + min(delay, _MAX_SCHEDULER_DELAY)
