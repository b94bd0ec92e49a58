"""Each folder here was written by the release it names. Never write one again: add another.

Their tables are made up, and their answers simulated.
"""

import json
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(scope="session")
def release():
    return Path(__file__).parent / "e6822ec"


@pytest.fixture(scope="session")
def rows(release):
    stored = json.loads((release / "rows.json").read_text())
    return {name: np.array(values) for name, values in stored.items()}
