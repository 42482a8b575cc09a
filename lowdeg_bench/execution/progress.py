"""Progress on standard error: a bar on a terminal, and an occasional line in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from time import monotonic

from lowdeg_bench.execution.supervisor import BatchProgress
from lowdeg_bench.interfaces.algorithm import get_time_budget
from lowdeg_bench.kernels.warm_up import print_compile_notice
from lowdeg_bench.planning.pending import PendingTrials
from lowdeg_bench.planning.work import Step
from lowdeg_bench.store.records import NON_FAILURE_STATUSES, MeasurementRow, TrialRow
from lowdeg_bench.system.text import escape_controls

_MAX_OUTPUT_BYTES = 50_000
_LOG_INTERVAL = 15
_WAIT_NOTICE_SECONDS = 3.0
_MIN_SLOW_SECONDS = 10.0
_SLOW_FACTOR = 3  # times a task's budget, or times its longest step so far
_MIN_WEIGHT = 1e5  # the cost of a row on the smallest graph, in bytes of graph


def print_message(message: str, *, quiet: bool) -> None:
    """Print `message` to standard error without control characters, unless `quiet`."""
    if not quiet:
        print(escape_controls(message, keep="\n\t"), file=sys.stderr, flush=True)


class ProgressBar:
    """The progress of `pending`. Rows are weighted by graph size, to estimate the time left."""

    def __init__(self, pending: list[PendingTrials], *, quiet: bool) -> None:
        self._quiet = quiet
        self._weights: dict[int, float] = {}  # by series
        self._longest_seconds: dict[int, float] = {}
        self._total_weight = self._finished_weight = 0.0
        for trials in pending:
            weight = trials.source.memory + _MIN_WEIGHT
            self._weights |= {task.series_id: weight for task in trials.masks}
            for task in trials.masks:
                budget = None if task.metric else get_time_budget(task.algorithm.component)
                self._longest_seconds[task.series_id] = budget or 0
            self._total_weight += weight * trials.count_steps(with_metrics=True)
        # The rate of trials says nothing of a metric that runs once for a cell.
        self._has_steady_rate = not any(task.target for trials in pending for task in trials.masks)
        trial_count = sum(trials.count_steps(with_metrics=False) for trials in pending)
        self._counted_type = TrialRow if trial_count else MeasurementRow
        self.total_count = trial_count or sum(p.count_steps(with_metrics=True) for p in pending)
        self._finished_count = self._failed_count = self._output_bytes = 0
        self._slow_step_seconds: dict[tuple[int, int], float] = {}
        self._first_result: tuple[float, float] | None = None  # its time and weight
        self._start_time = self._log_time = monotonic()
        self._update_time: float | None = self._start_time
        self._redraw: Callable[[float, str], None] | None = None

    @contextmanager
    def show(self) -> Iterator[None]:
        """Draw the bar during the block, and print the totals after it."""
        is_terminal = not self._quiet and sys.stderr.isatty()
        with _draw_bar(self._total_weight) if is_terminal else nullcontext() as self._redraw:
            yield
        self._print(f"{self._format_counts()} in {monotonic() - self._start_time:.1f} s")

    def report_waiting(self) -> None:
        """Say once, if no slot has run anything for a while, what the run is waiting for."""
        if self._update_time and monotonic() - self._update_time > _WAIT_NOTICE_SECONDS:
            self._update_time = None
            self._print("waiting for a free GPU or cluster worker")

    def update(self, progress: BatchProgress) -> None:
        """Count the rows of `progress`, and print what its plugins printed."""
        for row in progress.rows:
            if isinstance(row, TrialRow | MeasurementRow):
                self._finished_weight += self._weights[row.series]
                self._finished_count += type(row) is self._counted_type
                self._failed_count += row.status not in NON_FAILURE_STATUSES
                if row.seconds and row.seconds > self._longest_seconds[row.series]:
                    self._longest_seconds[row.series] = row.seconds
        if progress.remaining_steps and progress.step_status is None:
            self._report_slow_step(progress.remaining_steps[0], progress.step_seconds)
        if progress.has_compile_started and not self._quiet:
            print_compile_notice()
        self._print_output(progress.output)
        self._update_time = now = monotonic()
        status = self._format_counts() + self._format_time_left(now)
        if progress.step_status is not None:
            title = progress.remaining_steps[0].task.title.removeprefix("the metric ")
            status = escape_controls(f"{self._format_counts()}; {title}: {progress.step_status}")
        if self._redraw:
            self._redraw(self._finished_weight, status)
        elif now - self._log_time > max(_LOG_INTERVAL, (now - self._start_time) / 10):
            self._log_time = now
            self._print(status)

    def _format_counts(self) -> str:
        unit = "trials" if self._counted_type is TrialRow else "measurements"
        failures = f" ({self._failed_count:,} failed)" if self._failed_count else ""
        return f"{self._finished_count:,} of {self.total_count:,} {unit} run{failures}"

    def _format_time_left(self, now: float) -> str:
        """Return the estimate, at the rate since the first result, which excludes start-up."""
        if self._first_result is None and self._finished_weight and self._has_steady_rate:
            self._first_result = now, self._finished_weight
        if self._first_result is None or self._finished_weight == self._first_result[1]:
            return ""
        first_time, first_weight = self._first_result
        rate = (now - first_time) / (self._finished_weight - first_weight)
        seconds_left = round(rate * (self._total_weight - self._finished_weight))
        return f", about {timedelta(seconds=seconds_left)} left"

    def _report_slow_step(self, step: Step, seconds: float) -> None:
        """Name a step that has run unusually long, and again each time that its age doubles."""
        key = step.task.series_id, step.trial
        usual_seconds = max(_MIN_SLOW_SECONDS, _SLOW_FACTOR * self._longest_seconds[key[0]])
        if seconds > max(usual_seconds, 2 * self._slow_step_seconds.get(key, 0)):
            self._slow_step_seconds[key] = seconds
            self._print(
                f"trial {step.trial} of {step.task.title} is still running after {seconds:.0f} s"
            )

    def _print_output(self, output: bytes) -> None:
        if output and (bytes_left := _MAX_OUTPUT_BYTES - self._output_bytes) >= 0:
            self._output_bytes += len(output)
            self._print(output[:bytes_left].decode(errors="replace").rstrip())
            if self._output_bytes > _MAX_OUTPUT_BYTES:
                self._print("(the plugins' further output is not shown)")

    def _print(self, message: str) -> None:
        print_message(message, quiet=self._quiet)


@contextmanager
def _draw_bar(total: float) -> Iterator[Callable[[float, str], None]]:
    """Yield a function of the finished weight and the status. Other output goes above the bar."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("starting", total=total)
        yield lambda completed, status: bar.update(task, completed=completed, description=status)
