"""An adapter takes its strategy's parameters, so neither names nor defaults are written twice."""

from inspect import Parameter, Signature, signature
from typing import Any

from ..active import Strategy


def with_parameters_of(strategy: type[Strategy], template: Any) -> Signature:
    """The signature of ``template``, with the strategy's parameters in place of its ``**``."""
    own = signature(template)
    positional = [p for p in own.parameters.values() if p.kind < Parameter.KEYWORD_ONLY]
    keywords = [p for p in own.parameters.values() if p.kind is Parameter.KEYWORD_ONLY]
    added = [
        p.replace(kind=Parameter.KEYWORD_ONLY) for p in signature(strategy).parameters.values()
    ]
    return own.replace(parameters=positional + added + keywords)
