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
