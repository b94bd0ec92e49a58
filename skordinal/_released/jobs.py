"""Bringing the job files of earlier releases to the current format."""

import json
import secrets
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Run = Callable[..., list[Any]]


def migrate(run: Run, version: int, create_tables: Callable[[], None]) -> None:
    """Build the tables anew and copy the old ones into them, inside the caller's transaction.

    ``run`` executes a statement with values, and returns its rows. No format has changed what a
    column means, so columns are copied by name.
    """
    for (trigger,) in run("SELECT name FROM sqlite_master WHERE type = 'trigger'"):
        run(f"DROP TRIGGER {trigger}")
    # Open questions are asked again.
    run("DROP TABLE IF EXISTS claims")
    tables = [name for (name,) in run("SELECT name FROM sqlite_master WHERE type = 'table'")]
    for name in tables:
        run(f"ALTER TABLE {name} RENAME TO old_{name}")
    create_tables()
    for name in tables:
        columns = ", ".join(column[1] for column in run(f"PRAGMA table_info(old_{name})"))
        run(f"INSERT INTO {name} ({columns}) SELECT {columns} FROM old_{name}")
        run(f"DROP TABLE old_{name}")

    stored = dict(run("SELECT * FROM settings"))
    if version == 1:
        _from_format_1(run, stored)
    _list_imported_tags(run, stored)
    run("INSERT INTO settings VALUES ('server', ?)", json.dumps(_server(stored)))
    run("DELETE FROM settings WHERE name IN ('table', 'address', 'port')")


def _from_format_1(run: Run, stored: dict[str, str]) -> None:
    run("INSERT INTO layout VALUES (1, ?, NULL)", stored.get("table"))
    run("INSERT INTO settings VALUES ('signing_key', ?)", json.dumps(secrets.token_hex(32)))
    run("INSERT INTO settings SELECT 'n_events', count(*) FROM events")
    for (state,) in run("SELECT state FROM checkpoint"):
        with suppress(ValueError, LookupError, TypeError):
            for n_answers, error, *_ in json.loads(state)["learner"]["history"]:
                run("INSERT OR IGNORE INTO curve VALUES (?, ?, NULL, NULL)", n_answers, error)


def _list_imported_tags(run: Run, stored: dict[str, str]) -> None:
    """An imported row was offered the tags of the rows below it too."""
    imported = run("SELECT tags FROM events WHERE kind = 'import' AND tags IS NOT NULL")
    uses = Counter(tag for (tags,) in imported for tag in json.loads(tags))
    tags = dict.fromkeys([*json.loads(stored.get("tags", "[]")), *dict(uses.most_common())])
    run("INSERT OR REPLACE INTO settings VALUES ('tags', ?)", json.dumps(list(tags)))


def _server(stored: dict[str, str]) -> dict[str, Any]:
    """Only a server for a team stored its address."""
    server = {name: json.loads(stored[name]) for name in ("address", "port") if name in stored}
    return server | {"team": bool(server.get("address"))}
