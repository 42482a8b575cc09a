"""Introspection of a plugin's parameters: its annotated fields, and its own `__init__`."""

import dataclasses
import inspect
import sys
from collections.abc import Mapping
from inspect import Parameter, signature
from typing import Any, ClassVar, get_origin

from lowdeg_bench.errors import InputError


def get_declared_fields(cls: type) -> dict[str, tuple[Any, Any]]:
    """Return the (type, default) of each parameter of `cls`, by name.

    The annotations of this package's base classes are not parameters, unless the class sets
    `_declares_parameters`.
    """
    defaults: dict[str, Any] = {}
    annotations: dict[str, tuple[type, Any]] = {}
    for base in reversed(cls.__mro__):
        if not base.__module__.startswith(__package__) or "_declares_parameters" in vars(base):
            defaults |= {**vars(base), **vars(base).get("__dataclass_fields__", {})}
            annotations |= {key: (base, hint) for key, hint in get_annotations(base).items()}
    owner = next(base for base in cls.__mro__ if "__init__" in vars(base))
    for key, parameter in get_init_parameters(cls).items():
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            hint = Any if parameter.annotation is parameter.empty else parameter.annotation
            annotations.setdefault(key, (owner, hint))
            if parameter.default is not parameter.empty and not dataclasses.is_dataclass(owner):
                defaults[key] = parameter.default
    fields = {}
    for key, (base, annotation) in annotations.items():
        default = defaults.get(key, ...)
        if key.startswith("_") or key == "name" or isinstance(default, property):
            continue
        if isinstance(default, dataclasses.Field) and not default.init:
            continue
        if isinstance(annotation, str):
            annotation = _evaluate_annotation(base, key, annotation)
        if ClassVar not in (annotation, get_origin(annotation)):
            fields[key] = annotation, default
    return fields


def get_annotations(cls: type) -> dict[str, Any]:
    """Return the annotations of `cls` itself, as text if they cannot be evaluated."""
    if sys.version_info >= (3, 14):
        from annotationlib import Format

        try:
            return inspect.get_annotations(cls)
        except Exception:  # such as for a name that only a type checker imports
            return inspect.get_annotations(cls, format=Format.STRING)
    return inspect.get_annotations(cls)


def get_init_parameters(cls: Any) -> dict[str, Parameter]:
    """Return the parameters of `cls.__init__` after `self`, by name."""
    return dict(list(signature(cls.__init__).parameters.items())[1:])


def select_init_arguments(cls: type, params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the items of `params` that `cls.__init__` accepts."""
    parameters = get_init_parameters(cls)
    has_var_keyword = any(arg.kind is arg.VAR_KEYWORD for arg in parameters.values())
    return {key: value for key, value in params.items() if has_var_keyword or key in parameters}


def _evaluate_annotation(base: type, key: str, annotation: str) -> Any:
    """Evaluate the string `annotation` of the field `key` in the namespace of `base`.

    Annotations are evaluated individually, so that one that is not a parameter's may use a name
    that is imported only for type checking.
    """
    if annotation.removeprefix("typing.").startswith("ClassVar"):
        return ClassVar
    module = sys.modules.get(base.__module__)
    try:
        return eval(annotation, getattr(module, "__dict__", {}), dict(vars(base)))
    except Exception as error:
        raise InputError(
            f"the type of {base.__name__}.{key} cannot be read: {error}; import it at the top of "
            f"the file, or write _{key} if it is not a parameter"
        ) from None
