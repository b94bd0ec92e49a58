"""Print a link with which one person can answer on a shared server, or revoke their links."""

import argparse
import sys

from ... import ui
from ..._core import say
from .. import _job_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _job_options.add_job_argument(parser)
    add = parser.add_argument
    add(
        "name",
        nargs="?",
        help="the person who gets the link; leave it out to list everyone who is invited",
    )
    add("--url", help="the server's address (default: where the job was last served)")
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--owner",
        action="store_true",
        help="let this person also download the result, settle disputes and change settings",
    )
    add("--revoke", action="store_true", help="end this person's links; their answers stay")


def run(arguments: argparse.Namespace) -> None:
    name, url = arguments.name, arguments.url and ui.checked_url(arguments.url, "url")
    if name is None and arguments.revoke:
        raise ValueError('Name the person whose links are to end; "" is an owner with no name.')
    is_listing = name is None and not arguments.owner
    with _job_options.open_job(arguments, upgrade=not is_listing) as job:
        if is_listing:
            invited = job.people.invitations()
            lines = [(each.name or "(no name)") + " (owner)" * each.owner for each in invited]
            say(*lines or ["Nobody is invited."])
        elif arguments.revoke:
            job.revoke(name)
            say(f"The links of {name or 'the owner'} no longer work.")
        else:
            served = job.people.remembered
            alone = served.get("port") and f"http://127.0.0.1:{served['port']}/"
            address = url or served.get("address") or alone or ""
            secret = job.invite(name or "", owner=arguments.owner)
            say(ui.invitation_link(address or "http://ADDRESS:PORT/", secret))
            _advise(address)


def _advise(address: str) -> None:
    advice = "Send it to that person alone. It is not stored, so it cannot be shown again."
    if not address:
        advice += " Put in the address at which you serve the job, or give --url."
    print(advice, file=sys.stderr)
