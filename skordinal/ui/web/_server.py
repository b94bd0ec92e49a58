"""Serving the page with waitress."""

import ipaddress
import logging
import shlex
import socket
import sys
import threading
import warnings
import webbrowser
from contextlib import suppress
from urllib.parse import urlsplit

from ..._core import require, say
from ...jobs import Job, annotator_name
from .._unsaved import Unsaved
from ._door import Door
from ._links import checked_url, invitation_link, is_local

_LOOPBACK = "127.0.0.1"
_MAX_REQUEST_BYTES = 2**18


def serve(
    job: Job,
    *,
    annotator: str = "",
    host: str | None = None,
    port: int = 0,
    public_url: str | None = None,
    browser: bool = True,
) -> None:
    """Serve a job's page until interrupted. It needs the ``web`` extra.

    Nobody gets in without the secret in a link. Your own link is printed. For a team's job it is
    printed only at a terminal, to keep it out of log files.

    Parameters
    ----------
    job : Job
    annotator : str, default=""
        Who answers through your link. The default is the name last typed on the page.
    host : str, default=None
        The address to listen on, for a team. None serves this machine only.
    port : int, default=0
        0 takes the port that the job last used, if it is free, so that open tabs and links still
        work after a restart.
    public_url : str, default=None
        The address that a team opens, behind a reverse proxy.
    browser : bool, default=True
        Whether to open your link, if the output is a terminal.

    Raises
    ------
    OSError
        At the end, if some answers could not be saved. It names them.

    Examples
    --------
    >>> from skordinal import Job
    >>> from skordinal.ui import serve
    >>> with Job.open("items.db") as job:  # doctest: +SKIP
    ...     serve(job)
    """
    require("flask", "web")
    waitress = require("waitress", "web")
    from ._app import create_app

    public_url = public_url and checked_url(public_url, "public_url")
    door = Door(job, annotator_name(annotator), shared=bool(host or public_url))
    with _listen(host or _LOOPBACK, port, job.people.remembered.get("port", 0)) as listener:
        port = listener.getsockname()[1]
        address = public_url or f"http://{_name(host or _LOOPBACK)}:{port}/"
        door.remember(
            port=port, **({"team": True, "address": address} if host or public_url else {})
        )
        job.hurry()
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        unsaved = Unsaved()
        server = waitress.create_server(
            create_app(job, door, address, unsaved),
            sockets=[listener],
            url_prefix=urlsplit(address).path.rstrip("/"),
            max_request_body_size=_MAX_REQUEST_BYTES,
            # Enough for a team's answers never to queue behind their panels and pictures.
            threads=48,
            connection_limit=400,
        )
        _announce(job, door, address, browser)
        server.run()
    unsaved.check()


def _announce(job: Job, door: Door, address: str, browser: bool) -> None:

    is_shown = sys.stdout.isatty() or not door.for_team
    secret = door.owners_secret() if is_shown else ""
    link = invitation_link(address, secret) if secret else address
    say(f"{job.verb.capitalize()} at {link} (Ctrl+C to stop)")
    if not is_shown:
        say(f"For your own link: skordinal invite {shlex.quote(str(job.path))} NAME --owner")
    elif door.for_team:
        say("That link is yours, as owner. Invite others under People on the page.")
    if door.for_team and job.people.remembered.get("address", address) != address:
        say(f"This machine only: the team's links to {job.people.remembered['address']} may fail.")
    if address.startswith("http:") and not is_local(address):
        warnings.warn(
            "Links and answers travel unencrypted. Outside a network that you trust, serve "
            "through an HTTPS proxy and give its address with `public_url=`.",
            stacklevel=3,
        )
    if browser and sys.stdout.isatty():
        opened = invitation_link(address, door.ticket(secret))
        # Some browsers return only when closed.
        threading.Thread(target=webbrowser.open, args=[opened], daemon=True).start()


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
