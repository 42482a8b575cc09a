"""Rendering of many charts, in parallel on the usable cores."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial

from lowdeg_bench.errors import InputError
from lowdeg_bench.reporting.figures.charts import Chart
from lowdeg_bench.system.machine import count_usable_cores
from lowdeg_bench.system.subprocesses import ForkedProcess, Send
from lowdeg_bench.system.timer import Timer

_MIN_CHARTS_PER_PROCESS = 2


def render_charts(
    charts: Sequence[Chart], format: str, *, plain: bool = False, width: float | None = None
) -> list[bytes]:
    """Return the file content of each of `charts`. It does not depend on the number of cores."""
    if not charts:
        return []
    from lowdeg_bench.reporting.figures.drawing import render_chart

    process_count = _count_processes(len(charts))

    def render_batch(index: int) -> list[bytes]:
        batch = charts[index::process_count]
        return [render_chart(chart, format, plain=plain, width=width) for chart in batch]

    def send_batch(index: int, send: Send) -> None:
        send(render_batch(index))

    contents = [b""] * len(charts)
    with ExitStack() as stack:
        children = {
            index: stack.enter_context(ForkedProcess(partial(send_batch, index)))
            for index in range(1, process_count)
        }
        contents[::process_count] = render_batch(0)
        for index, child in children.items():
            try:
                contents[index::process_count] = child.receive(Timer(None))
            except InputError:  # The child failed. Repeating its batch raises the cause here.
                contents[index::process_count] = render_batch(index)
    return contents


def _count_processes(chart_count: int) -> int:
    if threading.active_count() > 1:  # A child could inherit a lock that another thread holds.
        return 1
    return max(min(count_usable_cores(), chart_count // _MIN_CHARTS_PER_PROCESS), 1)
