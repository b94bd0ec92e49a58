import os
from pathlib import Path

import pytest
from hypothesis import settings
from support import unavailable

pytest_plugins = ["job_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of benchmark files."""
    folder = os.environ.get("SKORDINAL_DATA")
    if not folder or not Path(folder).is_dir():
        unavailable("set SKORDINAL_DATA to a folder of the benchmark files")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Embeddings and a judge's replies are kept away from those of whoever runs the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKORDINAL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def silent_compiling():
    """What a command prints in this process must not depend on which loops are compiled yet."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("skordinal.cli.compile_watchers", [])
        yield
