"""The strategies that can be asked for by name. Quick to import, for ``--help``."""

from typing import NamedTuple


class Named(NamedTuple):
    published: str  #: as the literature spells it
    maker: str  #: in ``skordinal.active``
    parameters: dict[str, object] = {}  # noqa: RUF012 (never changed)
    aliases: tuple[str, ...] = ()


STRATEGIES = {
    "ecr": Named("ECR", "ExpectedCostReduction", {}, ("expected-cost", "expected-cost-reduction")),
    "aocecm": Named("AOCECM", "AOCECM"),
    "aocecm-all": Named("AOCECM*", "AOCECM", {"subset": None}, ("aocecm*",)),
    "random": Named("Random", "RandomSampling"),
    "usme": Named("USME", "EntropySampling", {}, ("entropy",)),
    "uslc": Named("USLC", "LeastConfidenceSampling", {}, ("least-confident",)),
    "usms": Named("USMS", "MarginSampling", {}, ("margin",)),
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
    """The strategy that has this name, alias or class name, in any letter case."""
    plain = name.strip().casefold().replace("_", "-")
    for key, named in STRATEGIES.items():
        if plain in (key, named.maker.casefold(), *named.aliases):
            return named
    return None
