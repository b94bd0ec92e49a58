"""The page's routes. They translate between HTTP and a job."""

import io
import json
import tempfile
import threading
from datetime import datetime
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, g, request, send_file
from werkzeug.exceptions import HTTPException

from ...jobs import PICTURE_TYPES, Job, NotAllowed, Reply, StaleTurn
from .._figures import templates
from .._pictures import THUMBNAIL_PIXELS, shrunk
from .._report import report_page
from .._unsaved import Unsaved
from . import _panels, _views
from ._access import guard
from ._door import Door
from ._links import invitation_link, is_local
from ._views import Json

# Stated here because Python would ask Windows' registry, where a script may be text/plain.
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_SETTINGS = {
    "instructions": str,
    "descriptions": dict,
    "budget": int | float,
    "target_error": int | float,
    "overlap": int | float,
}
_LOCAL = "This server listens on this machine only. For others, start it with --host."


def create_app(job: Job, door: Door, address: str, unsaved: Unsaved) -> Flask:
    """``address`` is where people find the page, and ``unsaved`` gets the answers that failed."""
    app = Flask(__name__)
    guard(app, door)
    _add_files(app, job)
    _add_answering(app, job, door, unsaved)
    _add_panels(app, job)
    _add_owners(app, job)
    _add_people(app, job, address)
    _add_failures(app)
    return app


def _add_files(app: Flask, job: Job) -> None:
    @app.get("/")
    @app.get("/join")
    def page() -> Response:
        return send_file(Path(app.root_path, "static/index.html"), "text/html")

    @app.get("/figures.css")
    def figure_styles() -> Response:
        return Response(templates().get_template("figures.css").render(), mimetype="text/css")

    @app.after_request
    def state_type(response: Response) -> Response:
        if request.endpoint == "static" and response.status_code == 200:
            response.mimetype = _TYPES.get(Path(request.path).suffix, "text/html")
        return response

    # An address holds a row, never a path: only what the table names can be asked for.
    @app.get("/pictures/<int:row>")
    def picture(row: int) -> Response:
        path = job.view.picture(row) or abort(404, "The picture is missing.")
        # A browser would draw half of a half-copied file. Not every Pillow reads AVIF.
        if path.suffix.lower() != ".avif" and not shrunk(path, THUMBNAIL_PIXELS):
            abort(404, f"The picture '{path.name}' is damaged, or not wholly copied yet.")
        return send_file(path, PICTURE_TYPES[path.suffix.lower()])

    @app.get("/thumbnails/<int:row>")
    def thumbnail(row: int) -> Response:
        content = shrunk(job.view.picture(row), THUMBNAIL_PIXELS) or abort(404)
        return Response(content, mimetype="image/jpeg")


def _add_answering(app: Flask, job: Job, door: Door, unsaved: Unsaved) -> None:
    @app.get("/api/state")
    def state() -> Json:
        stale = _views.why_stale(request.args.get("token"))
        return _views.state(job) | {"stale": stale}

    @app.get("/api/pulse")
    def pulse() -> Json:
        return {"version": job.version}

    @app.post("/api/name")
    def name() -> Json:
        return {"name": door.rename(g.person, _field("name", str))}

    @app.post("/api/leave")
    def leave() -> Json:
        g.desk.release()
        return {}

    @app.post("/api/answer")
    def answer() -> Json:
        token, note, reply = _field("token", str), _field("note", str | None) or "", _reply()
        try:
            receipt = g.desk.answer(token, reply, note)
        except OSError as error:
            if not isinstance(error, NotAllowed):
                unsaved[token] = f"{g.desk.name or 'the page'}'s answer at {datetime.now():%H:%M}"
            raise
        unsaved.pop(token, None)
        return _views.state(job, receipt)

    @app.post("/api/undo")
    def undo() -> Json:
        number = _field("number", int | None)
        row = None if number is None else number - 1
        return _views.state(job, g.desk.undo(_field("request", str), row=row))

    @app.get("/api/answers/<int:answer_id>")
    def past_answer(answer_id: int) -> Json:
        return _views.turn(job, g.desk.correction(answer_id))

    @app.get("/api/settlements/<int(min=1):number>")
    def settlement(number: int) -> Json:
        return _views.turn(job, g.desk.settlement(number - 1))

    @app.get("/api/skipped")
    def skipped() -> Json:
        skips = g.desk.skipped() or abort(404, "No skipped item is left.")
        return _views.turn(job, g.desk.correction(skips[0].id))

    @app.get("/api/reasons/<int(min=1):number>")
    def reasons(number: int) -> Json:
        return {"reasons": g.desk.explain(number - 1)}


def _add_panels(app: Flask, job: Job) -> None:
    # Panels queue here and not at the job's lock, where a team's answers would wait behind them.
    turn = threading.Lock()

    @app.get("/api/past")
    def past() -> Json:
        offset = request.args.get("offset", 0, type=int)
        with turn:
            return _panels.past(g.desk, request.args.get("text", ""), max(offset, 0))

    @app.get("/api/<any(progress, review, insights, team):name>")
    def panel(name: str) -> Json:
        with turn:
            return getattr(_panels, name)(job, g.desk)


def _add_owners(app: Flask, job: Job) -> None:
    @app.post("/api/audit")
    def audit() -> Json:
        size = _field("size", int)
        return _views.state(job, g.desk.start_audit(size) if size else g.desk.end_audit())

    @app.post("/api/settings")
    def configure() -> Json:
        g.desk.require_owner()
        given = {name: _field(name, kind | None) for name, kind in _SETTINGS.items()}
        job.configure(**{name: value for name, value in given.items() if value is not None})
        return {}

    @app.post("/api/tags/rename")
    def rename_tag() -> Json:
        g.desk.require_owner()
        receipt = job.rename_tag(_field("old", str), _field("new", str))
        return {"notice": receipt.text, "tags": job.tags}

    @app.get("/result.<any(csv, xlsx):suffix>")
    def result(suffix: str) -> Response:
        g.desk.require_owner()
        if not job.status().has_answers:
            abort(400, "There is nothing to download yet. Answer for a few items first.")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"result.{suffix}")
            job.export(path)
            return _download(path.read_bytes(), job.result_name(suffix), job.export_caveat(path))

    @app.get("/report.html")
    def report() -> Response:
        g.desk.require_owner()
        return _download(report_page(job).encode(), f"{Path(job.name).stem}-report.html")


def _add_people(app: Flask, job: Job, address: str) -> None:
    @app.get("/api/people")
    def people() -> Json:
        g.desk.require_owner()
        invited = [
            {"name": each.name, "owner": each.owner, "is_you": _is_you(each.name)}
            for each in job.people.invitations()
        ]
        return {"invited": invited, "reach": _LOCAL if is_local(address) else None}

    @app.post("/api/people/invite")
    def invite() -> Json:
        g.desk.require_owner()
        secret = job.invite(_field("name", str), owner=_field("owner", bool))
        return people() | {"link": invitation_link(address, secret)}

    @app.post("/api/people/revoke")
    def revoke() -> Json:
        g.desk.require_owner()
        job.revoke(_field("name", str))
        return people()


def _add_failures(app: Flask) -> None:
    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[Json, int]:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(ValueError)
    def mistake(error: ValueError) -> tuple[Json, int]:
        return {"error": str(error)}, 409 if isinstance(error, StaleTurn) else 400

    @app.errorhandler(OSError)
    def trouble(error: OSError) -> tuple[Json, int]:
        return {"error": str(error)}, 403 if isinstance(error, NotAllowed) else 503

    @app.errorhandler(ModuleNotFoundError)
    def missing_extra(error: ModuleNotFoundError) -> tuple[Json, int]:
        return {"error": str(error)}, 501


def _is_you(name: str) -> bool:
    return g.person.invited and name == g.person.name


def _download(content: bytes, name: str, caveat: str | None = None) -> Response:
    name = " ".join(name.split())  # A header holds no line break.
    kind = "application/octet-stream"
    response = send_file(io.BytesIO(content), kind, as_attachment=True, download_name=name)
    response.headers["Skordinal-File"] = json.dumps({"name": name, "caveat": caveat})
    return response


def _reply() -> Reply:
    if _field("skip", bool | None):
        return Reply(skip=True)
    if _field("keep", bool | None):
        return Reply(keep=True)
    if outcome := _field("outcome", str | None):
        return Reply(outcome=outcome)
    if (tags := _field("tags", list | None)) is not None:
        return Reply(tags=tags)
    return Reply(low=_field("low", int), high=_field("high", int))


def _field(name: str, kind: Any) -> Any:
    body = request.get_json()
    if not isinstance(body, dict) or not isinstance(body.get(name), kind):
        abort(400, f"The request needs a JSON object with a valid '{name}'.")
    return body.get(name)
