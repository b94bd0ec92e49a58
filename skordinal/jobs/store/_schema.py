"""The tables of a job file, which docs/formats.md describes."""

APPLICATION_ID = int.from_bytes(b"SKOR")
FORMAT = 3

_NOW = "(strftime('%Y-%m-%dT%H:%M:%fZ', 'now'))"
TABLES = f"""
CREATE TABLE settings (name TEXT PRIMARY KEY NOT NULL, value TEXT NOT NULL)

CREATE TABLE items (row INTEGER PRIMARY KEY, cells TEXT NOT NULL)

CREATE TABLE layout (id INTEGER PRIMARY KEY CHECK (id = 1), layout TEXT NOT NULL, rows TEXT)

CREATE TABLE features (first_row INTEGER PRIMARY KEY, npy BLOB NOT NULL, crc INTEGER)

CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL DEFAULT {_NOW},
    kind TEXT NOT NULL,
    row INTEGER NOT NULL REFERENCES items,
    low INTEGER CHECK (low >= 0),
    high INTEGER CHECK (high >= low),
    reference INTEGER REFERENCES items,
    outcome TEXT CHECK (outcome IN ('lower', 'same', 'higher')),
    annotator TEXT NOT NULL,
    price REAL NOT NULL,
    replaces INTEGER REFERENCES events,
    tags TEXT,
    about INTEGER REFERENCES events,
    chance REAL CHECK (chance BETWEEN 0 AND 1),
    note TEXT NOT NULL DEFAULT '',
    request TEXT
)

CREATE TRIGGER no_update BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'the history is only ever added to'); END

CREATE TRIGGER no_delete BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'the history is only ever added to'); END

-- The history's length, kept apart from it, shows if its end has been lost.
CREATE TRIGGER count_events AFTER INSERT ON events
BEGIN UPDATE settings SET value = NEW.id WHERE name = 'n_events'; END

CREATE TABLE updates (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL DEFAULT {_NOW},
    after_event INTEGER NOT NULL,
    source TEXT NOT NULL
)

CREATE TABLE changes (
    in_update INTEGER NOT NULL REFERENCES updates,
    row INTEGER NOT NULL REFERENCES items,
    change TEXT NOT NULL CHECK (change IN ('added', 'changed', 'removed')),
    cells_before TEXT
)

CREATE TABLE claims (
    place TEXT PRIMARY KEY NOT NULL,
    annotator TEXT NOT NULL,
    row INTEGER NOT NULL REFERENCES items,
    reference INTEGER REFERENCES items,
    audit INTEGER NOT NULL,
    chance REAL,
    expires REAL NOT NULL,
    funded REAL NOT NULL,
    process INTEGER
)

CREATE TABLE invitations (
    digest TEXT PRIMARY KEY NOT NULL,
    name TEXT NOT NULL,
    owner INTEGER NOT NULL,
    made TEXT NOT NULL DEFAULT {_NOW},
    revoked TEXT
)

CREATE TABLE curve (n_answers INTEGER PRIMARY KEY, error REAL NOT NULL, low REAL, high REAL)

CREATE TABLE cache (key TEXT PRIMARY KEY NOT NULL, value BLOB NOT NULL)

CREATE TABLE computed (first_row INTEGER PRIMARY KEY, npy BLOB NOT NULL, crc INTEGER)

CREATE TABLE featuriser (id INTEGER PRIMARY KEY CHECK (id = 1), basis TEXT NOT NULL, npz BLOB)

CREATE TABLE checkpoint (id INTEGER PRIMARY KEY CHECK (id = 1), state TEXT NOT NULL)
""".split("\n\n")
