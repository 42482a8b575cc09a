"""A fixture that imports kernels from source text."""

import importlib
import sys
import textwrap

import pytest

from lowdeg_bench.kernels import cache

IMPORTS = """
import numba, numpy as np
from numba import extending, types
from lowdeg_bench.kernels import instruction, kernel
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Return a function that writes and reimports a module and its helper, in an empty cache."""
    monkeypatch.setattr(cache, "CACHE_FOLDER", tmp_path / "cache")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "helpers").mkdir()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "helpers")

    def remove_modules():
        for name in ("cached_caller", "cached_helper"):
            sys.modules.pop(name, None)

    def load(caller, helper=""):
        (tmp_path / "cached_caller.py").write_text(IMPORTS + "import cached_helper as h\n" + caller)
        (tmp_path / "helpers/cached_helper.py").write_text(IMPORTS + textwrap.dedent(helper))
        remove_modules()
        importlib.invalidate_caches()
        return importlib.import_module("cached_caller")

    yield load
    remove_modules()
