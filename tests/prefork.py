"""Starts commands and fork servers by forking a template process that has done their imports.

A new interpreter spends about a second importing numba and the harness, and the tests start
hundreds. A forked process has the same arguments, descriptors, directory and environment, and runs
the same code. A new interpreter still starts if a test is marked `new_interpreter`, passes an
option for `subprocess.run` other than `env`, or changes a variable that an import may have read.
"""

import fcntl
import gc
import hashlib
import importlib
import os
import pickle
import runpy
import select
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

from lowdeg_bench.execution import fork_server

_MAX_DESCRIPTORS = 16
# These take effect after the fork, so a template serves any values of them.
_LATE_VARIABLES = ("PATH", "PYTEST_CURRENT_TEST", "PYTHONPATH")
_WORKER_MODULES = ("lowdeg_plugins.models.gnp", "numba.np.arraymath", "scipy.special")
_COMMAND_MODULES = ("lowdeg_bench.cli", "lowdeg_bench.api.pipeline")
_active_pool = None


class ForkedProcess:
    """A process that a template has forked, with a part of the interface of `subprocess.Popen`.

    `descriptors` maps each descriptor number in the new process to a descriptor of this one.
    """

    def __init__(self, address, argv, environment, directory, descriptors, start_new_session):
        self.args, self.returncode = argv, None
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.connect(str(address))
        socket.send_fds(self._connection, [b"\0"], list(descriptors.values()))
        request = argv, environment, directory, list(descriptors), start_new_session
        self._connection.sendall(pickle.dumps(request))
        self.pid = self._receive_integer()

    def wait(self):
        if self.returncode is None:
            self.returncode = self._receive_integer()
            self._connection.close()
        return self.returncode

    def send_signal(self, signal_number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal_number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def _receive_integer(self):
        data = self._connection.recv(8, socket.MSG_WAITALL)
        assert len(data) == 8, "the template exited; `TemplatePool.close` reports its output"
        return int.from_bytes(data, signed=True)


class TemplatePool:
    """The templates of one pytest process. Each starts on first use, and listens in `directory`."""

    def __init__(self, directory, is_owner=True):
        self.is_enabled = True
        self._directory = Path(directory)
        self._is_owner = is_owner
        self._environment = dict(os.environ)
        self._templates = []
        self._lock = threading.Lock()

    def can_serve(self, environment):
        is_unchanged = _hash_environment(environment) == _hash_environment(self._environment)
        return self.is_enabled and is_unchanged

    def start_fork_server(self, argv, **options):
        """Start `argv`, which is `python -uc CODE ...`, as `subprocess.Popen` would."""
        environment = options["env"]
        address = self._directory / _hash_environment(environment)
        if not (self.can_serve(os.environ) and self._ensure_template(address, environment, "-u")):
            return subprocess.Popen(argv, **options)
        descriptors = {1: options["stdout"], 2: options["stderr"]}
        descriptors |= {descriptor: descriptor for descriptor in options["pass_fds"]}
        return ForkedProcess(
            address, argv[1:], environment, Path.cwd(), descriptors, options["start_new_session"]
        )

    def run_script(self, argv, directory, timeout, environment):
        """Run the Python script `argv[0]`, and return a `CompletedProcess` with its text output."""
        address = self._directory / "command"
        if not address.exists():  # a command can use only a template that is already running
            fork_server.ForkServerFactory().create_server(1).close()
        self._ensure_template(address, environment)
        with ExitStack() as stack:
            readers, writers = zip(os.pipe(), os.pipe(), strict=True)
            for descriptor in readers:
                stack.callback(os.close, descriptor)
            descriptors = dict(enumerate(writers, 1))
            process = ForkedProcess(address, argv, environment, directory, descriptors, False)
            stack.callback(process.wait)
            stack.callback(process.send_signal, signal.SIGKILL)
            for descriptor in writers:
                os.close(descriptor)
            outputs = _read_until_closed(readers, timeout)
            return subprocess.CompletedProcess(argv, process.wait(), *outputs)

    def close(self):
        for template in self._templates:
            with template:
                template.stdin.close()
                assert template.wait() == 0, template.stdout.read().decode()

    def _ensure_template(self, address, environment, *flags):
        """Return whether a template listens at `address`, after starting one if that is allowed."""
        late_values = {k: v for k, v in self._environment.items() if k in _LATE_VARIABLES}
        with self._lock:
            if self._is_owner and not address.exists():
                with socket.create_server(str(address), family=socket.AF_UNIX) as listener:
                    self._templates.append(
                        subprocess.Popen(
                            [sys.executable, "-P", *flags, __file__, str(listener.fileno())],
                            stdin=subprocess.PIPE,
                            # `sys.stdout` and `sys.stderr` remember that they are not seekable.
                            stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT,
                            pass_fds=[listener.fileno()],
                            env=_omit_late_variables(environment) | late_values,
                        )
                    )
        return address.exists()


@contextmanager
def activate_pool(pool):
    """Route `run_script` and the product's fork servers through `pool`, and close it on exit."""
    global _active_pool
    _active_pool = pool
    fork_server.subprocess = SimpleNamespace(**vars(subprocess) | {"Popen": pool.start_fork_server})
    try:
        yield pool
    finally:
        _active_pool, fork_server.subprocess = None, subprocess
        pool.close()


def run_script(argv, directory, timeout, **options):
    """Run the Python script `argv[0]` in `directory`, as `subprocess.run` with captured text."""
    environment = dict(options.get("env", os.environ))
    if options.keys() <= {"env"} and _active_pool and _active_pool.can_serve(environment):
        return _active_pool.run_script(argv, directory, timeout, environment)
    return subprocess.run(
        argv, cwd=directory, capture_output=True, text=True, timeout=timeout, **options
    )


def _omit_late_variables(environment):
    return {key: value for key, value in environment.items() if key not in _LATE_VARIABLES}


def _hash_environment(environment):
    items = sorted(_omit_late_variables(environment).items())
    return hashlib.sha256(repr(items).encode()).hexdigest()[:12]


def _read_until_closed(descriptors, timeout):
    """Return the text of each of the pipes `descriptors`. Fail after `timeout` seconds."""
    chunks = {descriptor: [] for descriptor in descriptors}
    deadline, poller, open_count = time.monotonic() + timeout, select.poll(), len(descriptors)
    for descriptor in descriptors:
        poller.register(descriptor, select.POLLIN)
    while open_count:
        events = poller.poll(1000 * max(deadline - time.monotonic(), 0))
        assert events, f"the process is still running after {timeout} s"
        for descriptor, _ in events:
            chunks[descriptor].append(os.read(descriptor, 1 << 16))
            if not chunks[descriptor][-1]:
                poller.unregister(descriptor)
                open_count -= 1
    return [b"".join(parts).decode() for parts in chunks.values()]


def _accept_connection(listener):
    """Fork for each connection to `listener`, and return the connection in the child.

    The template itself exits when its standard input is closed.
    """
    poller = select.poll()
    for descriptor in (0, listener):
        poller.register(descriptor, select.POLLIN)
    while 0 not in dict(poller.poll()):
        connection, _ = listener.accept()
        if os.fork() == 0:
            listener.close()
            return connection
        connection.close()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    os._exit(0)


def _fork_requested_process(connection):
    """Fork the process that `connection` requests, and return its `argv` in the child.

    The parent sends the child's process id and then its exit code.
    """
    _, descriptors, _, _ = socket.recv_fds(connection, 1, _MAX_DESCRIPTORS)
    with connection.makefile("rb") as file:
        argv, environment, directory, numbers, start_new_session = pickle.load(file)
    if pid := os.fork():
        for descriptor in descriptors:
            os.close(descriptor)
        with suppress(OSError):
            connection.sendall(pid.to_bytes(8))
            exit_code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
            connection.sendall(exit_code.to_bytes(8, signed=True))
        os._exit(0)
    connection.close()
    _renumber_descriptors([os.open(os.devnull, os.O_RDONLY), *descriptors], [0, *numbers])
    if start_new_session:
        os.setsid()
    os.chdir(directory)
    os.environ.clear()
    os.environ.update(environment)
    return argv


def _renumber_descriptors(descriptors, numbers):
    """Move each of `descriptors` to the matching entry of `numbers`. The two lists may overlap."""
    minimum = max(*descriptors, *numbers) + 1
    copies = [fcntl.fcntl(descriptor, fcntl.F_DUPFD, minimum) for descriptor in descriptors]
    for descriptor in descriptors:
        os.close(descriptor)
    for copy, number in zip(copies, numbers, strict=True):
        os.dup2(copy, number)
        os.close(copy)


def _preload_modules(is_command):
    """Initialize as a fork server does, and import what most workers or commands would."""
    gc.disable()
    importlib.import_module("lowdeg_bench.execution.worker.forking").preload_harness()
    for name in _WORKER_MODULES + (_COMMAND_MODULES if is_command else ()):
        importlib.import_module(name)
    if is_command:
        # The classes keep their schemas, but a command may find other plugins in PYTHONPATH.
        importlib.import_module(
            "lowdeg_bench.loading.registry"
        ).get_installed_registry.__wrapped__()
    gc.freeze()
    gc.enable()


def _run_template():
    listener = socket.socket(fileno=int(sys.argv[1]))
    address = Path(listener.getsockname())
    is_command = address.name == "command"
    _preload_modules(is_command)
    argv = _fork_requested_process(_accept_connection(listener))
    if is_command:
        sys.argv[:] = argv
        import_path = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
        sys.path[:0] = [str(Path(argv[0]).parent), *import_path]
        with activate_pool(TemplatePool(address.parent, is_owner=False)):
            runpy.run_path(argv[0], run_name="__main__")
    else:
        sys.argv[:] = ["-c", *argv[2:]]
        sys.modules["__main__"] = main_module = type(sys)("__main__")
        exec(argv[1], vars(main_module))


if __name__ == "__main__":
    _run_template()
