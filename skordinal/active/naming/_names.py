"""The strategies that can be asked for by name. Quick to import, for ``--help``."""

from typing import NamedTuple


class Named(NamedTuple):
    published: str  #: as the literature spells it
    maker: str  #: in ``skordinal.active``
    parameters: dict[str, object] = {}  # noqa: RUF012 (never changed)


STRATEGIES = {
    "ecr": Named("ECR", "ExpectedCostReduction"),
    "aocecm": Named("AOCECM", "AOCECM"),
    "aocecm-all": Named("AOCECM*", "AOCECM", {"subset": None}),
    "random": Named("Random", "RandomSampling"),
    "usme": Named("USME", "EntropySampling"),
    "uslc": Named("USLC", "LeastConfidenceSampling"),
    "usms": Named("USMS", "MarginSampling"),
    "mcsvma": Named("MCSVMA", "MCSVMA"),
    "mcpal": Named("McPAL", "McPAL"),
    "igs": Named("iGS", "IGS"),
    "fista": Named("FISTA", "FISTA"),
    "alce": Named("ALCE", "ALCE"),
    "logita": Named("LogitA", "LogitA"),
    "alor": Named("ALOR", "ALOR"),
    "default": Named("Default", "ExpectedCostReduction"),
}


def named_strategy(name: str) -> Named | None:
    """The strategy that has this short, published or class name, in any letter case."""
    plain = name.strip().casefold().replace("_", "-")
    for key, named in STRATEGIES.items():
        if plain in (key, named.published.casefold(), named.maker.casefold()):
            return named
    return None
