"""Kernels that compiled code calls, which have no wrapper and no machine code of their own."""

import numba
import numpy as np
import pytest

from lowdeg_bench.kernels import cache, has_bit

PROGRAMS = {
    "called from Python too": (
        "@kernel\ndef f(x): return x + 1\n@kernel\ndef g(): return f(2)\n"
        "def call(): return g() + f(3)"
    ),
    "mutual recursion": (
        "@kernel\ndef f(n):\n    if n == 0: return 0\n    return 1 + g(n - 1)\n"
        "@kernel\ndef g(n):\n    if n == 0: return 0\n    return 1 + f(n - 1)\n"
        "def call(): return f(7)"
    ),
    "literal index": (
        "@kernel(forceinline=True)\ndef f(pair, i): return pair[i]\n"
        "@kernel\ndef call(): return f((np.zeros(1), 7), 1)"
    ),
    "kernel as an argument": (
        "@kernel\ndef f(x): return x + 1\n@kernel\ndef apply(g): return g(6)\n"
        "def call(): return apply(f)"
    ),
    "environment": "@kernel\ndef f(): print('text', 1); return 7\n@kernel\ndef call(): return f()",
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_callee_runs_compiled_and_cached(load, program):
    assert [load(program).call() for _ in range(2)] == [7, 7]


def test_callee_raises_through_caller(load):
    program = "@kernel\ndef f(x): raise ValueError('bad', x)\n@kernel\ndef call(x): f(x)"
    for _ in range(2):
        with pytest.raises(ValueError, match="'bad', 3"):
            load(program).call(3)


def test_callee_links_into_plain_numba_function():
    assert numba.njit(lambda bitset: has_bit(bitset, 2))(np.array([4], np.uint64))


def test_edit_recompiles_only_kernel_and_callers(load):
    program = (
        "@kernel\ndef edited(): return {}\n@kernel\ndef other(): return 10\n"
        "@kernel\ndef call(): return edited() + other()"
    )
    for value in (1, 2):
        module = load(program.format(value))
        assert module.call() == 10 + value
        assert len(module.other._callee.stats.cache_hits) == value - 1


def test_mutually_recursive_kernels_are_not_cached(load):
    """Their code holds addresses, so it would crash another process."""
    assert load(PROGRAMS["mutual recursion"]).call() == 7
    assert not list(cache.CACHE_FOLDER.glob("*"))
