"""Serving the page with waitress."""

import ipaddress
import logging
import socket
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

import waitress

from ...jobs import Session
from ._app import create_app
from ._links import checked_url

_LOOPBACK = "127.0.0.1"
_MAX_REQUEST_BYTES = 2**18


def serve(
    session: Session,
    annotator: str,
    *,
    announce: Callable[[str], None],
    host: str | None = None,
    port: int = 0,
    public_url: str | None = None,
) -> list[str]:
    """Serve the page until interrupted. Returns the answers that were not saved.

    ``announce`` gets the page's address once the server is listening.
    With a ``host`` or a ``public_url``, only people with an invitation are let in. Port 0 is the
    job's last port if that is free, so that open tabs and links outlast a restart.
    """
    public_url = public_url and checked_url(public_url, "public_url")
    with _listen(host or _LOOPBACK, port, session.settings.port) as listener:
        port = listener.getsockname()[1]
        address = public_url or f"http://{_name(host or _LOOPBACK)}:{port}/"
        shared = bool(host or public_url)
        with suppress(OSError):  # A read-only job can still be looked at.
            session.remember_address(address if shared else session.settings.address, port)
        session.hurry()
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        app = create_app(session, annotator, shared=shared, public_url=public_url)
        session.progress()  # Builds the model, so that its errors end the command.
        with suppress(OSError):
            # The first choice is the slow one. Make it before a page is waiting for it.
            desk = session.desk(annotator)
            desk.turn()
            desk.release()
        server = waitress.create_server(
            app,
            sockets=[listener],
            url_prefix=urlsplit(address).path.rstrip("/"),
            max_request_body_size=_MAX_REQUEST_BYTES,
            # Enough for a team's answers never to queue behind their panels and pictures.
            threads=48,
            connection_limit=400,
        )
        announce(address)
        server.run()
    return list(app.extensions["unsaved"].values())


def _listen(host: str, port: int, last_port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    if last_port and not port:
        with suppress(OSError):
            return socket.create_server((host, last_port), family=family)
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise OSError(
            f"Cannot listen on port {port} of {host}: {cause}. "
            "Choose a free `port=`, and for `host=` an address of this machine."
        ) from None


def _name(host: str) -> str:
    """The host as others write it in an address."""
    with suppress(ValueError):
        if ipaddress.ip_address(host).is_unspecified:
            return socket.gethostname()
    return f"[{host}]" if ":" in host else host
