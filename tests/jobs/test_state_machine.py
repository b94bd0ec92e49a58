"""Whatever several people do to a job, it holds what a list of their answers would.

For a long run: ``JOB_EXAMPLES=150 pytest --timeout 0`` on this file.
"""

import os
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from skordinal import Job, write_report
from skordinal.jobs import OverBudget, Reply, StaleTurn

GRADES, TAGS = ["low", "medium", "high"], ["a", "b", "c"]
OWNER, PEOPLE = "Owner", st.sampled_from(["Owner", "Ann", "Bo"])
BUDGET, COMPARISON = 16, 0.125
N_ROWS = 14
NUMBERS = st.integers(0, 59)
NOTES = st.sampled_from(["", "", "Unsure"])


@dataclass(eq=False)
class Said:
    """One acknowledged action. ``value`` is a set of ranks or tags, or an outcome."""

    who: str
    row: int
    kind: str
    value: object = None
    reference: int | None = None
    price: float = 0
    note: str = ""
    #: What it replaced or, for a confirmation, what it is about.
    earlier: "Said | None" = None


class Ledger:
    """The obvious model: what stands, and what each person has done."""

    def __init__(self):
        self.standing, self.done = [], []
        self.sizes = dict(enumerate(range(N_ROWS - 2)))
        #: How often each row has been edited, and each person has replied about it.
        self.edits, self.replies = Counter(), Counter()

    def at(self, row, *kinds):
        return [said for said in self.standing if said.row == row and said.kind in kinds]

    def visible(self, *kinds):
        return [said for row in self.sizes for said in self.at(row, *kinds)]

    def spent(self):
        return sum(said.price for said in self.standing)

    def note(self, said):
        return [said, *(c for c in self.at(said.row, "confirm") if c.earlier is said)][-1].note

    def add(self, said):
        if said.kind != "confirm" and said.earlier:
            self.standing.remove(said.earlier)
        self.standing.append(said)
        self.done.append(said)
        self.replies[said.who, said.row] += 1

    def last(self, who):
        return next(
            (s for s in reversed(self.done) if s.who == who and s in self.visible(s.kind)), None
        )

    def undo(self, said):
        self.standing.remove(said)
        if said.kind != "confirm" and said.earlier:
            self.standing.append(said.earlier)


class Work(RuleBasedStateMachine):
    """Subclasses say what a reply is. Rows keep their numbers, and row n has the id Pn."""

    def __init__(self):
        super().__init__()
        self.folder, self.model = tempfile.TemporaryDirectory(), Ledger()
        path, fixed = Path(self.folder.name, "job.db"), {"id_column": "id", "price_column": "price"}
        self.job = Job.create(self.table(), path, budget=BUDGET, overlap=0.6, **fixed, **self.kind)
        #: Guests work through a connection of their own.
        self.other = Job.open(path)
        #: The turns that are on some screen, however old, each with what was so when it came.
        self.screens = []
        self.audit_starts = None

    def teardown(self):
        try:
            self.everything_agrees()
        finally:
            self.job.close()
            self.other.close()
            self.folder.cleanup()

    def table(self):
        rows = [(f"P{row}", size, 1 + row % 2) for row, size in self.model.sizes.items()]
        return pd.DataFrame(rows, columns=["id", "size", "price"])

    def desk(self, who):
        return (self.job if who == OWNER else self.other).desk(who, who, guest=who != OWNER)

    def show(self, turn, shown=None):
        if turn.row is not None:
            self.screens.append((turn, shown, self.facts(turn)))
        return turn.row is not None

    def facts(self, turn):
        model, rows = self.model, [turn.row, turn.reference]
        return {
            "removed": all(row in model.sizes for row in rows if row is not None),
            "changed": [model.edits[row] for row in rows],
            "answered": (model.replies[turn.annotator, turn.row], self.own(turn)),
        }

    def own(self, turn):
        if turn.mode in ("answering", "auditing"):
            return None
        replies = self.model.at(turn.row, "grade", "comparison", "skip", "settle")
        return [said for said in replies if said.who == turn.annotator]

    def send(self, screen, number, note):
        """Reply to a turn. Only the person's own doing, or the table's, may get it refused."""
        (turn, shown, then), model = screen, self.model
        now, said = self.facts(turn), Said(turn.annotator, turn.row, "grade", note=note)
        if number % 6 == 5 and turn.can_skip:
            said.kind, reply = "skip", Reply(skip=True)
        elif turn.outcomes and number % 6:
            said.kind, said.reference = "comparison", turn.reference
            said.value = turn.outcomes[number % len(turn.outcomes)]
            reply = Reply(outcome=said.value)
        else:
            said.value, reply = self.reply(number, turn.can_range)
        if turn.mode == "settling":
            said.kind, shown = "settle", next(iter(model.at(turn.row, "settle")), None)
        is_audited = self.is_drawn(turn.row)
        if said.kind in ("grade", "comparison") and not (is_audited or turn.mode == "auditing"):
            said.price = (1 + turn.row % 2) * (COMPARISON if said.reference is not None else 1)
        said.earlier = shown
        if shown and (shown.value, shown.reference) == (said.value, said.reference):
            said = replace(said, kind="confirm", price=0)
        extra = said.price - (shown.price if shown and said.kind != "confirm" else 0)
        try:
            receipt = self.desk(turn.annotator).answer(turn.token, reply, note)
        except StaleTurn as refusal:
            assert (
                turn.reference is not None
                if refusal.reason == "reference"
                else (now[refusal.reason] != then[refusal.reason] or not now["removed"])
            )
        except OverBudget:
            assert model.spent() + extra > BUDGET
        except ValueError:
            assert is_audited and not turn.audit
        else:
            if not receipt.repeated:
                assert now["removed"] and now["changed"] == then["changed"]
                model.add(said)
                return said

    def is_drawn(self, row):
        """Which rows an audit draws is the job's choice, and only its history tells."""
        return row in self.job._record.glance().replay.drawn

    @initialize()
    def begin(self):
        """Comparisons need two grades, and settling needs a second person."""
        self.answer(OWNER, [0, 6, 12], "")
        self.answer("Ann", [6, 12], "")

    @rule(who=PEOPLE, numbers=st.lists(NUMBERS, min_size=1, max_size=3), note=NOTES)
    def answer(self, who, numbers, note):
        for number in numbers:
            if self.show(turn := self.desk(who).turn()):
                own = self.model.at(turn.row, "grade", "skip")
                assert who not in [said.who for said in own]
                # Only a grade in place of a comparison can cost more than is left.
                assert self.send(self.screens[-1], number, note) or turn.outcomes

    @rule(who=PEOPLE)
    def look(self, who):
        self.show(self.desk(who).turn())

    @precondition(lambda self: self.screens)
    @rule(at=st.integers(1, 4), number=NUMBERS)
    def answer_an_old_screen(self, at, number):
        self.send(self.screens[-at:][0], number, "")

    @precondition(lambda self: self.model.visible("grade", "comparison", "skip"))
    @rule(at=NUMBERS, number=NUMBERS, note=NOTES)
    def correct(self, at, number, note):
        found = self.model.visible("grade", "comparison", "skip")
        said = found[at % len(found)]
        desk, text = self.desk(said.who), self.text(said)
        listed = [a for a in desk.answers_to(said.row) if (a.by, a.text) == (said.who, text)]
        listed = [each for each in listed if each.kind != "settlement"]
        if len(listed) == 1:
            self.show(desk.correction(listed[0].id), said)
            self.send(self.screens[-1], number, note)

    @precondition(lambda self: self.model.visible("grade"))
    @rule(at=NUMBERS, number=NUMBERS)
    def settle(self, at, number):
        found = self.model.visible("grade")
        self.show(self.desk(OWNER).settlement(found[at % len(found)].row))
        assert self.send(self.screens[-1], number, "")

    @rule(who=PEOPLE)
    def undo(self, who):
        desk, said = self.desk(who), self.model.last(who)
        if desk.undoable() == "the audit":
            assert who == OWNER and (not said or self.model.done.index(said) < self.audit_starts)
            desk.undo()
            assert not self.job.status().awaiting_audit
        elif said is None:
            assert desk.undoable() is None
        else:
            try:
                turn = desk.undo().turn
            except OverBudget:
                assert self.model.spent() - said.price + said.earlier.price > BUDGET
            else:
                self.model.undo(said)
                assert turn.row == said.row or said.kind in ("settle", "confirm")

    @rule(who=PEOPLE, number=NUMBERS)
    def answer_and_undo_changes_no_figure(self, who, number):
        if self.show(self.desk(who).turn()):
            before = self.figures()
            if said := self.send(self.screens[-1], number, ""):
                self.figures()
                self.desk(who).undo()
                self.model.undo(said)
            assert self.figures() == before

    @precondition(lambda self: self.model.visible("grade"))
    @rule(size=st.integers(1, 3))
    def start_or_end_an_audit(self, size):
        if self.job.status().awaiting_audit:
            self.desk(OWNER).end_audit()
            return
        try:
            self.desk(OWNER).start_audit(size)
            self.audit_starts = len(self.model.done)
        except ValueError as refusal:
            assert "left to audit" in str(refusal)

    @rule(row=st.integers(0, N_ROWS - 1), removes=st.booleans())
    def update(self, row, removes):
        sizes = self.model.sizes
        # New items take the next numbers.
        row = min(row, max([*sizes, *self.model.edits]) + 1)
        if removes and row in sizes and len(sizes) > 6:
            del sizes[row]
        else:
            sizes[row] = row + N_ROWS * (self.model.edits[row] + 1)
        self.model.edits[row] += 1
        self.model.sizes = dict(reversed(sizes.items()))
        self.job.update(self.table())

    @rule()
    def reopen(self):
        before = self.job.status()
        self.job.close()
        self.job = Job.open(self.job.path)
        after = self.job.status()
        assert (after.counts, after.per_grade) == (before.counts, before.per_grade)

    @invariant()
    def what_was_acknowledged_is_listed(self):
        model, found = self.model, self.other.answers()
        texts = found[found.columns[2]] + found["partial_answer"]
        listed = zip(found["item"], found["annotator"], texts, found["note"], strict=True)
        assert Counter(listed) == Counter(
            (f"P{said.row}", said.who, self.text(said), model.note(said))
            for said in model.visible("grade", "comparison", "settle")
        )

    @rule()
    def everything_agrees(self):
        model, status, results = self.model, self.job.status(), self.job.results().set_index("id")
        assert status.spent == model.spent() <= BUDGET
        assert results.index.tolist() == [f"P{row}" for row in model.sizes]
        by_person = results[f"{self.job.done}_by"] == "person"
        disputed = results.get("disputed", pd.Series("", results.index)) == "yes"
        for row in model.sizes:
            said = model.at(row, "settle") or model.at(row, "grade")
            self.check(
                row, [each.value for each in said], results.loc[f"P{row}"], disputed[f"P{row}"]
            )
        assert {f"P{row}" for row in self.job.disagreements()} == set(results.index[disputed])
        assert (status.graded, status.disputed) == (by_person.sum(), disputed.sum())
        names = ";".join(results.loc[by_person, self.column]).split(";")
        assert +Counter(status.per_grade) == Counter(n for n in names if n not in ("", "[]"))
        write_report(self.job, report := Path(self.folder.name, "report.html"))
        assert status.counts[:-1] in report.read_text("utf-8")

    def figures(self):
        status, results = self.job.status(), self.job.results()
        sentences = status.counts, status.estimate, status.advice, status.audit, status.shares_text
        return sentences, status.per_grade, self.job.team(), results.to_csv()

    def text(self, said):
        if said.kind == "comparison":
            relation = "the same as" if said.value == "same" else f"{said.value} than"
            return f"{relation} item {said.reference + 1}"
        return "skipped" if said.kind == "skip" else self.worded(said.value)


class Grading(Work):
    kind = {"order": GRADES, "comparison_price": COMPARISON, "second_opinions": True}  # noqa: RUF012
    column = "predicted_grade"

    def reply(self, number, can_range):
        low = number // 6 % 3
        high = min(2, low + 1) if can_range and number > 40 else low
        return {low, high}, Reply(low, high)

    def worded(self, ranks):
        return " or ".join(GRADES[rank] for rank in sorted(ranks))

    def check(self, row, values, exported, is_disputed):
        singles = {self.worded(ranks) for ranks in values if len(ranks) == 1}
        assert (exported["graded_by"] == "person") == bool(singles)
        if singles:
            assert exported["given_grade"] == exported["predicted_grade"] in singles
        if self.model.at(row, "settle") or not self.model.at(row, "comparison"):
            assert is_disputed == bool(values and not set.intersection(*values))


class Tagging(Work):
    kind = {"tags": TAGS}  # noqa: RUF012
    column = "predicted_tags"

    def reply(self, number, can_range):
        tags = {tag for at, tag in enumerate(TAGS) if number // 6 >> at & 1}
        return tags, Reply(tags=[*tags])

    def worded(self, tags):
        return "; ".join(sorted(tags)) or "no tags"

    def check(self, row, values, exported, is_disputed):
        assert (exported["tagged_by"] == "person") == bool(values)
        assert is_disputed == any(tags != values[0] for tags in values)
        if values:
            voted = [tag for tag in TAGS if 2 * sum(tag in tags for tags in values) >= len(values)]
            assert exported["given_tags"] == exported["predicted_tags"] == (";".join(voted) or "[]")


@pytest.mark.parametrize("machine", [Grading, Tagging])
def test_a_job_holds_what_a_list_of_the_answers_would(machine):
    options = settings(
        max_examples=int(os.environ.get("JOB_EXAMPLES", 3)),
        stateful_step_count=30,
        derandomize=True,
        phases=[Phase.generate],  # Shrinking would fit thousands of models.
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=options)
