"""What can be asked for by name. Quick to import, for ``--help``."""

import pkgutil
from collections.abc import Collection
from typing import Any

#: The class in ``skordinal.active`` and its parameters.
STRATEGIES: dict[str, tuple[str, dict[str, object]]] = {
    "ecr": ("ExpectedCostReduction", {}),
    "aocecm": ("AOCECM", {}),
    "aocecm-all": ("AOCECM", {"subset": None}),
    "random": ("RandomSampling", {}),
    "usme": ("EntropySampling", {}),
    "uslc": ("LeastConfidenceSampling", {}),
    "usms": ("MarginSampling", {}),
    "mcsvma": ("MCSVMA", {}),
    "mcpal": ("McPAL", {}),
    "igs": ("IGS", {}),
    "fista": ("FISTA", {}),
    "alce": ("ALCE", {}),
    "logita": ("LogitA", {}),
    "alor": ("ALOR", {}),
    "default": ("default_strategy", {}),
}
MODELS = ("kelmor", "redsvm", "gpor", "logistic", "forest", "default")
#: With their titles.
METRICS = {
    "mae": "MAE",
    "mze": "MZE",
    "mutual_information": "Mutual information",
    "balanced_mae": "Balanced MAE",
    "kappa": "Weighted kappa",
    "kendall_tau": "Kendall's tau",
    "rps": "Ranked probability score",
}

_ALIASES = {
    "aocecm*": "aocecm-all",
    "expected-cost": "ecr",
    "expected-cost-reduction": "ecr",
    "expectedcostreduction": "ecr",
    "entropy": "usme",
    "least-confident": "uslc",
    "margin": "usms",
}


def known_name(name: str, kind: str, known: Collection[str]) -> str:
    """``name`` as it is spelt among the ``known`` ones."""
    plain = name.strip().casefold().replace("_", "-")
    plain = _ALIASES.get(plain, plain)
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
