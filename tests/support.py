"""Helpers shared by the whole suite."""

import os

import pytest


def unavailable(reason):
    """Skip a test whose outside resource is absent. In CI nothing may be absent."""
    if os.environ.get("SKORDINAL_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)
