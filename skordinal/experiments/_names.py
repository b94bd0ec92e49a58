"""What can be asked for by name, and how it is written. Quick to import, for ``--help``."""

import pkgutil
from collections.abc import Callable, Collection, Mapping
from typing import Any

from ..active import named_strategy

#: Each with its published name.
MODELS = {
    "kelmor": "KELMOR",
    "redsvm": "REDSVM",
    "gpor": "GPOR",
    "logistic": "logistic regression",
    "forest": "random forest",
    "default": "default model",
}
TAG_MODELS = {
    "mlrpa": "MLRPA",
    "mmp": "MMP",
    "br-pa": "BR-PA",
    "br-perceptron": "BR-perceptron",
    "br-logistic": "BR-logistic",
    "ml-knn": "ML-kNN",
}
TAG_STRATEGIES = {"tag-sampling": "Tag sampling", "threshold": "Threshold", "random": "Random"}
METRICS = {
    "mae": "MAE",
    "mze": "MZE",
    "mutual_information": "Mutual information",
    "balanced_mae": "Balanced MAE",
    "kappa": "Weighted kappa",
    "kendall_tau": "Kendall's tau",
    "rps": "Ranked probability score",
}
TAG_METRICS = {
    "average_precision": "Average precision",
    "ranking_loss": "Ranking loss",
    "one_error": "One-error",
    "coverage": "Coverage",
}


def published(label: str) -> str:
    """A method's label as tables and legends write it. A label of the user's own stays."""
    strategy, at, model = label.partition("@")
    if named := named_strategy(strategy):
        # A name with capitals is how the user wants it written.
        is_plain = strategy.islower() or strategy == named.maker
        strategy = named.published if is_plain else strategy
    model = (MODELS | TAG_MODELS).get(model, model)
    return TAG_STRATEGIES.get(strategy, strategy) + (f" with {model}" if at else "")


def published_labels(labels: Collection[str]) -> dict[str, str]:
    """``published`` for each label, unless two would then read the same."""
    names = [published(label) for label in labels]
    pairs = zip(labels, names, strict=True)
    return {label: name if names.count(name) == 1 else label for label, name in pairs}


def labelled(entries: Any, kind: str, label_of: Callable[[Any], str]) -> list[tuple[str, Any]]:
    """Each entry under its label, from one, a list, a dictionary, or names with commas between."""
    if isinstance(entries, str):
        entries = [name for name in entries.split(",") if name.strip()]
    if isinstance(entries, Mapping):
        pairs = [(str(label), entry) for label, entry in entries.items()]
    else:
        entries = entries if isinstance(entries, list | tuple) else [entries]
        pairs = [(label_of(entry), entry) for entry in entries]
    if not pairs:
        raise ValueError(f"Give at least one {kind}.")
    return pairs


def known_name(name: str, kind: str, known: Collection[str]) -> str:
    """``name`` as it is spelt among the ``known`` ones."""
    plain = name.strip().casefold().replace("_", "-")
    if plain not in known:
        raise ValueError(
            f"Unknown {kind} {name!r}. Choose from: {', '.join(known)}. Or name your own as "
            "module:Name."
        )
    return plain


def imported(name: str, kind: str) -> Any:
    """The object that ``module:Name`` stands for."""
    module, _, attribute = name.strip().rpartition(":")
    try:
        return pkgutil.resolve_name(f"{module.removesuffix('.py')}:{attribute}")
    except Exception as error:  # Whatever a user's module may raise.
        raise ValueError(
            f"Cannot import the {kind} {name.strip()}: {type(error).__name__}: {error}. Write "
            "module:Name, for an installed module or a file module.py in the current folder."
        ) from error
