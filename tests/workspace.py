"""A temporary directory in which tests write suites and plugins, and run the real command."""

import json
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import psutil

import lowdeg_bench as lb
from prefork import run_script

COMMAND = str(Path(sys.executable).with_name("lowdeg-bench"))
_IMPORTS = """
import os, sys, time
from pathlib import Path
import numpy as np
import lowdeg_bench as lb
"""
_HOOKS = """
def _list_named_classes(kind):
    classes = [c for c in globals().values() if isinstance(c, type) and issubclass(c, kind)]
    return [c for c in classes if "name" in vars(c)]

@lb.hookimpl
def lowdeg_algorithms():
    return _list_named_classes(lb.Algorithm)

@lb.hookimpl
def lowdeg_models():
    return _list_named_classes(lb.GraphModel)

@lb.hookimpl
def lowdeg_metrics():
    return _list_named_classes(lb.Metric)

@lb.hookimpl
def lowdeg_problems():
    return _list_named_classes(lb.Problem)
"""


class Workspace:
    def __init__(self, directory):
        self.directory = directory
        self.store = directory / "store.sqlite"

    def write(self, name, text):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def write_plugin(self, source, name="mine.py"):
        """Write a plugin file that registers every named class in `source`."""
        return self.write(name, _IMPORTS + textwrap.dedent(source) + _HOOKS)

    def write_suite(self, text):
        return self.write("suite.yaml", text)

    def run(self, text=None, store=None, **options):
        """Run the suite through the Python API."""
        path = self.write_suite(text) if text else self.directory / "suite.yaml"
        return lb.run(path, store or self.store, **{"workers": 1, "quiet": True} | options)

    def run_command(self, *arguments, status=0, **options):
        argv = [COMMAND, *map(str, arguments)]
        process = run_script(argv, self.directory, timeout=240, **options)
        assert process.returncode == status, process.stdout + process.stderr
        assert status != 2 or "Traceback" not in process.stderr
        return process

    def start(self, *arguments):
        """Start the command in the background, as a process group leader, as a terminal does."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        argv = [COMMAND, *map(str, arguments)]
        return subprocess.Popen(argv, cwd=self.directory, start_new_session=True, **pipes)

    def export_trials(self, store=None):
        lines = self.run_command("export", store or self.store).stdout.splitlines()
        return [json.loads(line) for line in lines]


def normalize_trials(rows):
    """Return `rows` as sorted JSON, without the fields that may differ between two runs."""
    varying_fields = ("seconds", "cpu_seconds", "trace", "host", "processor")
    stable_rows = [
        {key: value for key, value in row.items() if key not in varying_fields} for row in rows
    ]
    return sorted(json.dumps(row, sort_keys=True) for row in stable_rows)


def wait_until(condition, timeout=120):
    """Poll `condition` until it is truthy, and return its value. Fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"condition is still false after {timeout} s"
        time.sleep(0.02)
    return value


def is_alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
