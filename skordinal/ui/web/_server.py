"""The labelling page's server: Flask on waitress, on loopback only."""

import io
import logging
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import waitress
from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from ...jobs import (
    PICTURE_TYPES,
    Event,
    Session,
    StaleTurn,
    Turn,
    annotator_name,
    counted,
    find_picture,
    graded_rows,
    receipt,
    result_name,
)
from ...tables import write_table
from ._views import Views

HOST = "127.0.0.1"
_MAX_REQUEST_BYTES = 2**14
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def serve(session: Session, annotator: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve the page until interrupted. ``announce`` gets its address once it is listening."""
    # Requests take turns at the session anyway, so a queue of them is no cause for a warning.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    app = create_app(session, annotator)
    try:
        server = waitress.create_server(
            app, host=HOST, port=port, max_request_body_size=_MAX_REQUEST_BYTES
        )
    except OSError as error:
        raise OSError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    announce(f"http://{HOST}:{server.effective_port}/")
    server.run()


def create_app(session: Session, default_annotator: str = "") -> Flask:
    app = Flask(__name__)
    _guard(app)
    job, views, lock = session.job, Views(session), threading.Lock()

    def annotator() -> str:
        return annotator_name(request.args.get("annotator", "")) or default_annotator

    def state(notice: str = "") -> dict[str, Any]:
        return views.state(annotator(), notice)

    def answered_turn() -> Turn:
        """The turn that the page was showing, if it is still open."""
        replaces = _field("replaces", int | None)
        if replaces is None:
            turn = session.turn(annotator())
        else:
            turn = session.correction(replaces, annotator())
        if views.token(turn) != _field("token", str):
            raise StaleTurn
        return turn

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/state")
    def current_state() -> dict[str, Any]:
        with lock:
            return state()

    @app.get("/api/panels")
    def panels() -> dict[str, Any]:
        with lock:
            return views.panels(annotator(), request.args.get("find", ""))

    @app.get("/api/answers/<int:event_id>")
    def past_answer(event_id: int) -> dict[str, Any]:
        with lock:
            return views.turn(session.correction(event_id, annotator()))

    @app.post("/api/answer")
    def answer() -> dict[str, Any]:
        with lock:
            return state(receipt(job, _record(session, answered_turn())))

    @app.post("/api/undo")
    def undo() -> dict[str, Any]:
        with lock:
            return state(receipt(job, session.undo(answered_turn()), "Undone"))

    @app.post("/api/audit")
    def audit() -> dict[str, Any]:
        with lock:
            if size := _field("size", int):
                size = session.start_audit(answered_turn(), size)
                return state(f"Drew {counted(size, 'random item')} for the audit.")
            session.end_audit(answered_turn())
            return state("The audit has ended.")

    @app.get(f"/pictures/{job.id}/<int:row>")
    def picture(row: int) -> Response:
        # The address holds a row, never a path: only what the table names can be asked for.
        column = job.settings.image_column
        if column is None or row >= len(job.table):
            abort(404)
        path = find_picture(job.folder, job.table.cells[column].iat[row]) or abort(404)
        return send_file(path, mimetype=PICTURE_TYPES[path.suffix.lower()])

    @app.get("/result.<any(csv, xlsx):suffix>")
    def result(suffix: str) -> Response:
        with lock:
            session.catch_up()
            frame = graded_rows(session.model)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"result.{suffix}")
            write_table(path, frame, like=job.table)
            content = io.BytesIO(path.read_bytes())
        name = " ".join(result_name(job.table, suffix).split())  # A header holds no line break.
        return send_file(content, as_attachment=True, download_name=name)

    return app


def _record(session: Session, turn: Turn) -> Event:
    if _field("skip", bool | None):
        return session.skip(turn)
    if outcome := _field("outcome", str | None):
        return session.compare(turn, outcome)
    return session.grade(turn, _field("low", int), _field("high", int))


def _field(name: str, kind: Any) -> Any:
    body = request.get_json()
    if not isinstance(body, dict) or not isinstance(body.get(name), kind):
        abort(400, f"The request needs a JSON object with a valid '{name}'.")
    return body.get(name)


def _guard(app: Flask) -> None:
    """Keep other sites out, and report every failure as JSON."""
    # A site whose name has been pointed at loopback still sends that name as Host.
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]

    @app.before_request
    def refuse_other_origins() -> None:
        if request.routing_exception is not None:
            raise request.routing_exception
        own = request.host_url.rstrip("/")
        # Browsers send no Origin with a picture or a link. A link may open the page, no more.
        site = request.headers.get("Sec-Fetch-Site", "none")
        from_elsewhere = site not in ("none", "same-origin") and request.endpoint != "page"
        if from_elsewhere or request.headers.get("Origin", own) != own:
            abort(403, "Only the labelling page itself may use this server.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[dict[str, Any], int]:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(ValueError)
    def mistake(error: ValueError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 409 if isinstance(error, StaleTurn) else 400

    @app.errorhandler(OSError)
    def trouble(error: OSError) -> tuple[dict[str, str], int]:
        return {"error": str(error)}, 503
