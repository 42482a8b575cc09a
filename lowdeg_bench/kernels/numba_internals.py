"""The only module that uses numba's private API.

numba may move any of this in a minor release. So pyproject.toml pins numba from above, and
tests/kernels/test_numba_internals.py names each piece that has moved.
"""

import itertools
import os
import pickle
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from numba import types
from numba.core import caching, event, serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.codegen import JITCodeLibrary, RuntimeLinker
from numba.core.compiler import Compiler, CompileResult
from numba.core.errors import ForceLiteralArg, TypingError
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.core.typing.templates import builtin_registry
from numba.extending import intrinsic, is_jitted

REFERENCE_COUNTS = "_nrt"
"""The option of `numba.njit` that turns its counting of references to arrays on and off."""

COMPILER_EVENT = "numba:compiler_lock"
"""The event that spans compiling a function, or loading it from a cache."""

_Instruction = type(intrinsic(lambda typing: None))
_Load = Callable[[str], bytes | None]
_Save = Callable[[str, bytes], None]


def describe_kernel_options(value: Any) -> str | None:
    """Return the compilation options of a `numba.njit` function, or None for any other `value`."""
    return repr((sorted(value.targetoptions.items()), value.locals)) if is_jitted(value) else None


def get_instruction_definition(value: Any) -> Any | None:
    """Return the function under `numba.extending.intrinsic`, or None for any other `value`."""
    return value._defn if isinstance(value, _Instruction) else None


def iter_overloads(function: Any) -> Iterator[Any]:
    """Yield the implementations that `numba.extending.overload` has registered for `function`."""
    for value, numba_type in builtin_registry.globals:
        if value is function:
            for template in getattr(numba_type, "templates", ()):
                if overload := getattr(template, "_overload_func", None):
                    yield overload


class _Callee(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, keywords: Any) -> Any:
        """Avoid a version for each literal argument if the function is inlined or may recurse."""
        if self.targetoptions["forceinline"] or isinstance(self, Kernel):
            with suppress(TypingError, ForceLiteralArg):
                return super().get_call_template(tuple(map(types.unliteral, args)), keywords)
        return super().get_call_template(args, keywords)


class Kernel(_Callee):
    """The equivalent of `numba.njit(function, **options)`, which compiles faster.

    numba gives every function a CPython wrapper, optimises it and emits it, and then optimises and
    emits it again inside each caller. Here compiled callers use a `_Callee`, which skips all three.
    """

    may_recurse: Callable[[], bool] | None = None
    """Recursive calls go by address, so a kernel for which this is true needs its machine code."""

    @classmethod
    def create(cls, function: Any, options: dict[str, Any]) -> "Kernel":
        options = {"nopython": True, "boundscheck": None, **options}
        return cls(function, options.pop("locals", {}), options, _KernelCompiler)

    @cached_property
    def _callee(self) -> Any:
        if self.may_recurse is None or self.may_recurse():
            return self
        callee = _Callee(self.py_func, self.locals, self.targetoptions, _CalleeCompiler)
        if isinstance(self._cache, _KernelCache):
            callee._cache = _KernelCache(self._cache.load, self._cache.save, "callee")
        return callee

    @property
    def _numba_type_(self) -> Any:
        return self._callee._type

    def _compile_for_args(self, *args: Any) -> Any:
        with event.trigger_event(COMPILER_EVENT):  # numba does some work before it takes its lock
            return super()._compile_for_args(*args)


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        if module.name != "wrapper":  # the final optimisation is enough for the CPython wrapper
            super()._optimize_functions(module)


class _CalleeLibrary(_KernelLibrary):
    _final_module: Any

    def _optimize_final_module(self) -> None:
        """Do nothing: each caller optimises its own copy."""

    def _finalize_final_module(self) -> None:
        """Emit only the pointers to the functions' environments, which numba sets by address."""
        self._finalize_dynamic_globals()
        self._finalized = True
        self._get_module_for_linking()  # memoizes the code for the callers
        lines = [str(self._codegen._create_empty_module(self.name))]
        for variable in self._final_module.global_variables:
            if variable.name.startswith("_ZN08NumbaEnv"):
                lines.append(f'@"{variable.name}" = common global i8* null')
        self._final_module = llvm.parse_assembly("\n".join(lines))
        super()._finalize_final_module()


class _KernelCompiler(Compiler):  # type: ignore[misc]
    library_class = _KernelLibrary

    def define_pipelines(self) -> Any:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        return super().define_pipelines()


class _CalleeCompiler(_KernelCompiler):
    library_class = _CalleeLibrary

    def define_pipelines(self) -> Any:
        # If this were an option, numba would compile its own overloads again for its other value.
        self.state.flags.no_cpython_wrapper = True
        return super().define_pipelines()


def attach_cache(dispatcher: Any, load: _Load, save: _Save) -> None:
    """Make `dispatcher`, and no other, cache through `load(variant)` and `save(variant, code)`."""
    dispatcher._cache = _KernelCache(load, save)


class _KernelCache(caching.NullCache):  # type: ignore[misc]
    def __init__(self, load: _Load, save: _Save, role: str = "entry") -> None:
        self.load, self.save, self._role = load, save, role

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = self.load(self._describe_variant(signature, context.codegen()))
        # Refreshing imports all of numba's compiler, which takes longer than a short run. Finished
        # code needs only the runtime, unless it hashes, whose secret is set up on import.
        if code and b"_numba_hashsecret" not in code:
            rtsys.initialize(context)
        else:
            context.refresh()
        return CompileResult._rebuild(context, *pickle.loads(code)) if code else None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Save `compiled`, unless it holds an address, as a mutually recursive function does."""
        text = str(compiled.library._get_module_for_linking())
        if not (
            RuntimeLinker.PREFIX in text or compiled.library.has_dynamic_globals or compiled.lifted
        ):
            *state, environments = compiled._reduce()
            # Loading an environment imports its module, so omit those that are only declared.
            used = tuple(each for each in environments if text.count(each.env_name) > 1)
            code = serialize.dumps((*state, used))
            self.save(self._describe_variant(signature, compiled.codegen), code)

    def _describe_variant(self, signature: Any, codegen: Any) -> str:
        return repr((self._role, str(signature), codegen.magic_tuple()))


def register_source_versions(get_version: Callable[[str], str | None]) -> None:
    """Key numba's own cache by `get_version(module_name)`, for the modules that have one.

    numba keys it by the file on disk, which is wrong for a module imported from a snapshot.
    """
    locators = caching.CacheImpl._locator_classes
    default_locators = list(locators)

    def find_locator(function: Any, path: str) -> Any:
        if version := get_version(function.__module__):
            for locator_class in default_locators:
                if locator := locator_class.from_function(function, path):
                    locator.get_source_stamp = partial(str, version)
                    suffix = f"{locator.get_disambiguator()}-{version}"
                    locator.get_disambiguator = partial(str, suffix)
                    return locator
        return None

    locators.insert(0, SimpleNamespace(from_function=find_locator))


def _reset_function_ids() -> None:
    """Start numba's function ids, by which it links machine code, at a random value.

    If they started at 1 in every process, two cached versions of a kernel could share a symbol, and
    one would run for both.
    """
    FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


_reset_function_ids()
os.register_at_fork(after_in_child=_reset_function_ids)
