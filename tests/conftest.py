import os
import tempfile
from unittest import mock

import pytest

from prefork import TemplatePool, activate_pool
from workspace import Workspace


@pytest.fixture(scope="session", autouse=True)
def template_pool(isolate_output_log):
    # The paths of `tmp_path_factory` can be too long for a socket's address.
    with tempfile.TemporaryDirectory() as directory, activate_pool(TemplatePool(directory)) as pool:
        yield pool


@pytest.fixture(autouse=True)
def restore_environment():
    """Undo the changes that importing a library, such as joblib, makes to `os.environ`."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(autouse=True)
def apply_new_interpreter_marker(request, template_pool):
    template_pool.is_enabled = not request.node.get_closest_marker("new_interpreter")
    yield
    template_pool.is_enabled = True


@pytest.fixture(params=["to_sparse", "to_dense"])
def storage(request):
    """Return a function that converts a graph to each storage in turn."""
    return lambda graph: getattr(graph, request.param)()


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


def pytest_collection_modifyitems(items):
    """Mark each test that uses a `Workspace` as slow, since it starts processes."""
    for item in items:
        if "workspace" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)
