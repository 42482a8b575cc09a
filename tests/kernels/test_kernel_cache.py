"""The kernel cache: reuse of unchanged kernels only, and recovery from I/O errors."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from lowdeg_bench.kernels import cache


def call_and_count_hits(function):
    return function(), len(function.stats.cache_hits)


DEPENDENCIES = {
    "constant": ("h.X", "X = {}"),
    "array": ("h.X[0]", "X = np.array([{}])"),
    "array in a tuple": ("h.X[1][0]", "X = (0, np.array([{}]))"),
    "callee": ("h.f()", "@kernel\ndef f(): return {}"),
    "closure": ("h.f()", "f = (lambda x: kernel(lambda: x))({})"),
    "default": ("h.f()", "@numba.njit\ndef f(x={}): return x"),
    "plain callee": ("h.f()", "@extending.register_jitable\ndef f(): return {}"),
    "overload": ("h.f()", "def f(): ...\n@extending.overload(f)\ndef g(): return lambda: {}"),
    "ufunc": ("h.f(0)", "@numba.vectorize\ndef f(x): return x + {}"),
    "instruction": (
        "h.f()",
        "@instruction\ndef f(typing):\n"
        "    return types.int64(), lambda c, b, s, a: c.get_constant(s.return_type, {})",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(("expression", "helper"), DEPENDENCIES.values(), ids=DEPENDENCIES)
def test_kernel_recompiles_when_dependency_changes(load, expression, helper):
    caller = f"@kernel\ndef call(): return {expression}"
    results = [call_and_count_hits(load(caller, helper.format(x)).call) for x in (1, 1, 2, 1)]
    assert results == [(1, 0), (1, 1), (2, 0), (1, 1)]


def test_kernel_recompiles_when_loaded_array_changes(load, tmp_path):
    caller = f"W = np.load({str(tmp_path / 'w.npy')!r})\n@kernel\ndef call(): return W[0]"
    for weight in (10, 50):
        np.save(tmp_path / "w.npy", [weight])
        assert load(caller).call() == weight


def test_kernel_cache_skips_caller_of_stale_callee(load):
    caller = "X = 1\n@kernel\ndef inner(): return X\n@kernel\ndef call(): return inner()"
    caller += "\n@kernel\ndef other_caller(): return inner()"
    first = load(caller)
    first.other_caller()
    first.X = 2
    assert first.call() == 1  # numba froze it
    second = load(caller)
    second.X = 2
    assert second.call() == 2


def test_kernel_cache_stores_recursive_kernel(load):
    caller = (
        "@kernel\ndef depth(n):\n    if n == 0: return 0\n    return 1 + depth(n - 1)\n"
        "def call(): return depth(3)"
    )
    assert load(caller).call() == 3
    reloaded = load(caller)
    assert (reloaded.call(), len(reloaded.depth.stats.cache_hits)) == (3, 1)


def test_kernel_cache_stores_caller_of_recursive_kernel(load):
    caller = (
        "@kernel\ndef depth(n):\n    if n == 0: return 0\n    return 1 + depth(n - 1)\n"
        "@kernel\ndef call(): return depth(3)"
    )
    assert [call_and_count_hits(load(caller).call) for _ in range(2)] == [(3, 0), (3, 1)]


CONSTANT_KERNEL = "@kernel\ndef call(): return 7"


@pytest.mark.parametrize(
    "corrupt", [lambda data: b"", lambda data: data[:100], lambda data: data[:-9] + bytes(9)]
)
def test_kernel_cache_replaces_corrupt_file(load, corrupt):
    load(CONSTANT_KERNEL).call()
    [file] = cache.CACHE_FOLDER.iterdir()
    file.write_bytes(corrupt(file.read_bytes()))
    assert [call_and_count_hits(load(CONSTANT_KERNEL).call) for _ in range(2)] == [(7, 0), (7, 1)]


def test_kernel_cache_tolerates_full_disk(load, monkeypatch):
    def write_to_full_disk(path, data):
        path.touch()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", write_to_full_disk)
    assert load(CONSTANT_KERNEL).call() == 7
    assert not list(cache.CACHE_FOLDER.iterdir())


def test_kernel_cache_never_falls_back_to_numba_cache(load, tmp_path):
    cache.CACHE_FOLDER.write_text("a file, where the directory should be")
    caller = "@kernel\ndef call(): return h.X"
    assert [load(caller, f"X = {x}").call() for x in (1, 2)] == [1, 2]
    assert not list(tmp_path.rglob("*.nb[ci]"))


@pytest.mark.slow
def test_kernel_cache_separates_processors(tmp_path):
    # The kernel hashes text, which needs a part of numba that other cached kernels skip.
    program = "from lowdeg_bench.kernels import kernel\n"
    program += '@kernel\ndef call(text): return hash(text) == hash("a")\n'
    (tmp_path / "run.py").write_text(program + 'print(call("a"), len(call.stats.cache_hits))')

    def run(**settings):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)} | settings
        command = [sys.executable, tmp_path / "run.py"]
        return subprocess.check_output(command, env=environment, text=True).split()

    assert run() == ["True", "0"]
    assert run(NUMBA_CPU_NAME="generic") == ["True", "0"]
    assert run(NUMBA_CACHE_LOCATOR_CLASSES="InTreeCacheLocator") == ["True", "1"]


def test_kernel_cache_stores_instruction_with_llvm_type(load):
    helper = """
    from llvmlite import ir
    PAIR = ir.VectorType(ir.IntType(64), 2)
    @instruction
    def f(typing):
        def emit(context, builder, signature, arguments):
            return builder.extract_element(PAIR([7, 8]), ir.IntType(32)(0))
        return types.int64(), emit
    """
    caller = "@kernel\ndef g(): return h.f()"
    assert call_and_count_hits(load(caller, helper).g) == (7, 0)
    assert call_and_count_hits(load(caller, helper).g) == (7, 1)
