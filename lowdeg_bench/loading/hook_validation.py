"""Validation of a plugin's hooks and of the classes that they return."""

from inspect import isabstract, isroutine
from typing import Any

import pluggy

from lowdeg_bench.errors import InputError, describe_unknown_name
from lowdeg_bench.interfaces.algorithm import Algorithm
from lowdeg_bench.interfaces.component import Component
from lowdeg_bench.interfaces.fields import get_declared_fields
from lowdeg_bench.interfaces.graph_format import GraphFormat
from lowdeg_bench.interfaces.metric import Metric
from lowdeg_bench.interfaces.model import GraphModel
from lowdeg_bench.interfaces.problem import Problem
from lowdeg_bench.loading import hooks
from lowdeg_bench.loading.origin import is_built_in_class

_BASES: dict[str, type[Component]] = {
    f"lowdeg_{base.kind}s": base for base in (GraphModel, Algorithm, Metric, GraphFormat, Problem)
}
_RESERVED = {"label", "where", "max_workers", "kind", "real_valued"}


def collect_plugin_classes(module: object) -> list[type[Component]]:
    manager = pluggy.PluginManager(hooks.GROUP)
    manager.add_hookspecs(hooks)
    try:
        manager.register(module)
    except pluggy.PluginValidationError:
        raise InputError("a hook must be a plain function with no arguments") from None
    callers = {caller.name: caller for caller in manager.get_hookcallers(module) or []}
    for name in callers.keys() - _BASES.keys():
        raise InputError(describe_unknown_name("hook", name, _BASES))
    for name in _BASES.keys() - callers.keys():
        if hasattr(module, name):
            raise InputError(f"{name} is not marked as a hook; put @hookimpl above it")
    if not callers:
        raise InputError(f"it has no hook; mark one of {', '.join(_BASES)} with @hookimpl")
    classes = []
    for name, caller in callers.items():
        results = caller()
        if not results or not all(isinstance(result, list | tuple) for result in results):
            raise InputError(f"{name} must return a list of classes")
        classes += [validate_plugin_class(cls, name) for result in results for cls in result]
    return classes


def validate_plugin_class(cls: Any, hook: str) -> type[Component]:
    """Return `cls` if it is a valid result of `hook`, or raise `InputError` with the fix."""
    base = _BASES[hook]
    if isinstance(cls, base):
        raise InputError(f"{hook} returned an instance; return the class {type(cls).__name__}")
    if not (isinstance(cls, type) and issubclass(cls, base)):
        class_name = getattr(cls, "__name__", repr(cls))
        raise InputError(
            f"{hook} returned {class_name}, which is not a subclass of {base.__name__}"
        )
    if not isinstance(name := getattr(cls, "name", None), str) or not name.strip():
        raise InputError(f'{cls.__name__} has no name; add name = "..."')
    if isabstract(cls):
        missing = ", ".join(sorted(vars(cls)["__abstractmethods__"]))
        raise InputError(f"{cls.__name__} does not implement {missing}")
    # Building a schema validates it, but for all the built-ins that would slow every command.
    is_built_in = is_built_in_class(cls)
    for key in get_declared_fields(cls) if is_built_in else cls.get_parameter_schema().model_fields:
        if key in _RESERVED or isroutine(getattr(base, key, None)):
            raise InputError(
                f'{cls.__name__} has a parameter "{key}", which is reserved; rename it'
            )
    if cls.kind != base.kind:
        raise InputError(f'{cls.__name__} sets "kind", which is reserved; rename it')
    if issubclass(cls, Problem) and cls.direction not in ("maximize", "minimize"):
        raise InputError(
            f'{cls.__name__}.direction must be "maximize" or "minimize", not {cls.direction!r}'
        )
    return cls
