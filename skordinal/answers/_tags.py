"""What answers that are sets of tags come to, row by row."""

from collections import Counter
from dataclasses import dataclass

from ._log import Answer, Log


@dataclass(frozen=True)
class TagVerdict:
    """A row's tags, sorted, and those that anyone was offered for it. None offers all."""

    tags: tuple[str, ...]
    offered: tuple[str, ...] | None
    #: How many tags people disagree on; 0 once the row is settled.
    gap: int = 0
    settled: bool = False
    audited: bool = False

    @property
    def disputed(self) -> bool:
        return self.gap > 0


def tag_opinions(log: Log) -> dict[int, list[Answer]]:
    """For each row, each person's latest answer."""
    found: dict[int, dict[str | None, Answer]] = {}
    for each in log:
        if each.kind == "grade":
            found.setdefault(each.row, {})[each.annotator] = each
    return {row: list(answers.values()) for row, answers in found.items()}


def resolve_tags(log: Log) -> dict[int, TagVerdict]:
    """Each answered row's settlement, or else the tags given by half of those offered them."""
    settlements = {each.row: [each] for each in log if each.kind == "settle"}
    audited = set(log.rows_of("draw").tolist())
    return {
        row: TagVerdict(*_voted(answers), row in settlements, row in audited)
        for row, answers in (tag_opinions(log) | settlements).items()
    }


def _voted(answers: list[Answer]) -> tuple[tuple[str, ...], tuple[str, ...] | None, int]:
    if len(answers) == 1:
        return tuple(sorted(answers[0].tags or ())), answers[0].offered, 0
    votes = Counter(tag for each in answers for tag in each.tags or ())
    offers = [each.offered for each in answers]
    voters = {tag: sum(offer is None or tag in offer for offer in offers) for tag in votes}
    tags = sorted(tag for tag, count in votes.items() if 2 * count >= voters[tag])
    offered = (
        None if None in offers else tuple(sorted({t for offer in offers for t in offer or ()}))
    )
    return tuple(tags), offered, sum(count < voters[tag] for tag, count in votes.items())
