"""Running the steps of a batch inside a worker. An exception fails only the step that raised it."""

import copy
import json
import math
import os
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

import numpy as np

from lowdeg_bench.errors import InputError, Skip
from lowdeg_bench.execution.failures import (
    create_failure,
    describe_exceeded_limit,
    describe_exception,
    find_machine_error,
    find_next_step,
)
from lowdeg_bench.execution.inputs import TrialInputs
from lowdeg_bench.execution.protocol import GraphSampled, Phase, WorkerConfig
from lowdeg_bench.execution.worker.channel import Channel, SetRelay
from lowdeg_bench.execution.worker.sampling import GraphSampler, TrialContext, get_graph_checksum
from lowdeg_bench.execution.worker.warm_up import create_tiny_graph, needs_warm_up, reduce_budgets
from lowdeg_bench.graphs.randomness import derive_seed
from lowdeg_bench.interfaces.algorithm import (
    Algorithm,
    discard_unweighted_proof,
    execute,
    get_time_budget,
    prepare_call,
    restore_output,
)
from lowdeg_bench.interfaces.clock import get_clock, untimed
from lowdeg_bench.interfaces.metric import Trial
from lowdeg_bench.interfaces.problem import Problem
from lowdeg_bench.interfaces.tracing import Listener
from lowdeg_bench.interfaces.verification import Output, TracePoint
from lowdeg_bench.loading.identity import hash_input_files
from lowdeg_bench.planning.work import Batch, Step, Task
from lowdeg_bench.store import records
from lowdeg_bench.store.records import MeasurementRow, StepResult, TrialRow
from lowdeg_bench.suite.per_graph import PerGraph
from lowdeg_bench.system.gpus import has_open_gpu, list_gpus
from lowdeg_bench.system.hashing import hash_file
from lowdeg_bench.system.machine import get_host_name, get_processor_name
from lowdeg_bench.system.resource_usage import get_memory_bound, get_scheduler_delay

_FAST_TRIAL_SECONDS = 0.001
_INPUTS_MODIFIED = StepResult("error", "the plugin wrote to the graph or to omega; copy them first")


class _LateResultError(Exception):
    """The algorithm returned after its timeout, before the supervisor noticed."""


class BatchRunner:
    """The state that a worker keeps from step to step."""

    def __init__(self, config: WorkerConfig, channel: Channel) -> None:
        self._config, self._channel = config, channel
        self._timeout = config.limits.timeout
        self._device = ", ".join(gpu.name for gpu in config.gpus) or None
        self._working_directory = str(Path.cwd())
        self._called: set[bytes] = set()  # the pickles of the algorithms that have had a first call
        self._has_gpu_error = False
        # Loaded for the current source, by series.
        self._sampler: GraphSampler | None = None
        self._components: dict[int, Any] = {}
        self._input_digests: dict[int, dict[Path, str]] = {}
        # The current trial, and the last algorithm's output in it.
        self._context: TrialContext | None = None
        self._outputs: dict[int, Output] = {}

    def run_batch(self, batch: Batch, skipped_warm_ups: Collection[bytes]) -> None:
        """Run `batch`. `skipped_warm_ups` has the pickles of algorithms whose warm-up failed."""
        if self._sampler and self._sampler.source.series_id != batch.source.series_id:
            self._sampler, self._components, self._input_digests = None, {}, {}
        if self._components.keys().isdisjoint(step.task.series_id for step in batch.steps):
            self._components = {}  # an evaluator's worker would keep every setting that it has run
        self._source, self._skipped_warm_ups = batch.source, skipped_warm_ups
        fast_seconds = min(_FAST_TRIAL_SECONDS, self._timeout or math.inf)
        self._index, trial, trial_start = 0, None, -math.inf
        while self._index < len(batch.steps):
            step = batch.steps[self._index]
            if step.trial != trial:
                self._context, self._outputs = None, {}  # the next graph may need the memory
                now = monotonic()
                self._was_fast = now - trial_start < fast_seconds
                trial, trial_start = step.trial, now
            if (result := self._try_step(step)) is None:
                self._index += 1
            else:
                has_graph = result.status == "skipped" or self._get_phase() != "sampling"
                self._index = find_next_step(batch.steps, self._index, has_graph=has_graph)
        self._context, self._outputs = None, {}
        self._channel.finish_batch()

    def _try_step(self, step: Step) -> StepResult | None:
        """Run `step` and queue its row. If it fails, queue the failure and return its result."""
        if self._has_gpu_error:
            self._start_phase("loading")
            self._channel.request_stop("gpu_error")
        result = machine_error = None
        try:
            if step.task.metric:
                self._run_metric(step)
            else:
                self._run_algorithm(step)
        except _LateResultError:
            result = describe_exceeded_limit(self._config.limits, "timeout")
        except BaseException as error:
            self._channel.exit_if_forked(error)
            result = describe_exception(error)
            machine_error = None if result.status == "skipped" else find_machine_error(error)
            self._has_gpu_error = self._is_gpu_error(result)
        if (
            self._context
            and self._sampler
            and not self._context.inputs.input_checksum.is_unchanged()
        ):
            result, self._context = _INPUTS_MODIFIED, None
            self._sampler.discard_fixed_graph()
            self._channel.discard_result()
        if result:
            failure = create_failure(
                self._source,
                step,
                phase=self._get_phase(),
                graph=self._sampler.last_graph if self._sampler else GraphSampled(),
                result=result,
                machine_error=machine_error,
            )
            self._channel.queued.append(failure)
        return result

    def _start_phase(self, phase: Phase, *, announce: bool = True) -> None:
        self._channel.start_phase(self._index, phase, announce=announce)
        if announce:  # otherwise a built-in model samples, which uses no relative path
            with suppress(OSError):  # a plugin may have removed it
                os.chdir(self._working_directory)

    def _get_phase(self) -> Phase:
        assert self._channel.current
        return self._channel.current.phase

    def _get_problem(self) -> Problem:
        assert self._sampler
        return self._sampler.problem

    def _get_context(self, trial: int) -> TrialContext:
        """Return the context of `trial`, and sample it if necessary."""
        if self._context is None:
            source = self._source
            if self._sampler is None:
                self._start_phase("loading")
                self._sampler = GraphSampler(source, self._channel, Path(self._config.root))
            # A built-in model has just sampled such a graph faster than it could be announced.
            is_built_in = source.model.is_built_in and not source.problem
            is_routine = self._was_fast and is_built_in and not source.draws
            self._start_phase("sampling", announce=not is_routine)
            self._context = self._sampler.create_context(trial)
        return self._context

    def _get_algorithm(self, step: Step) -> Algorithm:
        """Return the algorithm of `step`, set up for the source and with its formulas evaluated."""
        context, series = self._get_context(step.trial), step.task.algorithm_series_id
        if series not in self._components:
            assert self._sampler
            self._start_phase("loading")
            loaded = step.task.algorithm.deserialize(Path(self._config.root))
            self._input_digests[series] = hash_input_files(loaded)
            self._start_phase("setup")
            try:
                loaded.setup(copy.copy(self._sampler.model))
            finally:
                self._require_gpu_lease(step.task)
            self._components[series] = loaded
        algorithm: Algorithm = self._components[series]
        if isinstance(algorithm, PerGraph):
            self._start_phase("setup")
            return algorithm.resolve_algorithm(context.model, context.inputs.get_graph())
        return algorithm

    def _run_algorithm(self, step: Step) -> None:
        trial, task, partial_result = step
        algorithm = self._get_algorithm(step)
        is_first_call = task.algorithm.payload.data not in self._called
        if is_first_call and not partial_result:
            self._called.add(task.algorithm.payload.data)
            self._run_warm_up(algorithm, step)
        inputs = self._get_context(trial).inputs
        wait_seconds = None
        if not partial_result:
            try:
                output, wait_seconds, partial_result = self._time_algorithm(algorithm, inputs)
            finally:
                if is_first_call:
                    self._require_gpu_lease(task)
        if partial_result:
            self._start_phase("setup")
            output = _restore_output(algorithm, self._get_problem(), inputs, partial_result)
            wait_seconds = partial_result.wait_seconds
        for path, planned_digest in self._input_digests[task.series_id].items():
            if hash_file(path) != planned_digest:  # a solver may be rebuilt during a run
                self._start_phase("loading")
                raise InputError(f"{path} has changed since the run began")
        self._outputs = {task.series_id: output}
        row = self._create_row(algorithm, step, wait_seconds, cut_short=bool(partial_result))
        self._channel.queued.append(row)

    def _run_warm_up(self, algorithm: Algorithm, step: Step) -> None:
        """Call `algorithm` on a graph that no trial uses, and discard the result or exception."""
        if step.task.algorithm.payload.data in self._skipped_warm_ups or not needs_warm_up(
            algorithm
        ):
            return
        self._start_phase("warm-up")
        try:
            if step.task.algorithm.is_built_in:
                self._call_algorithm(reduce_budgets(algorithm), self._create_tiny_inputs())
            else:
                self._call_algorithm(algorithm, self._create_warm_up_inputs())
        except BaseException as error:  # if it recurs in a trial, that trial records it
            self._channel.exit_if_forked(error)
            self._require_gpu_lease(step.task)
            if self._is_gpu_error(describe_exception(error)):
                self._channel.request_stop("gpu_error")
        self._require_gpu_lease(step.task)

    def _create_tiny_inputs(self) -> TrialInputs:
        """Return a built-in's warm-up inputs, with weights of the trial's type if those count."""
        assert self._context
        graph, weights = create_tiny_graph(), self._context.inputs.get_graph().weights
        if weights is not None and self._get_problem().weighted:
            graph = graph.with_weights(np.arange(1, graph.n + 1, dtype=weights.dtype))
        return TrialInputs(graph, "", 0)

    @untimed()
    def _create_warm_up_inputs(self) -> TrialInputs:
        """Release the trial's graph, so that two are never in memory, and sample the warm-up's."""
        assert self._context and self._sampler
        model, checksum = self._context.model, get_graph_checksum(self._context.inputs.get_graph())
        self._context = None
        return self._sampler.create_warm_up_inputs(model, checksum)

    def _call_algorithm(
        self, algorithm: Algorithm, inputs: TrialInputs, listener: Listener | None = None
    ) -> Output:
        graph, omega, clock = inputs.get_graph(), inputs.get_omega(), get_clock()
        clock.deadline = clock.get_time() + (self._timeout or math.inf)
        clock.tracks_cpu, clock.was_deadline_read = True, False
        try:
            return execute(algorithm, graph, omega, problem=self._get_problem(), listener=listener)
        finally:
            clock.deadline, clock.tracks_cpu = math.inf, False

    def _time_algorithm(
        self, algorithm: Algorithm, inputs: TrialInputs
    ) -> tuple[Output, float | None, TrialRow | None]:
        """Make the timed call.

        Return its output, its wait for a processor if it ran against the clock, and its last
        reported set if it returned after the timeout.
        """
        timeout, has_budget = self._timeout, get_time_budget(algorithm) is not None
        relay = SetRelay(self._channel, timeout) if timeout else None
        self._start_phase("running")
        self._channel.pop_suspension()
        initial_delay = get_scheduler_delay(os.getpid()) if has_budget else 0
        try:
            output = self._call_algorithm(algorithm, inputs, relay)
        finally:
            if self._channel.pop_suspension():
                self._channel.request_stop("suspended")
        is_late = timeout is not None and output.seconds > timeout
        # The supervisor raises this to what it has sampled from all threads and children.
        wait_seconds = 0.0 if is_late or get_clock().was_deadline_read else None
        if has_budget:
            wait_seconds = get_scheduler_delay(os.getpid()) - initial_delay
        if not is_late:
            return output, wait_seconds, None
        assert relay and timeout
        if not relay.trace:
            raise _LateResultError
        share = timeout / output.seconds
        partial_result = records.create_partial_result(
            relay.trace,
            relay.vertices,
            seconds=timeout,
            cpu_seconds=share * (output.cpu_seconds or 0),
            wait_seconds=wait_seconds and share * wait_seconds,
        )
        return output, None, partial_result

    def _create_row(
        self, algorithm: Algorithm, step: Step, wait_seconds: float | None, *, cut_short: bool
    ) -> TrialRow:
        assert self._context and self._sampler
        output, inputs = self._outputs[step.task.series_id], self._context.inputs
        graph, info = self._sampler.last_graph, output.info
        if type(algorithm).annotate is not Algorithm.annotate and not cut_short:
            self._start_phase("setup")
            _, algorithm_graph = prepare_call(algorithm, self._get_problem(), inputs.get_graph())
            info = info | algorithm.annotate(algorithm_graph, inputs.get_omega())
            info = discard_unweighted_proof(algorithm, algorithm_graph, info)
        has_reported = output.trace != [(output.seconds, output.objective)]
        return TrialRow(
            series=step.task.series_id,
            trial=step.trial,
            time_limit=self._timeout if cut_short else None,
            host=get_host_name(),
            drawn=graph.drawn,
            n=graph.n,
            edges=graph.edges,
            input_sum=graph.input_sum,
            kept=output.kept,
            errors=output.errors,
            norm2=output.norm2,
            non_binary=output.non_binary,
            seconds=output.seconds,
            info=records.to_json(info) if info else None,
            set_sum=records.compute_set_checksum(output.mask),
            vertices=records.pack_set(output.mask),
            trace=records.pack_trace(output.trace) if has_reported else None,
            cut_short=cut_short,
            budget=get_time_budget(algorithm),
            processor=get_processor_name(),
            peak_memory=get_memory_bound(),
            objective=records.to_stored_number(output.objective),
            failure_objective=graph.failure_objective,
            cpu_seconds=output.cpu_seconds,
            wait_seconds=wait_seconds,
            device=self._device,
        )

    def _run_metric(self, step: Step) -> None:
        trial, task, stored = step
        assert task.metric
        algorithm, context = self._get_algorithm(step), self._get_context(trial)
        is_per_graph = isinstance(self._components[task.algorithm_series_id], PerGraph)
        if task.target and (self._source.draws or is_per_graph):
            raise Skip("it runs once for a cell, but the parameters differ from trial to trial")
        if task.algorithm_series_id not in self._outputs:
            assert stored
            self._start_phase("running")
            output = _restore_output(algorithm, self._get_problem(), context.inputs, stored)
            self._outputs = {task.algorithm_series_id: output}
        if task.series_id not in self._components:
            self._start_phase("loading")
            self._components[task.series_id] = task.metric.deserialize(Path(self._config.root))
        output = self._outputs[task.algorithm_series_id]
        argument = Trial(
            model=context.model,
            algorithm=algorithm,
            graph=context.inputs.get_graph(),
            omega=context.inputs.get_omega(),
            output=replace(output, values=output.values.copy(), mask=output.mask.copy()),
            number=trial,
            seed=derive_seed(self._source.stream, trial, task.metric_stream),
            phi=context.phi,
            memo=context.memo,
            problem=self._get_problem(),
            target=task.target,
            report_progress=self._channel.report_progress,
        )
        self._start_phase("running")
        start = get_clock().get_time()
        data = records.to_json(self._components[task.series_id].measure(argument))
        seconds = get_clock().get_time() - start
        self._channel.queued.append(
            MeasurementRow(
                task.series_id, trial, data=data, seconds=seconds, peak_memory=get_memory_bound()
            )
        )

    def _require_gpu_lease(self, task: Task) -> None:
        """Ask to be restarted with a lease if the algorithm has opened a GPU without one."""
        self._channel.exit_if_forked()
        if not (self._config.gpus or task.algorithm.is_built_in) and has_open_gpu() and list_gpus():
            self._channel.request_stop("gpu_opened")

    def _is_gpu_error(self, result: StepResult) -> bool:
        """Return whether `result` may have left a CUDA context in which every later call fails."""
        if result.status != "error":
            return False
        return bool(self._config.gpus) or "cuda" in (result.message or "").lower()


def _restore_output(
    algorithm: Algorithm, problem: Problem, inputs: TrialInputs, row: TrialRow
) -> Output:
    """Return the output of the call that `row` records, with its set verified again."""
    assert row.vertices is not None and row.seconds is not None
    graph = inputs.get_graph()
    output = restore_output(
        algorithm, problem, graph, inputs.get_omega(), records.unpack_set(row.vertices, graph.n)
    )
    trace = records.unpack_trace(row.trace) if row.trace else [(row.seconds, output.objective)]
    output.seconds, output.cpu_seconds = row.seconds, row.cpu_seconds
    output.trace = [TracePoint(*point) for point in trace]
    output.info = json.loads(row.info or "{}")
    return output
