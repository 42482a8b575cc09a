"""A digest of everything that compiling a function freezes into its machine code.

That is its own code, and each value that it references: constants, global arrays, closure cells
and callees, transitively. The values are read from memory, so it does not matter which file, if
any, they came from.
"""

import pickle
import sys
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import ir

from lowdeg_bench.errors import InputError
from lowdeg_bench.kernels import numba_internals
from lowdeg_bench.system.hashing import StructuralHasher, hash_file

_LIBRARIES = frozenset({"llvmlite", "numba", "numpy", *sys.stdlib_module_names})
_VERSIONS = repr((sys.version, llvmlite.__version__, numba.__version__, np.__version__))
_SETTINGS = ("BOUNDSCHECK", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")

_initial_digests: dict[Any, bytes] = {}
"""Each kernel's digest when it was first compiled or loaded, which its machine code still has."""


class UncacheableError(Exception):
    """The machine code may depend on a value that cannot be hashed, so it must not be cached."""


def hash_kernel(dispatcher: Any) -> bytes:
    """Return the digest of the kernel `dispatcher`, the compiler's versions and its settings.

    Raise `UncacheableError` if it has no source file, or references a value that cannot be hashed.
    """
    settings = [getattr(numba.config, name, None) for name in _SETTINGS]
    return _KernelHasher().compute_digest((_VERSIONS, repr(settings), dispatcher))


def may_recurse(dispatcher: Any) -> bool:
    """Return False if nothing that the kernel `dispatcher` references leads back to it."""
    hasher = _KernelHasher()
    try:
        hasher.compute_digest(_list_function_parts(dispatcher.py_func))
    except UncacheableError:
        return True
    return hasher.has_visited(dispatcher)


class _KernelHasher(StructuralHasher):
    def has_visited(self, value: Any) -> bool:
        return id(value) in self._visited

    def list_parts(self, value: Any) -> list[Any]:
        if options := numba_internals.describe_kernel_options(value):
            # A kernel's options are all known, so an edit elsewhere in its file does not matter.
            is_kernel = isinstance(value, numba_internals.Kernel)
            parts = _list_function_parts(value.py_func, include_file=not is_kernel)
            digest = self.compute_digest(parts)
            if _initial_digests.setdefault(value.py_func, digest) != digest:
                raise UncacheableError(f"a value that {value.__qualname__} references has changed")
            return [options, digest]
        if emitter := numba_internals.get_instruction_definition(value):
            return _list_extension_parts(emitter)
        if isinstance(value, tuple):
            return [getattr(value, "_fields", None), *value]
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return [
                repr((value.dtype, value.shape, value.strides)),
                sha256(value.tobytes()).digest(),
            ]
        if isinstance(value, ir.Type):  # its pickle changes once it has been used
            return [str(value)]
        if isinstance(value, FunctionType | type):
            return _list_definition_parts(value)
        if isinstance(getattr(value, "__wrapped__", None), FunctionType):
            return _list_function_parts(value.__wrapped__)
        try:
            return [sha256(pickle.dumps(value)).digest()]
        except Exception as error:
            raise UncacheableError(f"a {type(value).__name__} cannot be hashed") from error


def _list_function_parts(function: FunctionType, *, include_file: bool = True) -> list[Any]:
    code = function.__code__
    file_digest = _hash_source_file(Path(code.co_filename))
    names = sorted(set(_iter_names(code)))
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    referenced = [function.__globals__[name] for name in names if name in function.__globals__]
    return [
        f"{function.__module__}.{function.__qualname__}",
        file_digest if include_file else None,
        code,
        _expand_modules((function.__defaults__, *cells, *referenced), names),
    ]


def _expand_modules(value: Any, names: list[str]) -> Any:
    """Return `value` with each module replaced by its name and its attributes among `names`."""
    if type(value) is tuple:
        return tuple(_expand_modules(item, names) for item in value)
    if not isinstance(value, ModuleType):
        return value
    if _is_library(value.__name__):
        return value.__name__
    attributes = [(name, vars(value)[name]) for name in names if name in vars(value)]
    other_names = [name for name in names if name not in vars(value)]  # ends a cycle of modules
    return value.__name__, _expand_modules(tuple(attributes), other_names)


def _list_definition_parts(value: FunctionType | type) -> list[Any]:
    """List the parts of a class or plain function, which kernels use through numba extensions."""
    name = f"{value.__module__}.{value.__qualname__}"
    if _is_library(value.__module__ or ""):
        return [name]
    if isinstance(value, FunctionType):
        overloads = numba_internals.iter_overloads(value)
        functions = [value, *(f for f in overloads if not _is_library(f.__module__))]
        return list(map(_list_extension_parts, functions))
    if issubclass(value, tuple):
        return [name, getattr(value, "_fields", None)]
    file = getattr(sys.modules.get(value.__module__), "__file__", None) or ""
    methods = getattr(getattr(value, "class_type", None), "jit_methods", {})
    return [name, _hash_source_file(Path(file)), *methods.values()]


def _list_extension_parts(function: FunctionType) -> list[Any]:
    """List the parts of a code generator, which may use any module in its directory."""
    paths = sorted(Path(function.__code__.co_filename).parent.glob("*.py"))
    return [*_list_function_parts(function), *map(_hash_source_file, paths)]


def _iter_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_names(constant)


def _is_library(module: str) -> bool:
    """Return whether `_VERSIONS` already determines the content of `module`."""
    return module.partition(".")[0] in _LIBRARIES


def _hash_source_file(path: Path) -> str:
    try:
        return hash_file(path)
    except InputError as error:
        raise UncacheableError(str(error)) from error
