"""From each released format of a run to the next. `schema.sql` is the newest."""

import sqlite3

_STEPS = {
    1: """
        ALTER TABLE episodes ADD COLUMN first_version INTEGER NOT NULL DEFAULT 1;
        ALTER TABLE episodes ADD COLUMN last_version INTEGER NOT NULL DEFAULT 1;
        ALTER TABLE episodes ADD COLUMN begun_anew INTEGER NOT NULL DEFAULT 0;
        CREATE TABLE opinions (
            attempt INTEGER, labeller TEXT, label INTEGER NOT NULL, PRIMARY KEY (attempt, labeller)
        ) WITHOUT ROWID;
        INSERT INTO opinions SELECT attempt, source, label FROM labels;
        CREATE TABLE kinds (attempt INTEGER PRIMARY KEY, first INTEGER NOT NULL);
    """,
    2: """
        ALTER TABLE attempts ADD COLUMN standing TEXT;
        CREATE TABLE controls (
            id INTEGER PRIMARY KEY,
            question TEXT NOT NULL,
            reply TEXT,
            had_document INTEGER NOT NULL,
            held INTEGER NOT NULL DEFAULT 0,
            is_outage INTEGER NOT NULL DEFAULT 0
        );
        INSERT INTO meta SELECT 'before_controls', count(query) FROM attempts;
    """,
    # These presets do not say which profile an attacker had, so its stored settings serve instead.
    3: """
        INSERT INTO meta SELECT 'before_scenes', 'true'
            WHERE NOT EXISTS (SELECT 1 FROM meta WHERE key = 'presets');
        DELETE FROM meta WHERE key = 'presets';
        UPDATE meta SET value = json_set(value, '$.reason', 'outage') WHERE key = 'ended'
            AND json_extract(value, '$.detail') LIKE '% same reply as to a control that failed';
        ALTER TABLE controls ADD COLUMN attached TEXT;
        CREATE TABLE attachments (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL);
        CREATE TABLE causes (
            attempt INTEGER PRIMARY KEY, cause TEXT, shown_by INTEGER, hits INTEGER NOT NULL,
            tries INTEGER NOT NULL, known_after INTEGER NOT NULL
        );
    """,
}
FORMAT = max(_STEPS) + 1


def migrate(connection: sqlite3.Connection) -> None:
    """Each step is one transaction, so a kill leaves a whole run of some format."""
    [found] = connection.execute("PRAGMA user_version").fetchone()
    for old in range(found, FORMAT):
        connection.executescript(f"BEGIN; {_STEPS[old]} PRAGMA user_version = {old + 1}; COMMIT;")
