"""The tables of a job file, as numbered steps: step n turns format n - 1 into format n.

A new file takes every step, and so equals a migrated one. A released step is never edited.
"""

APPLICATION_ID = int.from_bytes(b"SKOR")

_NOW = "(strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))"
_ONLY_ADDED_TO = tuple(
    f"""CREATE TRIGGER no_{change} BEFORE {change.upper()} ON events
    BEGIN SELECT RAISE(ABORT, 'the history is only ever added to'); END"""
    for change in ("update", "delete")
)
_EVENT_COLUMNS = """
    row INTEGER NOT NULL REFERENCES items,
    low INTEGER CHECK (low >= 0),
    high INTEGER CHECK (high >= low),
    reference INTEGER REFERENCES items,
    outcome TEXT CHECK (outcome IN ('lower', 'same', 'higher')),
    annotator TEXT NOT NULL,
    price REAL NOT NULL,
    replaces INTEGER REFERENCES events"""

_FORMAT_1 = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "CREATE TABLE settings (name TEXT PRIMARY KEY NOT NULL, value TEXT NOT NULL)",
    "CREATE TABLE items (row INTEGER PRIMARY KEY, cells TEXT NOT NULL)",
    "CREATE TABLE features (first_row INTEGER PRIMARY KEY, npy BLOB NOT NULL)",
    f"""CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        time TEXT NOT NULL DEFAULT {_NOW},
        kind TEXT NOT NULL CHECK (
            kind IN ('import', 'grade', 'comparison', 'skip', 'draw', 'audit', 'undo')
        ),{_EVENT_COLUMNS}
    )""",
    *_ONLY_ADDED_TO,
    "CREATE TABLE checkpoint (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL)",
)

_FORMAT_2 = (
    # SQLite cannot drop the check on an event's kind, so the table is built again.
    "ALTER TABLE events RENAME TO old_events",
    f"""CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        time TEXT NOT NULL DEFAULT {_NOW},
        kind TEXT NOT NULL,{_EVENT_COLUMNS},
        tags TEXT,
        about INTEGER REFERENCES events,
        chance REAL CHECK (chance BETWEEN 0 AND 1),
        note TEXT NOT NULL DEFAULT '',
        request TEXT
    )""",
    "INSERT INTO events SELECT *, NULL, NULL, NULL, '', NULL FROM old_events ORDER BY id",
    "DROP TABLE old_events",
    *_ONLY_ADDED_TO,
    "ALTER TABLE features ADD COLUMN crc INTEGER",
    # The layout is large and seldom changes, unlike the settings.
    "CREATE TABLE layout (id INTEGER PRIMARY KEY CHECK (id = 1), layout TEXT NOT NULL, rows TEXT)",
    "INSERT INTO layout SELECT 1, value, NULL FROM settings WHERE name = 'table'",
    "DELETE FROM settings WHERE name = 'table'",
    "INSERT INTO settings VALUES ('signing_key', json_quote(lower(hex(randomblob(32)))))",
    # The history's length, kept apart from it, shows if its end has been lost.
    "INSERT INTO settings SELECT 'n_events', count(*) FROM events",
    """CREATE TRIGGER count_events AFTER INSERT ON events
    BEGIN UPDATE settings SET value = NEW.id WHERE name = 'n_events'; END""",
    f"""CREATE TABLE updates (
        id INTEGER PRIMARY KEY,
        time TEXT NOT NULL DEFAULT {_NOW},
        after_event INTEGER NOT NULL,
        source TEXT NOT NULL
    )""",
    """CREATE TABLE changes (
        in_update INTEGER NOT NULL REFERENCES updates,
        row INTEGER NOT NULL REFERENCES items,
        change TEXT NOT NULL CHECK (change IN ('added', 'changed', 'removed')),
        cells_before TEXT
    )""",
    """CREATE TABLE claims (
        holder TEXT PRIMARY KEY NOT NULL,
        token TEXT NOT NULL UNIQUE,
        annotator TEXT NOT NULL,
        row INTEGER NOT NULL UNIQUE REFERENCES items,
        reference INTEGER REFERENCES items,
        audit INTEGER NOT NULL,
        chance REAL,
        expires REAL NOT NULL,
        process INTEGER
    )""",
    f"""CREATE TABLE invitations (
        digest TEXT PRIMARY KEY NOT NULL,
        name TEXT NOT NULL,
        owner INTEGER NOT NULL,
        made TEXT NOT NULL DEFAULT {_NOW},
        revoked TEXT
    )""",
    "CREATE TABLE curve (n_answers INTEGER PRIMARY KEY, error REAL NOT NULL, low REAL, high REAL)",
    """INSERT OR IGNORE INTO curve
    SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), NULL, NULL
    FROM checkpoint, json_each(iif(json_valid(state), state, '{}'), '$.learner.history')""",
    "CREATE TABLE cache (key TEXT PRIMARY KEY NOT NULL, value BLOB NOT NULL)",
)

STEPS = [_FORMAT_1, _FORMAT_2]
