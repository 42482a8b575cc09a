"""The survey benchmark's parameters, which must follow the registered algorithms."""

import importlib
import sys
from unittest.mock import Mock

from lowdeg_bench.loading.origin import is_built_in_class
from lowdeg_bench.loading.registry import get_installed_registry


def test_survey_overrides_have_required_parameters(monkeypatch):
    monkeypatch.setitem(sys.modules, "peers", Mock())  # it needs the optional extra `peers`
    overrides = importlib.import_module("survey")._OVERRIDES
    for name, [entry] in get_installed_registry().group_by_name("algorithm").items():
        if is_built_in_class(entry.cls):
            fields = entry.cls.get_parameter_schema().model_fields
            required = {key for key, field in fields.items() if field.is_required()}
            assert required <= set(overrides.get(name, ({}, 1))[0]), name
