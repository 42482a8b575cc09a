"""Tests of scripts/setup, with fake Python executables that log their calls."""

import shutil
import subprocess

import pytest

from support import ROOT

PYTHON = """#!/bin/sh
case "$1 $2" in
    -c*) exit {too_old} ;;
    "-m venv") rm -r .venv; mkdir -p .venv/bin; cp "$0" .venv/bin/python; cp "$0" .venv/bin/pip ;;
    "-m pip") echo installed by {name} >> log; exit {too_old} ;;
esac
"""


def write_python(path, name, too_old):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(PYTHON.format(name=name, too_old=int(too_old)))
    path.chmod(0o755)


@pytest.fixture
def run_setup(tmp_path):
    """Return a function that runs the script in a clone whose .venv and python3 are too old."""
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "pyproject.toml").touch()
    for name in ("bin/python3", ".venv/bin/python", ".venv/bin/pip"):
        write_python(tmp_path / name, "old", too_old=True)
    for tool in ("cmp", "cp", "dirname", "mkdir", "rm"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    path = {"PATH": str(tmp_path / "bin")}
    script = tmp_path / "scripts/setup"
    return lambda *extras: subprocess.run([script, *extras], env=path, capture_output=True)


def test_setup_replaces_old_environment_once(run_setup, tmp_path):
    write_python(tmp_path / "bin/python3.12", "new", too_old=False)
    assert [run_setup().returncode for _ in range(2)] == [0, 0]
    assert (tmp_path / "log").read_text() == "installed by new\n"


def test_setup_installs_each_extra_once_for_each_pyproject(run_setup, tmp_path):
    write_python(tmp_path / "bin/python3.12", "new", too_old=False)

    def count_installations(extras):
        assert run_setup(extras).returncode == 0
        return len((tmp_path / "log").read_text().splitlines())

    counts = [count_installations(extras) for extras in ("test,lint", "lint", "", "test,docs")]
    assert counts == [1, 1, 1, 2]
    (tmp_path / "pyproject.toml").write_text("# edited")
    assert [count_installations(extras) for extras in ("test", "test", "lint")] == [3, 3, 4]


def test_setup_without_new_python_fails_without_deleting(run_setup, tmp_path):
    process = run_setup()
    assert process.returncode == 2
    assert b"needs Python 3.11 or later" in process.stderr
    assert (tmp_path / ".venv/bin/pip").exists()
