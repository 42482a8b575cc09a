"""Tests of how scripts/test-newest finds its interpreter, with fake programs that log each call."""

import re
import shutil
import subprocess

import pytest

from support import ROOT

VERSION = re.search(r"^version=(.*)", (ROOT / "scripts/test-newest").read_text(), re.MULTILINE)[1]
LOG_CALL = 'echo "${0##*/} $*" >> log'


@pytest.fixture
def run_script(tmp_path):
    """Return a function that runs the script with only `programs` on PATH, and returns its log."""

    def run(programs, status=0):
        scripts = {f"bin/{name}": body for name, body in programs.items()}
        scripts |= {"scripts/setup": "", "scripts/run-pytest": LOG_CALL, ".venv/bin/uv": LOG_CALL}
        scripts["bin/dirname"] = 'echo "${1%/*}"'
        for name, body in scripts.items():
            (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"#!/bin/sh\n{body}\n")
            path.chmod(0o755)
        (tmp_path / "log").touch()
        script = shutil.copy(ROOT / "scripts/test-newest", tmp_path / "scripts")
        environment = {"PATH": str(tmp_path / "bin")}
        process = subprocess.run(script, env=environment, capture_output=True, text=True)
        assert process.returncode == status, process.stderr
        return (tmp_path / "log").read_text() + process.stderr

    return run


def test_newest_script_prefers_interpreter_on_path(run_script):
    log = run_script({f"python{VERSION}": "echo /found/python", "micromamba": LOG_CALL})
    assert "--python /found/python" in log and "micromamba" not in log and "run-pytest" in log


def test_newest_script_installs_interpreter_if_shim_fails(run_script):
    log = run_script({f"python{VERSION}": "exit 127", "micromamba": LOG_CALL})
    assert f"python={VERSION}" in log and f"python-{VERSION}/bin/python" in log


@pytest.mark.parametrize(
    ("programs", "status", "message"),
    [
        ({}, 2, f"needs python{VERSION} on PATH"),
        ({"micromamba": "echo failed; exit 7"}, 7, "failed"),
    ],
)
def test_newest_script_fails_without_interpreter(run_script, programs, status, message):
    log = run_script(programs, status)
    assert message in log and "run-pytest" not in log


def test_workflow_provides_newest_python():
    assert VERSION in (ROOT / ".github/workflows/ci.yml").read_text().split()
