"""Helpers shared by the whole suite."""

import os

import pytest


def unavailable(reason):
    """Skip a test whose outside resource is absent. In CI nothing may be absent."""
    if os.environ.get("SKORDINAL_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def strategy_classes():
    """Every strategy for grades that ``skordinal.active`` exports."""
    from skordinal import active

    exported = [getattr(active, name) for name in active.__all__]
    classes = [member for member in exported if isinstance(member, type)]
    others = (active.Strategy, active.TagSampling)
    return [cls for cls in classes if issubclass(cls, active.Strategy) and cls not in others]
