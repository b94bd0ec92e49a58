"""From a model file's plain values back to the parts that stored them."""

from typing import Any

from .blend.model import BlendModel
from .gpor.model import GPORModel
from .gpor.scaler import SoftScaler


def restore(stored: dict[str, Any]) -> Any:
    """The pool model or the scaler whose ``stored()`` this is. The model can only predict."""
    kinds: dict[str, Any] = {"blend": BlendModel, "gpor": GPORModel, "scaler": SoftScaler}
    return kinds[stored["kind"]].restore(stored)
