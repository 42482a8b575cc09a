"""`compile_in_parallel` and `get_compile_seconds`."""

import os
import threading
import time

import psutil
import pytest

from lowdeg_bench.interfaces.clock import get_clock
from lowdeg_bench.kernels import cache, compile_in_parallel, get_compile_seconds, warm_up

PROGRAM = "@kernel\ndef first(): return 1\n@kernel\ndef second(): return 2"


@pytest.fixture
def module(load, monkeypatch):
    monkeypatch.setattr(warm_up, "count_usable_cores", lambda: 2)
    monkeypatch.setattr(threading, "active_count", lambda: 1)  # other tests leave idle threads
    return load(PROGRAM)


def list_children():
    return set(psutil.Process().children(recursive=True))


def test_compile_in_parallel_loads_kernel_from_child(module):
    def wait_for_child():
        module.first()
        deadline = time.monotonic() + 120
        while not any(cache.CACHE_FOLDER.glob("*.second-*.nbc")) and time.monotonic() < deadline:
            time.sleep(0.01)

    compile_in_parallel([wait_for_child, module.second])
    assert (len(module.second.stats.cache_hits), module.second()) == (1, 2)


@pytest.mark.parametrize("reason", ["warm cache", "unwritable cache", "worker"])
def test_compile_in_parallel_avoids_fork(module, load, monkeypatch, reason):
    if reason == "warm cache":
        module.first(), module.second()
        module = load(PROGRAM)
    elif reason == "worker":
        monkeypatch.setattr(warm_up, "_may_fork", False)
    else:
        cache.CACHE_FOLDER.write_text("a file, where the directory should be")
    monkeypatch.setattr(os, "fork", lambda: pytest.fail("forked"))
    compile_in_parallel([module.first, module.second])
    assert module.first.signatures == module.second.signatures == [()]


def test_compile_in_parallel_kills_children_on_interrupt(module):
    def interrupt():
        module.first()
        assert list_children() > initial_children
        raise KeyboardInterrupt

    initial_children = list_children()
    with pytest.raises(KeyboardInterrupt):
        compile_in_parallel([interrupt, lambda: time.sleep(600)])
    assert list_children() <= initial_children


def test_compile_in_parallel_calls_once_with_clocks_stopped():
    def sleep():
        times.append(get_clock().get_time())
        time.sleep(0.02)
        times.append(get_clock().get_time())

    times, initial_seconds = [], get_compile_seconds()
    compile_in_parallel([sleep])
    compile_in_parallel([sleep])
    assert times == [times[0]] * 2
    assert get_compile_seconds() - initial_seconds >= 0.02


def test_get_compile_seconds_counts_own_thread(module):
    initial_seconds = get_compile_seconds()
    thread = threading.Thread(target=module.first)
    thread.start()
    thread.join()
    assert get_compile_seconds() == initial_seconds
    start = time.perf_counter()
    module.second()
    assert 0 < get_compile_seconds() - initial_seconds <= time.perf_counter() - start
