"""Letting a request in. Each that passes has its ``g.person`` and its ``g.desk``.

The page's script sends the secret as a bearer token. A cookie would go to every port of the
machine, and with requests that other sites forge; a token goes nowhere unasked.
"""

from typing import Any

from flask import Flask, Response, g, jsonify, request

from ...jobs import NotAllowed
from ._door import Door

#: The page's own files, which say nothing of any job.
_OPEN = ("page", "static", "figure_styles")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_REFUSALS = {
    "revoked": "The job's owner has revoked your link. Your earlier answers are kept.",
    "unknown": "Open the whole link that skordinal printed, or that the job's owner sent you.",
}


def guard(app: Flask, door: Door) -> None:
    @app.before_request
    def admit() -> Response | None:
        if request.endpoint in _OPEN:
            return None
        is_arrival = request.endpoint == "person"
        secret = (request.authorization and request.authorization.token) or ""
        g.secret = door.redeem(secret) if is_arrival else secret
        try:
            g.person = person = door.admit(g.secret)
        except NotAllowed as refusal:
            return _stop(refusal.reason, _REFUSALS[refusal.reason])
        if not is_arrival and request.args.get("as", person.name) != person.name:
            who = f"as {person.name}" if person.name else "with no name"
            text = f"This browser is now signed in {who}, so this window has stopped."
            return _stop("person", text, name=person.name)
        g.desk = door.desk(person, request.args.get("seat", "page"))
        return None

    @app.get("/api/person")
    def person() -> dict[str, str]:
        return {"name": g.person.name, "secret": g.secret}

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _stop(reason: str, text: str, **more: Any) -> Response:
    unsaved = "Not saved. " if request.method == "POST" else ""
    response = jsonify(error=unsaved + text, reason=reason, **more)
    response.status_code, response.headers["WWW-Authenticate"] = 401, "Bearer"
    return response
