"""The fork server's main loop. It forks one worker at a time, and cleans up after each.

It has numba and the harness imported, so a new worker is ready in milliseconds. It imports no
plugin, so each worker starts clean, and nothing keeps it from noticing that its supervisor died.
"""

import gc
import os
import select
import shutil
import signal
import socket
import tempfile
import traceback
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from lowdeg_bench.execution.protocol import SIGNAL_EXIT_OFFSET, START_WORKER, STOP_SIGNALS
from lowdeg_bench.execution.worker.main import preload_harness, serve_batches
from lowdeg_bench.kernels.warm_up import disable_compile_processes
from lowdeg_bench.system.prctl import set_child_subreaper, set_parent_death_signal
from lowdeg_bench.system.subprocesses import kill_descendants

_HANDLED_SIGNALS = (*STOP_SIGNALS, signal.SIGCHLD)


def serve_forks(control_descriptor: int) -> NoReturn:
    """Answer the requests on the socket `control_descriptor` until it is closed."""
    set_child_subreaper()  # so that a solver which outlives its parent remains our descendant
    disable_compile_processes()
    preload_harness()
    gc.freeze()  # or each worker's collector would copy the pages that it shares with us
    gc.enable()
    with suppress(ConnectionError):
        _RequestLoop(socket.socket(fileno=control_descriptor)).run()
    os._exit(0)


class _RequestLoop:
    def __init__(self, control: socket.socket) -> None:
        self._control = control
        self._is_stopping = False
        self._signal_reader, self._signal_writer = socket.socketpair()
        self._signal_writer.setblocking(False)
        signal.set_wakeup_fd(self._signal_writer.fileno(), warn_on_full_buffer=False)
        for signal_number in _HANDLED_SIGNALS:
            signal.signal(signal_number, lambda *_: None)
        self._poll = select.poll()
        for connection in (self._signal_reader, control):
            self._poll.register(connection, select.POLLIN)

    def run(self) -> None:
        while not self._is_stopping:
            request, descriptors = self._receive_request()
            if request == START_WORKER:
                exit_code = self._run_worker(*descriptors)
                if not self._is_stopping:
                    self._control.send(bytes([exit_code]))

    def _receive_request(self) -> tuple[bytes, list[int]]:
        """Return the next request and its descriptors, or an empty request after a signal."""
        if self._signal_reader.fileno() in dict(self._poll.poll()):
            received = self._signal_reader.recv(1024)
            self._is_stopping |= any(number in STOP_SIGNALS for number in received)
            return b"", []
        request, descriptors = b"", list[int]()
        with suppress(ConnectionError):
            request, descriptors, _, _ = socket.recv_fds(self._control, 1, 2)
        self._is_stopping |= not request
        return request, descriptors

    def _run_worker(self, request_descriptor: int, reply_descriptor: int) -> int:
        """Fork a worker, wait until it exits or is to be stopped, and return its exit code."""
        scratch_directory = None
        with suppress(OSError):  # most trials need none
            scratch_directory = tempfile.mkdtemp(prefix="lowdeg-")
        if (worker_pid := os.fork()) == 0:
            self._enter_worker(request_descriptor, reply_descriptor, scratch_directory)
        os.close(request_descriptor)
        os.close(reply_descriptor)
        while (exit_code := _poll_worker(worker_pid)) is None:
            request, _ = self._receive_request()
            if request or self._is_stopping:
                os.kill(worker_pid, signal.SIGKILL)
        kill_descendants()
        with suppress(OSError):  # for systems that have no subreaper
            os.killpg(worker_pid, signal.SIGKILL)
        if scratch_directory:
            shutil.rmtree(scratch_directory, ignore_errors=True)
        return exit_code if exit_code >= 0 else SIGNAL_EXIT_OFFSET - exit_code

    def _enter_worker(
        self, request_descriptor: int, reply_descriptor: int, scratch_directory: str | None
    ) -> NoReturn:
        try:
            signal.set_wakeup_fd(-1)
            for signal_number in _HANDLED_SIGNALS:
                signal.signal(signal_number, signal.SIG_DFL)
            for connection in (self._control, self._signal_reader, self._signal_writer):
                connection.close()
            os.setpgid(0, 0)
            set_parent_death_signal()
            with suppress(OSError):  # if memory runs out, the system should kill the worker
                Path("/proc/self/oom_score_adj").write_text("1000")
            if scratch_directory:
                os.environ["TMPDIR"] = tempfile.tempdir = scratch_directory
            serve_batches(request_descriptor, reply_descriptor)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)


def _poll_worker(worker_pid: int) -> int | None:
    """Reap the children that have exited, and return the worker's exit code if it is one."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == worker_pid:
            return os.waitstatus_to_exitcode(status)
        if not pid:
            return None
