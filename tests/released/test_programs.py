"""A program written against a release keeps working."""

import json
import shutil
from pathlib import Path

import matplotlib
import pytest
import released_surface
from doc_examples import run
from labelling_support import fetch, serving

RELEASE = Path(__file__).parent / "e6822ec"
SURFACES = {
    path.parent.name: json.loads(path.read_text())
    for path in sorted(RELEASE.parent.glob("*/surface.json"))
}
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def breaks(old, new):
    """Why a call that suited the ``old`` parameters may not suit the ``new``."""
    now = {name: (kind, default) for name, kind, default in new}
    for place, (name, kind, default) in enumerate(old):
        if name not in now:
            yield f"{name} is gone"
        elif kind in POSITIONAL and new[place][:2] != [name, kind]:
            yield f"{name} has moved"
        elif (
            default is not None
            and str(now[name][1]).split(" at 0x")[0] != default.split(" at 0x")[0]
        ):
            yield f"{name} has another default"
    for name in now.keys() - {name for name, *_ in old}:
        if now[name][1] is None and not now[name][0].startswith("VAR"):
            yield f"{name} is new and needed"


@pytest.mark.parametrize("release", SURFACES)
def test_names_and_arguments(release):
    names, now = SURFACES[release]["names"], released_surface.names()
    assert not names.keys() - now.keys()
    broken = {name: list(breaks(old, now[name])) for name, old in names.items() if old}
    # How many candidates the default strategy scores is its own affair.
    tuned = ["n_candidates has another default"]
    assert not {name: reasons for name, reasons in broken.items() if reasons not in ([], tuned)}


def test_a_break_is_noticed():
    old = released_surface.arguments(lambda a, b=1, *, c=2, d=3: None)
    new = released_surface.arguments(lambda b, a, *, c=4, e: None)
    assert len(list(breaks(old, new))) == 5


@pytest.mark.parametrize(
    ("release", "command"),
    [(release, command) for release in SURFACES for command in SURFACES[release]["flags"]],
)
def test_flags(release, command):
    old, now = SURFACES[release]["flags"][command], released_surface.flags(command)
    for name, flag in old.items():
        assert now[name]["takes_value"] == flag["takes_value"], name
        assert not now[name]["choices"] or set(flag["choices"]) <= set(now[name]["choices"]), name
    needed = {name for name, flag in now.items() if flag["required"]}
    assert needed <= {name for name, flag in old.items() if flag["required"]}


def test_routes(tmp_path):
    with serving("--job", shutil.copy(RELEASE / "job.db", tmp_path)) as (_, address):

        def call(path, body=None):
            status, content, _ = fetch(address, path, body)
            assert status == 200, (path, content)
            return content

        for path in ("/", "/static/page.js", "/result.csv", "/result.xlsx"):
            assert call(path)
        state = call("/api/state?annotator=Third")
        assert {"title", "annotator", "grades", "can_undo", "notice", "warning"} < state.keys()
        assert {"question", "badge", "item", "reference", "audit", "replaces"} < set(state["turn"])
        steps = [
            ("answer", {"low": 1, "high": 1}, "Saved"),
            ("undo", {}, "Undone"),
            ("answer", {"skip": True}, "Saved"),
            ("audit", {"size": 3}, "3"),
            ("audit", {"size": 0}, "ended"),
        ]
        for route, body, said in steps:
            state = call(f"/api/{route}?annotator=Third", {"token": state["turn"]["token"], **body})
            assert said in state["notice"]
        panels = call("/api/panels?annotator=Third&find=Third")
        assert {"progress", "budget", "target_error", "past", "slips"} <= panels.keys()
        figures = "graded counts mae accuracy curve spent advice audit awaiting_audit"
        assert set(figures.split()) <= panels["progress"].keys()
        [skip] = panels["past"]["answers"]
        assert call(f"/api/answers/{skip['id']}?annotator=Third")["replaces"] == skip["id"]


@pytest.mark.parametrize("page", sorted(RELEASE.glob("examples/*.txt")), ids=lambda page: page.stem)
def test_the_examples_of_the_docs(page, request, tmp_path, monkeypatch):
    matplotlib.use("Agg")
    monkeypatch.chdir(tmp_path)
    run(page, request)
