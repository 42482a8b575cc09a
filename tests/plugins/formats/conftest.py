import pytest

import lowdeg_bench as lb


@pytest.fixture
def write(tmp_path):
    def write(data, name="g"):
        path = tmp_path / name
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return path

    return write


@pytest.fixture
def read(write):
    return lambda data, name="g", **params: lb.model(
        "file", path=write(data, name), **params
    ).sample(None)
