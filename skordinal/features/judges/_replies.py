"""Read a grade, and nothing else, from what a language model says."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...tables import folded

#: The grades' probabilities, lowest first, or why there are none.
Verdict = list[float] | str
REFUSED, NO_GRADE, NO_REPLY = "refused", "gave no grade", "got no reply"

_THOUGHT = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)
_DECORATION = " *_`\"'“”‘’[({"
_LEAD_IN = re.compile(r"(^|[:=]|\b(is|as|be|say|a|an))\W*$")
_APOLOGY = re.compile(r"\b(sorry|cannot|can['’]t|unable|won['’]t|not able)\b")
_LEAST_OPENING = 0.1


class Token(NamedTuple):
    """One token of a reply, and the log-probabilities of those that could have stood there."""

    text: str
    rivals: dict[str, float]


def read_reply(text: str, tokens: Sequence[Token], grades: Sequence[str]) -> Verdict:
    names = [folded(grade) for grade in grades]
    line = next(
        (line for line in map(folded, _THOUGHT.sub("", text).splitlines()) if _said(line)), ""
    )
    rank = _stated(line, names)
    if rank is not None:
        weights = _weights(tokens, names, rank)
    elif _APOLOGY.search(line):
        return REFUSED
    elif not line or (weights := _openings(tokens, names)).sum() < _LEAST_OPENING:
        return NO_GRADE
    return (weights / weights.sum()).tolist()


def _said(line: str) -> bool:
    return bool(line.strip(_DECORATION)) and not line.startswith("```")


def _stated(line: str, names: list[str]) -> int | None:
    """The rank in "High.", "Grade: high" or "It is high"; none in "not high" or "low or high"."""
    if (bare := line.rstrip(".!").strip(_DECORATION)) in names:
        return names.index(bare)
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    found = list(re.finditer(rf"(?<![\w.+-])({longest_first})(?![\w+-]|[.,]\d)", line))
    if len({match[0] for match in found}) != 1 or _APOLOGY.search(line):
        return None
    before, after = line[: found[0].start()], line[found[0].end() :]
    stands_alone = _LEAD_IN.search(before) and not re.match(r" \w|\?", after)
    return names.index(found[0][0]) if stands_alone else None


def _weights(tokens: Sequence[Token], names: list[str], rank: int) -> np.ndarray:
    """Follow the tokens that spell the stated grade, crediting each rival to the grade it begins.

    A rival that begins several ("very") goes to the nearest of them.
    """
    weights, spelt, reached = np.zeros(len(names)), "", 1.0
    for token in _from_grade(tokens, names[rank]):
        complete = _plain(spelt) == names[rank]
        taken = 0.0
        for rival, logarithm in token.rivals.items():
            chance, start = math.exp(min(0.0, logarithm)), _plain(spelt + rival)
            begun = [at for at, name in enumerate(names) if start and name.startswith(start)]
            if complete and start != names[rank] and begun:  # "1" might have gone on to "10".
                weights[min(begun, key=lambda at: abs(at - rank))] += reached * chance
                taken += chance
            elif not complete and rival == token.text:
                taken = chance
            elif not complete and begun:
                whole = [at for at in begun if names[at] == start]
                weights[min(whole or begun, key=lambda at: abs(at - rank))] += reached * chance
        reached *= max(0.0, 1 - taken) if complete else taken
        if complete:
            break
        spelt += token.text
    weights[rank] += max(reached, 1e-9)
    return weights


def _openings(tokens: Sequence[Token], names: list[str]) -> np.ndarray:
    """The chance that each grade had to open the reply. A small model often talks instead."""
    weights = np.zeros(len(names))
    for rival, logarithm in tokens[0].rivals.items() if tokens else ():
        start = _plain(rival)
        begun = [at for at, name in enumerate(names) if len(start) > 2 and name.startswith(start)]
        begun = [names.index(start)] if start in names else begun
        if rival != tokens[0].text and begun:
            weights[begun] += math.exp(min(0.0, logarithm)) / len(begun)
    return weights


def _from_grade(tokens: Sequence[Token], name: str) -> Sequence[Token]:
    """The tokens from where the reply, past any reasoning, spells ``name``."""
    first = max((at + 1 for at, token in enumerate(tokens) if "</think>" in token.text), default=0)
    for start in range(first, len(tokens)):
        rest = "".join(token.text for token in tokens[start : start + len(name) + 1])
        if _plain(tokens[start].text) and re.match(rf"{re.escape(name)}(?!\w)", _plain(rest)):
            return tokens[start:]
    return []


def _plain(text: str) -> str:
    return folded(text).lstrip(_DECORATION)
