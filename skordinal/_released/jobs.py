"""Bringing the job files of earlier releases to the current format."""

import json
import secrets
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

Run = Callable[..., list[Any]]


_TABLES = (
    *("settings", "items", "features", "events", "checkpoint"),
    *("layout", "updates", "changes", "invitations", "curve", "cache"),
)


def migrate(run: Run, version: int, create_tables: Callable[[], None]) -> None:
    """Build the tables anew and copy the old ones into them, inside the caller's transaction.

    ``run`` executes a statement with values, and returns its rows. No format has changed what a
    column means, so columns are copied by name. Open questions are dropped, and asked again.
    """
    for trigger in ("no_update", "no_delete", "count_events"):
        run(f"DROP TRIGGER IF EXISTS {trigger}")
    run("DROP TABLE IF EXISTS claims")
    tables = _TABLES[:5] if version == 1 else _TABLES
    for name in tables:
        run(f"ALTER TABLE {name} RENAME TO old_{name}")
    create_tables()
    for name in tables:
        columns = ", ".join(column[1] for column in run(f"PRAGMA table_info(old_{name})"))
        run(f"INSERT INTO {name} ({columns}) SELECT {columns} FROM old_{name}")
        run(f"DROP TABLE old_{name}")

    if version == 1:
        _from_format_1(run)
    with suppress(ValueError, TypeError):  # Opening the job reports the damage.
        values = {name: json.loads(text) for name, text in run("SELECT * FROM settings")}
        imported = run("SELECT tags FROM events WHERE kind = 'import' AND tags IS NOT NULL")
        for name, value in later_settings(values, [json.loads(t) for (t,) in imported]).items():
            run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))
    run("DELETE FROM settings WHERE name IN ('table', 'address', 'port')")


def later_settings(stored: dict[str, Any], imported: Iterable[Iterable[str]]) -> dict[str, Any]:
    """The settings that formats 1 and 2 lack, given the tags of each imported answer."""
    # Only a server for a team stored its address.
    server = {name: stored[name] for name in ("address", "port") if stored.get(name)}
    # An imported row was offered the tags of the rows below it too.
    uses = dict(Counter(tag for tags in imported for tag in tags).most_common())
    return {
        "server": server | {"team": "address" in server},
        "tags": list(dict.fromkeys([*stored.get("tags", []), *uses])),
    }


def stored_layouts(stored: dict[str, Any]) -> list[dict[str, Any]]:
    """Format 1 has its layout among the settings."""
    return [{"layout": json.dumps(stored["table"]), "rows": None}] if "table" in stored else []


def _from_format_1(run: Run) -> None:
    run("INSERT INTO layout SELECT 1, value, NULL FROM settings WHERE name = 'table'")
    run("INSERT INTO settings VALUES ('signing_key', ?)", json.dumps(secrets.token_hex(32)))
    run("INSERT INTO settings SELECT 'n_events', count(*) FROM events")
    for (state,) in run("SELECT state FROM checkpoint"):
        with suppress(ValueError, LookupError, TypeError):
            for n_answers, error, *_ in json.loads(state)["learner"]["history"]:
                run("INSERT OR IGNORE INTO curve VALUES (?, ?, NULL, NULL)", n_answers, error)
