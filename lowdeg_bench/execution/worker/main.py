"""A worker's main loop: it runs batches until its supervisor closes the pipe."""

import faulthandler
import fcntl
import importlib
import json
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import numpy as np

from lowdeg_bench.execution.inputs import TrialInputs
from lowdeg_bench.execution.protocol import CompileStarted, WorkerConfig
from lowdeg_bench.execution.worker.channel import Channel
from lowdeg_bench.execution.worker.runner import BatchRunner
from lowdeg_bench.execution.worker.warm_up import create_tiny_graph
from lowdeg_bench.interfaces.algorithm import Algorithm
from lowdeg_bench.interfaces.clock import get_clock, untimed
from lowdeg_bench.interfaces.verification import verify_set
from lowdeg_bench.kernels.cache import CACHE_FOLDER, call_on_first_miss
from lowdeg_bench.store.records import MachineRow
from lowdeg_bench.system.gpus import select_gpus
from lowdeg_bench.system.machine import describe_machine


class _CompileDeferredError(Exception):
    """A kernel is missing from the cache, and another process is to compile it."""


def preload_harness() -> None:
    """Do once, in the fork server, the initialization that each worker would repeat."""

    def defer_to_worker() -> None:  # which can tell the user that it is compiling
        raise _CompileDeferredError

    _load_harness_kernels(defer_to_worker)
    Algorithm.get_parameter_schema()  # pydantic's first model costs several imports
    describe_machine()


def serve_batches(request_descriptor: int, reply_descriptor: int) -> None:
    """Read a `WorkerConfig` and then batches from one pipe, and write messages to the other."""
    if sys.version_info >= (3, 14):  # the C stack would fill the output that a crash keeps
        faulthandler.enable(2, c_stack=False)
    else:
        faulthandler.enable(2)
    for descriptor in (request_descriptor, reply_descriptor):
        os.set_inheritable(descriptor, False)
    np.random.seed()
    requests = os.fdopen(request_descriptor, "rb")
    config: WorkerConfig = pickle.load(requests)
    if config.gpus:
        select_gpus(config.gpus)
    channel = Channel(reply_descriptor, config.limits)
    channel.queued.append(MachineRow(json.dumps(describe_machine())))
    get_clock().on_pause = channel.handle_pause
    _exclude_imports_from_clock()
    runner = BatchRunner(config, channel)
    with call_on_first_miss(lambda: channel.send(CompileStarted())):
        with ExitStack() as lock_scope:
            _load_harness_kernels(partial(_lock_cache, lock_scope))
        while requests.peek(1):
            runner.run_batch(*pickle.load(requests))


def _load_harness_kernels(before_compile: Callable[[], None]) -> None:
    """Load the kernels that every trial uses, unless `before_compile` defers that."""
    with suppress(_CompileDeferredError), call_on_first_miss(before_compile):
        verify_set(TrialInputs(create_tiny_graph(), "", 0).get_graph(), [0])


def _lock_cache(scope: ExitStack) -> None:
    """Let one worker compile the harness's kernels, while the others start with the model's."""
    with suppress(OSError):  # an unwritable cache shares nothing
        CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
        lock_file = scope.enter_context(CACHE_FOLDER.with_suffix(".lock").open("a"))
        try:
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise _CompileDeferredError from None


def _exclude_imports_from_clock() -> None:
    """Wrap the function through which every first import passes, from Python or from C."""
    bootstrap: Any = importlib._bootstrap
    find_and_load = bootstrap._find_and_load

    def load_untimed(name: str, *arguments: Any, **options: Any) -> Any:
        if name in sys.modules:
            return find_and_load(name, *arguments, **options)
        with untimed():
            return find_and_load(name, *arguments, **options)

    bootstrap._find_and_load = load_untimed
