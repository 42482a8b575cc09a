"""`cpu_seconds`, the flags that follow from it, and the deadline that an algorithm can read."""

import math
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import lowdeg_bench as lb
from lowdeg_bench.execution.protocol import PhaseStarted
from lowdeg_bench.execution.supervisor import _extend_deadline
from lowdeg_bench.interfaces import clock
from lowdeg_bench.system import resource_usage
from support import sample_instance
from workspace import Workspace

CONSUMERS = """
    import multiprocessing, threading

    def consume_cpu(seconds=0.2):
        end = time.thread_time() + seconds
        while time.thread_time() < end:
            pass

    def start_and_join(worker):
        worker.start()
        worker.join()

    class Consumer(lb.Algorithm):
        name = "consumer"
        warms_up = False
        method: str
        def setup(self, model):
            if self.method == "pool":
                self.pool = multiprocessing.get_context("fork").Pool(1)
                self.pool.apply(consume_cpu)
        def run(self, graph, omega):
            child = multiprocessing.get_context("fork").Process(target=consume_cpu)
            if self.method == "pool":
                self.pool.apply(consume_cpu)
            elif self.method == "thread":
                start_and_join(threading.Thread(target=consume_cpu))
            elif self.method == "child":
                start_and_join(child)
            elif self.method == "untimed":
                with lb.untimed():
                    consume_cpu()
                    start_and_join(child)
            else:
                time.sleep(0.2)
            return [0]
"""
HEAD = "plugins: mine.py\nmodels: {gnp: {n: 9, d: 2}}\n"
EXPECTED_CPU_SECONDS = {"sleep": 0, "untimed": 0, "thread": 0.2, "child": 0.2, "pool": 0.2}


def test_cpu_seconds_counts_threads_and_children_of_timed_call(workspace):
    workspace.write_plugin(CONSUMERS)
    methods = list(EXPECTED_CPU_SECONDS)
    results = workspace.run(f"{HEAD}trials: 1\nalgorithms: {{consumer: {{method: {methods}}}}}")
    measured = {row["algorithm_params"]["method"]: row["cpu_seconds"] for row in results.trials()}
    assert measured == pytest.approx(EXPECTED_CPU_SECONDS, abs=0.07)
    assert not any(cell["flags"] for cell in results.cells)


BUDGETED = """
    import subprocess
    SPIN = "import time\\nend = time.time() + 0.3\\nwhile time.time() < end: pass"
    class Budgeted(lb.Algorithm):
        name = "budgeted"
        warms_up = False
        method: str
        seconds: lb.Seconds | None = None
        def setup(self, model):
            Path("started").touch()
            while len(list(Path().glob("spinning-*"))) < 3:
                time.sleep(0.01)
        def run(self, graph, omega):
            lb.improved([0])
            if self.method == "child":
                subprocess.run([sys.executable, "-Sc", SPIN])
            elif self.method == "sleep":
                time.sleep(0.3)
            while self.method == "spin" and lb.get_remaining_seconds() > 0.2:
                pass
            while self.method == "endless":
                pass
            return [0]
"""
# A loop waits for the first trial, so that it does not slow the command's start.
BUSY_LOOP = """
import os, time
end = time.time() + 120
while not os.path.exists("started") and time.time() < end:
    time.sleep(0.02)
open(f"spinning-{os.getpid()}", "w").close()
while time.time() < end:
    pass
"""


@pytest.fixture(scope="module")
def contended_cells(tmp_path_factory):
    """Return the cells of a run that shares one core with three busy loops."""
    workspace = Workspace(tmp_path_factory.mktemp("contended"))
    workspace.write_plugin(BUDGETED)
    workspace.write_suite("""
        plugins: mine.py
        models: {gnp: {n: 9, d: 2}}
        trials: 2
        timeout: 1
        algorithms:
          - budgeted: {method: [spin, sleep, child], seconds: 0.5}
          - budgeted: {method: [spin, endless]}
    """)
    core = max(os.sched_getaffinity(0))

    def set_affinity():
        os.sched_setaffinity(0, {core})

    argv = [sys.executable, "-Sc", BUSY_LOOP]
    loops = [
        subprocess.Popen(argv, cwd=workspace.directory, preexec_fn=set_affinity) for _ in "123"
    ]
    try:
        workspace.run_command(
            "run", "suite.yaml", "--store", workspace.store, preexec_fn=set_affinity
        )
    finally:
        for process in loops:
            process.kill()
            process.wait()
    return lb.report(workspace.store).cells


@pytest.mark.slow
@pytest.mark.skipif(not Path("/proc/self/schedstat").exists(), reason="needs scheduler statistics")
def test_cell_is_flagged_only_if_it_waited_for_processor(contended_cells):
    is_flagged = ["waited for a processor" in str(cell["flags"]) for cell in contended_cells]
    assert is_flagged == [True, False, True, True, True]


def test_setup_timeout_excludes_scheduler_delay(tmp_path, monkeypatch):
    monkeypatch.setattr(resource_usage, "_PROC", tmp_path)
    (tmp_path / "7").mkdir()
    (tmp_path / "7/schedstat").write_text("1000000000 25000000000 12\n")

    class Worker:
        def list_processes(self):
            return [7, 8]

    phases = [PhaseStarted(0, "running", 30, limit) for limit in ("setup_timeout", "timeout")]
    assert [_extend_deadline(phase, Worker()) for phase in phases] == [55, 30]


class Reader(lb.Algorithm):
    name = "reader"
    seconds: lb.Seconds | None = None

    def run(self, graph, omega):
        readings = [lb.get_remaining_seconds()]
        for _ in range(2):
            self.advance_clock(3)
            with lb.untimed():
                self.advance_clock(100)
            thread = threading.Thread(target=lambda: readings.append(lb.get_remaining_seconds()))
            thread.start()
            thread.join()
        return lb.Solution([], {"readings": readings})


@pytest.mark.parametrize(("seconds", "expected"), [(5, [5, 2, 0]), (None, [math.inf] * 3)])
def test_get_remaining_seconds_follows_trial_clock(monkeypatch, seconds, expected):
    increments = []
    monkeypatch.setattr(clock, "perf_counter", lambda: sum(increments))
    reader = Reader(seconds=seconds)
    reader.advance_clock = increments.append
    assert lb.execute(reader, *sample_instance("gnp", 0, n=5, p=0)).info[
        "readings"
    ] == pytest.approx(expected)
    assert lb.get_remaining_seconds() == math.inf


def test_get_remaining_seconds_is_smaller_of_budget_and_timeout(workspace):
    workspace.write_plugin("""
        class Reader(lb.Algorithm):
            name = "reader"
            seconds: lb.Seconds | None = None
            def run(self, graph, omega):
                return lb.Solution([], {"remaining": lb.get_remaining_seconds()})
    """)
    results = workspace.run(
        f"{HEAD}trials: 1\ntimeout: 50\nalgorithms: [reader, reader: {{seconds: 9}}]"
    )
    assert [row["info"]["remaining"] for row in results.trials()] == pytest.approx([50, 9], abs=2)


def test_untimed_in_second_thread_leaves_clock_running():
    class Logging(lb.Algorithm):
        name = "logging"

        def run(self, graph, omega):
            barrier = threading.Barrier(2)

            @lb.untimed()
            def write_log():
                barrier.wait()
                barrier.wait()

            threading.Thread(target=write_log).start()
            barrier.wait()
            time.sleep(0.05)
            barrier.wait()
            return []

    assert lb.execute(Logging(), *sample_instance("gnp", 0, n=5, p=0)).seconds >= 0.05
