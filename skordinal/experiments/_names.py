"""The strategies and models that can be asked for by name. Quick to import, for ``--help``."""

from collections.abc import Collection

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
}
MODELS = ("kelmor", "redsvm", "gpor", "logistic", "forest")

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
        raise ValueError(f"Unknown {kind} {name!r}. Choose from: {', '.join(known)}.")
    return plain
