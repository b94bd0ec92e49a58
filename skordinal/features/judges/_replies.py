"""Read a grade, and nothing else, from what a language model says."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from ...tables import folded

#: The grades' probabilities, lowest first, or why there are none.
Verdict = list[float] | str
#: The chance of each group of ranks. A group has several if a token begins all of their names.
Chances = dict[tuple[int, ...], float]
REFUSED, NO_GRADE = "refused", "gave no grade"
NO_REPLY, TOO_LONG = "got no reply", "too long for the model"

_DECORATION = " *_#`\"'“”‘’[({"
_LEAD_IN = re.compile(r"\b(is|as|be|say|a|an|it|this)\W*$")
_APOLOGY = re.compile(
    r"\bsorry\b|(^|\bi |\bi am |\bi['’]m )(cannot|can['’]t|unable|won['’]t|not able)\b"
)
_OUT_OF = re.compile(r"(?<=\d) ?(/|out of) ?\d+")
_IDIOM = re.compile(r"[ai] \w|\w+ (question|idea|one|of)\b")
_LEAST_OPENING = 0.1


class Token(NamedTuple):
    """One token of a reply, and the log-probabilities of those that could have stood there."""

    text: str
    rivals: dict[str, float]


def read_reply(
    text: str, tokens: Sequence[Token], grades: Sequence[str], is_cut: bool
) -> Chances | str:
    """A reply that ``is_cut`` may be the start of some reasoning, unless it opens with a grade."""
    names = [folded(grade) for grade in grades]
    answer = text.rpartition("</think>")[2].partition("<think>")[0].strip()
    joined = re.sub(r":\W*?\n\s*", ": ", answer)
    lines = [line for line in map(_plain, joined.splitlines()) if line not in ("", "json")]
    if not lines:
        return NO_GRADE
    is_list = re.search(r"(^|: )1[.)] ", lines[0]) and (is_cut or re.search(r"\n\W*2[.)] ", answer))
    rank, opens = (None, False) if is_list else _stated(lines[0], names)
    tokens = _from_answer(tokens, answer)
    if rank is not None:
        return NO_GRADE if is_cut and not opens else _chances(tokens, names, rank)
    if _APOLOGY.search(lines[0]):
        return REFUSED
    # A small model often talks instead. The chance that it had to open with each grade may serve.
    if not tokens or _begun(tokens[0].text, tokens[0], "", names):
        return NO_GRADE
    chances: Chances = defaultdict(float)
    for rival, logarithm in tokens[0].rivals.items():
        begun = _begun(rival, tokens[0], "", names)
        if begun and (len(_plain(rival)) > 2 or _plain(rival) in names):
            chances[begun] += math.exp(min(0.0, logarithm))
    return chances if sum(chances.values()) >= _LEAST_OPENING else NO_GRADE


def _stated(line: str, names: list[str]) -> tuple[int | None, bool]:
    """The rank in "High urgency", "Grade: 4/5" or "It is high", and whether the line opens so.

    There is none in "not high", "low or high" or "A good question".
    """
    if (bare := line.rstrip(".!").strip(_DECORATION)) in names:
        return names.index(bare), True
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    grade = rf"(?<![\w.+-])({any_name})(?![\w+]|-(?![^\W\d])|[.,]\d)"
    line = line if "/" in any_name else _OUT_OF.sub("", line)
    if not (found := re.search(grade, line)):
        return None, False
    before, after = line[: found.start()].rstrip(_DECORATION), line[found.end() :]
    is_hedged = re.match(rf"\?|[\s,/–*-]*((or|to|and) )?({any_name})(?!\w)", after)
    sentence = re.split(r"[.!] ", line[found.start() :])[0]
    is_idiom = _IDIOM.match(sentence) and " " not in found[0]
    if is_hedged or is_idiom or _APOLOGY.search(f"{before} {sentence}".strip()):
        return None, False
    is_alone = len(set(re.findall(grade, line))) == 1
    is_led = before.endswith((":", "=")) or (
        _LEAD_IN.search(before) and not re.match(r" \w", after)
    )
    return names.index(found[0]) if not before or (is_alone and is_led) else None, not before


def _chances(tokens: Sequence[Token], names: list[str], rank: int) -> Chances:
    """Follow the tokens that spell the stated grade, crediting each rival to those it begins."""
    chances: Chances = defaultdict(float)
    spelt, reached = "", 1.0
    for token in _from_grade(tokens, names[rank]):
        is_complete, going_on = _plain(spelt) == names[rank], 0.0
        for rival, logarithm in token.rivals.items():
            chance, start = math.exp(min(0.0, logarithm)), _plain(spelt + rival)
            begun = _begun(rival, token, spelt, names)
            if not is_complete and start == _plain(spelt + token.text):
                going_on += chance
            elif begun and not (is_complete and start == names[rank]):
                chances[begun] += reached * chance
                going_on -= chance * is_complete  # "1" might have gone on to "10".
        reached *= max(0.0, is_complete + going_on)
        if is_complete:
            break
        spelt += token.text
    chances[(rank,)] += max(reached, 1e-9)
    return chances


def _begun(rival: str, token: Token, spelt: str, names: list[str]) -> tuple[int, ...]:
    """The ranks of the grades that the reply could go on to with this rival of ``token``."""
    start = _plain(spelt + rival)
    # Where "10" is a token of its own, "1" does not begin it.
    whole = {_plain(spelt + other) for other in token.rivals} - {start} if start in names else ()
    return tuple(
        at
        for at, name in enumerate(names)
        if start and name.startswith(start) and name not in whole
    )


def _from_answer(tokens: Sequence[Token], answer: str) -> Sequence[Token]:
    """Some servers list the tokens of the reasoning too, even where they leave its text out."""
    text = "".join(token.text for token in tokens)
    start = text.rfind(answer) if answer in text else len(text) - len(text.split("</think>")[-1])
    ends = accumulate(len(token.text) for token in tokens)
    return [token for token, end in zip(tokens, ends, strict=True) if end > start]


def _from_grade(tokens: Sequence[Token], name: str) -> Sequence[Token]:
    """The tokens from where the reply spells ``name``."""
    for start in range(len(tokens)):
        rest = "".join(token.text for token in tokens[start : start + len(name) + 1])
        if _plain(tokens[start].text) and re.match(rf"{re.escape(name)}(?!\w)", _plain(rest)):
            return tokens[start:]
    return []


def _plain(text: str) -> str:
    return folded(text).lstrip(_DECORATION)
