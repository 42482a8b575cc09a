"""The on-disk cache of compiled kernels, whose entries cannot go stale.

numba's own cache misses an edit to a callee or a global array, loads one processor's code on
another, and raises when a file is corrupt or the disk is full. Here a file's name hashes all that
its code depends on, the processor included, and its content starts with a checksum. Any error in
the cache directory only causes the kernel to be compiled again.
"""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numba

from lowdeg_bench.kernels.fingerprints import UncacheableError, hash_kernel
from lowdeg_bench.system.outputs import write_atomically

CACHE_FOLDER = Path(
    os.path.expanduser(  # noqa: PTH111 (pathlib raises for a user with no home)
        numba.config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    ),
    "lowdeg-bench",
    "kernels",
).absolute()

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_miss_listeners: ContextVar[tuple[list[Callable[[], object]], ...]] = ContextVar(
    "miss_listeners", default=()
)


def read_entry(path: Path) -> bytes | None:
    """Return the payload of the cache file `path`, or None if it is missing or corrupt."""
    with suppress(OSError):
        data = path.read_bytes()
        checksum, payload = data[:_CHECKSUM_BYTES], data[_CHECKSUM_BYTES:]
        if checksum == _compute_checksum(path, payload):
            return payload
    return None


def write_entry(path: Path, payload: bytes) -> None:
    """Write `payload` to the cache file `path`, ignoring any I/O error."""
    with suppress(OSError), write_atomically(path) as temporary_path:
        temporary_path.write_bytes(_compute_checksum(path, payload) + payload)


@contextmanager
def call_on_first_miss(listener: Callable[[], object]) -> Iterator[None]:
    """Call `listener` before this thread first compiles, in the block, a kernel to be cached."""
    token = _miss_listeners.set((*_miss_listeners.get(), [listener]))
    try:
        yield
    finally:
        _miss_listeners.reset(token)


def load_kernel(dispatcher: Any, variant: str) -> bytes | None:
    """Return the cached machine code of `dispatcher` for `variant`, a signature and processor."""
    with suppress(UncacheableError):
        if machine_code := read_entry(_get_kernel_path(dispatcher, variant)):
            return machine_code
        for uncalled in filter(None, _miss_listeners.get()):
            uncalled.pop()()
    return None


def save_kernel(dispatcher: Any, variant: str, machine_code: bytes) -> None:
    with suppress(UncacheableError):
        write_entry(_get_kernel_path(dispatcher, variant), machine_code)


def _get_kernel_path(dispatcher: Any, variant: str) -> Path:
    function = dispatcher.py_func
    key = hashlib.sha256(hash_kernel(dispatcher) + variant.encode()).hexdigest()[:32]
    module = Path(function.__code__.co_filename).stem
    return CACHE_FOLDER / f"{module}.{function.__name__}-{key}.nbc"


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()
