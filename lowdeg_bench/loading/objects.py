"""Digests of the classes, functions and other objects that a notebook or script creates.

No importable module defines them, so they are sent to workers by value and identified by a digest
of their content. The digest does not depend on the session, cell or line that created them.
"""

import dis
import functools
import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from lowdeg_bench.graphs.graph import Graph
from lowdeg_bench.interfaces.fields import get_annotations
from lowdeg_bench.interfaces.parameters import InputFile
from lowdeg_bench.loading.origin import is_by_value
from lowdeg_bench.system.hashing import StructuralHasher, get_signature, hash_file

CACHED_FUNCTION = type(functools.cache(len))
# The interpreter sets these in a class, some of them only once the class has been used.
_IMPLICIT_MEMBERS = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}
# Since Python 3.14 a function computes the annotations, and its closure holds all of the above.
_IMPLICIT_MEMBERS |= {"__annotate_func__", "__annotations_cache__"}
_CLASS_METADATA = {"__doc__", "__module__"}


def is_networkx_graph(value: Any) -> bool:
    return "networkx" in sys.modules and isinstance(value, sys.modules["networkx"].Graph)


def hash_object(value: Any) -> str:
    """Return a digest of the data and code in `value`, and of the globals that the code uses."""
    return _ObjectHasher().hash_value(value)


class _ObjectHasher(StructuralHasher):
    def hash_value(self, value: Any) -> str:
        return self.compute_digest(value).hex()[:16]

    def split_value(self, value: Any) -> Iterable[Any]:
        if isinstance(value, CodeType) and "__firstlineno__" in value.co_names:  # a class body
            return _list_code_parts(value)
        return super().split_value(value)

    def list_parts(self, value: Any) -> list[Any]:
        if type(value) is dict or type(value).__name__ == "mappingproxy":
            return list(value.items())
        if isinstance(value, ModuleType):
            return [self._describe_module(value.__name__)]
        if isinstance(value, type | FunctionType | CACHED_FUNCTION) and not is_by_value(value):
            return [(self._describe_module(value.__module__), getattr(value, "__qualname__", ""))]
        if isinstance(value, type):
            members = {k: v for k, v in vars(value).items() if k not in _IMPLICIT_MEMBERS}
            members["__annotations__"] = get_annotations(value) or None
            return [value.__name__, value.__bases__, *sorted(members.items())]
        return _list_callable_parts(value) or _list_data_parts(value)

    def _describe_module(self, module: str) -> str:
        return module


class CodeHasher(_ObjectHasher):
    """A hasher for cache keys, which ignores docstrings and plugin files' generated names.

    `hash_object` feeds seeds, so it cannot ignore those.
    """

    def __init__(self) -> None:
        super().__init__()
        self._modules: set[str] = set()
        self._attribute_names: set[str] = set()

    def list_imports(self) -> set[str]:
        """Return the modules that the values hashed so far refer to or import."""
        modules, pending = set(self._modules), list(self._modules)
        while pending:  # the global `package` may be used as `package.module.function`
            parent = pending.pop()
            children = {f"{parent}.{name}" for name in self._attribute_names} & sys.modules.keys()
            pending += children - modules
            modules |= children
        return modules

    def split_value(self, value: Any) -> Iterable[Any]:
        if isinstance(value, CodeType):
            self._record_imports(value)
            return _list_code_parts(value)
        if isinstance(value, type) and is_by_value(value):
            name, bases, *members = self.list_parts(value)
            return [(name, bases, [item for item in members if item[0] not in _CLASS_METADATA])]
        return super().split_value(value)

    def _describe_module(self, module: str) -> str:
        self._modules.add(module)
        return strip_generated_name(module)

    def _record_imports(self, code: CodeType) -> None:
        self._attribute_names.update(code.co_names)
        imported = ""
        for instruction in _list_instructions(code):
            if instruction.opname == "IMPORT_NAME":
                imported = instruction.argval
                self._modules |= {imported, imported.partition(".")[0]}
            elif instruction.opname == "IMPORT_FROM":
                self._modules.add(f"{imported}.{instruction.argval}")


def strip_generated_name(module: str) -> str:
    """Return `module` without the hash of the bytes that a plugin file's module is named for."""
    return re.sub(r"^lowdeg_file_[0-9a-f]+$", "lowdeg_file", module)


def _list_code_parts(code: CodeType) -> list[Any]:
    """List the parts of `code` with its constants inlined, since a docstring shifts indices."""
    operations: list[tuple[str, Any]] = []
    for instruction in _list_instructions(code):
        if (instruction.opname, instruction.argval) == ("STORE_NAME", "__firstlineno__"):
            operations.pop()  # the line number that Python 3.13 and later store in a class
        elif instruction.opcode in dis.hasconst:
            operations.append((instruction.opname, code.co_consts[instruction.arg or 0]))
        else:
            operations.append((instruction.opname, instruction.arg))
    return [(code.co_exceptiontable, get_signature(code), operations)]


def _list_callable_parts(value: Any) -> list[Any] | None:
    if isinstance(value, FunctionType):
        names = sorted(_find_global_names(value.__code__) & value.__globals__.keys())
        used_globals = {name: value.__globals__[name] for name in names}
        defaults = value.__defaults__, value.__kwdefaults__
        return [value.__code__, defaults, value.__closure__, used_globals, vars(value)]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, functools.cached_property):
        return [value.func]
    if isinstance(value, staticmethod | classmethod | CACHED_FUNCTION):
        return [value.__wrapped__]
    if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
        return [value.py_func, getattr(value, "targetoptions", None)]
    return None


def _list_data_parts(value: Any) -> list[Any]:
    """Return the state that pickle would save for `value`, without addresses or caches."""
    if hasattr(type(value), "detach") and hasattr(type(value), "cpu"):  # a tensor
        dense = value.detach().cpu().to_dense()
        return [str(dense.dtype), (dense.double() if dense.is_floating_point() else dense).numpy()]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return [str(value.dtype), value.shape, hashlib.sha256(value.tobytes()).digest()]
    if isinstance(value, Graph):
        weights = [] if value.weights is None else [value.weights]
        return [value.n, value.edges(), value.p, value.names, *weights]
    if is_networkx_graph(value):
        return [value.graph, list(value.nodes(data=True)), list(value.edges(data=True))]
    if isinstance(value, InputFile) and value.is_file():
        return [hash_file(value)]
    try:
        reduced = value.__reduce_ex__(4)
    except TypeError:  # such as a lock; serializing it for a worker reports the error
        return [type(value), dict(value) if isinstance(value, Mapping) else None]
    parts = [reduced] if isinstance(reduced, str) else reduced
    return [list(part) if isinstance(part, Iterator) else part for part in parts]


@functools.lru_cache(1024)
def _list_instructions(code: CodeType) -> list[dis.Instruction]:
    return list(dis.get_instructions(code))


def _find_global_names(code: CodeType) -> set[str]:
    names = {
        instruction.argval
        for instruction in _list_instructions(code)
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
    }
    nested_code = (value for value in code.co_consts if isinstance(value, CodeType))
    return names.union(*map(_find_global_names, nested_code))
