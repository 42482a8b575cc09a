import os
import subprocess
import sys
import zipfile

import pytest

from support import ROOT


@pytest.mark.new_interpreter
def test_wheel_contains_plugins_suites_and_templates(workspace):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", workspace.directory]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    [wheel] = workspace.directory.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(site := workspace.directory / "site")
    for source, packed in (
        ("lowdeg_bench", "lowdeg_bench"),
        ("plugins/lowdeg_plugins", "lowdeg_plugins"),
        ("suites", "lowdeg_bench/suites"),
    ):
        paths = (ROOT / source).rglob("*")
        files = [path for path in paths if path.is_file() and "__pycache__" not in path.parts]
        assert all((site / packed / path.relative_to(ROOT / source)).is_file() for path in files)
    (site / "lowdeg_bench/suites/quickstart.yaml").rename(site / "lowdeg_bench/suites/packed.yaml")
    env = os.environ | {"PYTHONPATH": str(site)}
    assert "quickstart is valid" in workspace.run_command("check", "packed", env=env).stdout
