"""The page's routes. They translate between HTTP and a desk, and hold no lock."""

import io
import tempfile
from datetime import datetime
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, g, request, send_file
from werkzeug.exceptions import HTTPException

from ...jobs import PICTURE_TYPES, NotAllowed, Receipt, Reply, Session, StaleTurn
from .._figures import templates
from .._pictures import THUMBNAIL_PIXELS, shrunk
from .._report import report_page
from . import _access
from ._views import Json, Views

# Stated here because Python would ask Windows' registry, where a script may be text/plain.
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_SETTINGS = {
    "instructions": str,
    "descriptions": dict,
    "budget": int | float,
    "target_error": int | float,
    "overlap": int | float,
}


def create_app(
    session: Session, annotator: str = "", *, shared: bool = False, public_url: str | None = None
) -> Flask:
    """The app keeps the answers that it could not save in ``extensions["unsaved"]``."""
    app = Flask(__name__)
    app.extensions["unsaved"] = {}
    _access.keep_other_sites_out(app)
    if shared:
        _access.admit_the_invited(app, session, public_url)
    else:
        _access.admit_this_machine(app, session, annotator)
    views = Views(session, shared)
    _add_files(app, session)
    _add_answering(app, views)
    _add_owners(app, session, views)
    _add_failures(app)
    return app


def _add_files(app: Flask, session: Session) -> None:
    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/figures.css")
    def figure_styles() -> Response:
        return Response(templates().get_template("figures.css").render(), mimetype="text/css")

    @app.after_request
    def state_type(response: Response) -> Response:
        if request.endpoint in ("static", "page") and response.status_code == 200:
            response.mimetype = _TYPES[Path(request.path).suffix or ".html"]
        return response

    # An address holds a row, never a path: only what the table names can be asked for.
    @app.get(f"/pictures/{session.id}/<int:row>")
    def picture(row: int) -> Response:
        path = session.picture(row) or abort(404)
        return send_file(path, mimetype=PICTURE_TYPES[path.suffix.lower()])

    @app.get(f"/thumbnails/{session.id}/<int:row>")
    def thumbnail(row: int) -> Response:
        content = shrunk(session.picture(row), THUMBNAIL_PIXELS) or abort(404)
        return Response(content, 200, {"Cache-Control": "private, max-age=600"}, "image/jpeg")


def _add_answering(app: Flask, views: Views) -> None:
    @app.get("/api/state")
    def state() -> Json:
        return views.state(g.desk)

    @app.get("/api/pulse")
    def pulse() -> Json:
        return {"version": views.version}

    @app.post("/api/leave")
    def leave() -> Json:
        g.desk.release()
        return {}

    @app.post("/api/answer")
    def answer() -> Json:
        token, note = _field("token", str), _field("note", str | None) or ""
        replaces = _field("replaces", int | None)
        if replaces is not None and g.desk.correction(replaces).token != token:
            raise StaleTurn
        reply, unsaved = _reply(), app.extensions["unsaved"]
        try:
            receipt = g.desk.answer(token, reply, note)
        except OSError as error:
            if not isinstance(error, NotAllowed):
                unsaved[token] = f"{g.desk.name or 'the page'}'s answer at {datetime.now():%H:%M}"
            raise
        unsaved.pop(token, None)
        return views.state(g.desk, _unless_stale(receipt))

    @app.post("/api/undo")
    def undo() -> Json:
        identity = _field("request", str | None) or _field("token", str)
        return views.state(g.desk, _unless_stale(g.desk.undo(identity)))

    @app.get("/api/answers/<int:answer_id>")
    def past_answer(answer_id: int) -> Json:
        return views.turn(g.desk.correction(answer_id))

    @app.post("/api/answers/<int:answer_id>")
    def confirm(answer_id: int) -> Json:
        return views.state(g.desk, g.desk.confirm(answer_id, _field("note", str | None)))

    @app.get("/api/reasons/<int(min=1):number>")
    def reasons(number: int) -> Json:
        return {"reasons": g.desk.explain(number - 1)}

    @app.get("/api/panels")
    def panels() -> Json:
        numbers = {name: request.args.get(name, type=int) for name in ("grade", "item")}
        words = {name: request.args.get(name, "") for name in ("text", "find")}
        offset = max(request.args.get("offset", 0, type=int), 0)
        return views.panels(g.desk, offset=offset, **numbers, **words)

    @app.get("/api/insights")
    def insights() -> Json:
        return views.insights()

    @app.get("/api/team")
    def team() -> Json:
        return views.team()


def _add_owners(app: Flask, session: Session, views: Views) -> None:
    @app.post("/api/audit")
    def audit() -> Json:
        g.desk.require_owner()
        size, turn = _field("size", int), g.desk.turn()
        if size and turn.audit and _field("token", str | None) != turn.token:
            raise StaleTurn("an audit is under way already")
        return views.state(g.desk, g.desk.start_audit(size) if size else g.desk.end_audit())

    @app.get("/api/disagreements/<int(min=1):number>")
    def disagreement(number: int) -> Json:
        g.desk.require_owner()
        return views.settlement(g.desk, number)

    @app.post("/api/disagreements/<int(min=1):number>")
    def settle(number: int) -> Json:
        g.desk.require_owner()
        return views.state(g.desk, g.desk.settle(number - 1, _reply()))

    @app.post("/api/settings")
    def configure() -> Json:
        g.desk.require_owner()
        given = {name: _field(name, kind | None) for name, kind in _SETTINGS.items()}
        g.desk.configure(**{name: value for name, value in given.items() if value is not None})
        return views.state(g.desk) | {"notice": "The settings are saved."}

    @app.get("/result.<any(csv, xlsx):suffix>")
    def result(suffix: str) -> Response:
        g.desk.require_owner()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"result.{suffix}")
            session.export(path)
            return _download(path.read_bytes(), session.result_name(suffix))

    @app.get("/report.html")
    def report() -> Response:
        g.desk.require_owner()
        return _download(report_page(session).encode(), f"{Path(session.name).stem}-report.html")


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


def _unless_stale(receipt: Receipt) -> Receipt:
    """Only a request with an id can be told from a second tab's."""
    if receipt.repeated and not _field("request", str | None):
        raise StaleTurn
    return receipt


def _download(content: bytes, name: str) -> Response:
    name = " ".join(name.split())  # A header holds no line break.
    return send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def _reply() -> Reply:
    if _field("skip", bool | None):
        return Reply(skip=True)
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
