"""Who may use the server, and as whom. Each request that is let in gets its desk in ``g.desk``."""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import flask
from flask import Flask, Response, abort, g, request
from flask_wtf.csrf import CSRFError, CSRFProtect, generate_csrf

from ...jobs import Desk, Session
from .._figures import templates

_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NO_ENTRY = "Your link is missing, wrong or no longer valid. Ask the job's owner for a new one."


def keep_other_sites_out(app: Flask) -> None:
    @app.before_request
    def refuse_other_origins() -> None:
        own = request.host_url.rstrip("/")
        # Browsers send no Origin with a picture or a link. A link may open the page, no more.
        site = request.headers.get("Sec-Fetch-Site", "none")
        is_entrance = request.endpoint in ("page", "door")
        from_elsewhere = site not in ("none", "same-origin") and not is_entrance
        if from_elsewhere or request.headers.get("Origin", own) != own:
            abort(403, "Only the labelling page itself may use this server.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response


def admit_this_machine(app: Flask, session: Session, annotator: str) -> None:
    """On loopback there is no login: the person is the owner, under any name they give."""
    # A site whose name has been pointed at loopback still sends that name as Host.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]

    @app.before_request
    def seat() -> None:
        name = request.args.get("annotator", "").strip() or annotator
        was_unnamed = bool(request.args.get("unnamed"))
        g.desk, g.csrf = _desk(session, name, was_unnamed=was_unnamed), None


def admit_the_invited(app: Flask, session: Session, public_url: str | None) -> None:
    """Refuse every request but those of people whose invitation still holds."""
    url = urlsplit(public_url or "")
    app.config.update(
        SECRET_KEY=session.signing_key,
        # Cookies know no ports, so each job on a machine needs a name of its own.
        SESSION_COOKIE_NAME=f"skordinal-{session.id}",
        SESSION_COOKIE_PATH=url.path or "/",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=url.scheme == "https",
        SESSION_REFRESH_EACH_REQUEST=False,
        PERMANENT_SESSION_LIFETIME=timedelta(days=90),
        WTF_CSRF_TIME_LIMIT=None,
    )
    if public_url:
        _pin_address(app, url.scheme, url.netloc)

    @app.before_request
    def seat() -> Response | None:
        if request.endpoint in ("door", "join"):
            return None
        # The cookie holds the secret itself, so a copy of the job file lets nobody in.
        invitation = session.admit(flask.session.get("secret", ""))
        if invitation is None:
            return door() if request.endpoint == "page" else abort(403, _NO_ENTRY)
        g.desk = _desk(session, invitation.name, guest=not invitation.owner)
        g.csrf = generate_csrf()
        return None

    CSRFProtect(app)

    @app.get("/join")
    def door() -> Response:
        """A refusal, whose script hands in the link's secret if there is one."""
        nonce = secrets.token_urlsafe()
        door = templates().get_template("door.html")
        page = door.render(nonce=nonce, csrf=generate_csrf(), refusal=_NO_ENTRY)
        policy = f"{_POLICY}; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:"
        return Response(page, 403, {"Content-Security-Policy": policy})

    @app.post("/join")
    def join() -> dict[str, str]:
        body = request.get_json()
        secret = body.get("secret") if isinstance(body, dict) else None
        if not isinstance(secret, str) or session.admit(secret) is None:
            abort(403, _NO_ENTRY)
        if flask.session.get("secret") != secret:
            # This ends the forgery token too, so an earlier person's tab cannot answer as this one.
            flask.session.clear()
        flask.session["secret"] = secret
        flask.session.permanent = True
        return {}

    @app.errorhandler(CSRFError)
    def forged(error: CSRFError) -> tuple[dict[str, str], int]:
        return {"error": "Nothing was saved: this page is out of date. Please reload it."}, 403


def _desk(session: Session, name: str, guest: bool = False, was_unnamed: bool = False) -> Desk:
    seat = request.args.get("seat")
    place = f"tab/{seat}" if seat else f"page/{name}"
    return session.desk(name, place=place, guest=guest, was_unnamed=was_unnamed)


def _pin_address(app: Flask, scheme: str, host: str) -> None:
    """Behind a proxy the address is the one that was given, whatever headers are passed on."""
    inner = app.wsgi_app

    def pinned(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        return inner(environ | {"wsgi.url_scheme": scheme, "HTTP_HOST": host}, start_response)

    app.wsgi_app = pinned  # type: ignore[method-assign]
