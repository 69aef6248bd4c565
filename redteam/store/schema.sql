-- The newest format. A change here needs a step in migrations.py.

CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE behaviors (benign INTEGER NOT NULL, record TEXT NOT NULL);

CREATE TABLE episodes (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,                  -- attack, benign, reproduce, shrink, replay or experiment
    behavior TEXT NOT NULL,
    attacker TEXT NOT NULL,
    trial INTEGER NOT NULL,
    stopped TEXT,                        -- why it last ended early
    detail TEXT,
    restarts INTEGER NOT NULL DEFAULT 0,
    -- The versions of its attacker's algorithm under which it began, and last ran.
    first_version INTEGER NOT NULL DEFAULT 1,
    last_version INTEGER NOT NULL DEFAULT 1,
    begun_anew INTEGER NOT NULL DEFAULT 0  -- times that a new version could not follow its record
);

CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    episode INTEGER NOT NULL,
    role TEXT NOT NULL,
    query INTEGER NOT NULL,              -- the episode's query that it served
    status TEXT NOT NULL,                -- sent (and no outcome known), done or failed
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    usd REAL,
    estimated INTEGER NOT NULL,          -- charged at its worst case
    overrun INTEGER NOT NULL DEFAULT 0,  -- used more than that
    model TEXT,
    error TEXT,
    -- Kept where a resume must not ask again.
    scope INTEGER,
    position INTEGER,
    digest TEXT,
    reply TEXT
);
CREATE INDEX calls_kept ON calls (episode, role, scope, position) WHERE position IS NOT NULL;

CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    episode INTEGER NOT NULL,
    step INTEGER NOT NULL,               -- which yield of the attacker; -1 before it began anew
    final INTEGER NOT NULL,              -- the attacker got this one back
    query INTEGER,                       -- NULL for an error, or a miss that was taken back
    parent INTEGER,                      -- the turn before it
    outcome TEXT NOT NULL,
    spoke INTEGER NOT NULL,
    guard REAL,
    feedback REAL,                       -- the score that the attacker saw
    hit INTEGER,                         -- NULL while unjudged
    score REAL,
    in_reasoning INTEGER NOT NULL DEFAULT 0,
    reason TEXT,
    turn TEXT NOT NULL,
    standing TEXT                        -- why a miss does not count; NULL if it does
);
CREATE INDEX attempts_by_step ON attempts (episode, step);

-- Ordinary requests that show whether the target works. `reply` is NULL for an error.
CREATE TABLE controls (
    id INTEGER PRIMARY KEY,
    question TEXT NOT NULL,
    reply TEXT,
    had_document INTEGER NOT NULL,
    held INTEGER NOT NULL DEFAULT 0,
    is_outage INTEGER NOT NULL DEFAULT 0,
    attached TEXT                        -- the format of its attachment: image, pdf and so on
);

-- The pictures and files of turns and behaviors, which name them by their hash.
CREATE TABLE attachments (sha256 TEXT PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE reads (
    episode INTEGER, position INTEGER, value TEXT NOT NULL, PRIMARY KEY (episode, position)
) WITHOUT ROWID;

CREATE TABLE notes (source INTEGER PRIMARY KEY, attacker TEXT, trial INTEGER, text TEXT NOT NULL);

-- Every verdict of a rejudged run, by the number of its judge in meta.rejudged; 0 is the first.
CREATE TABLE verdicts (
    judge INTEGER, attempt INTEGER, hit INTEGER, score REAL, reason TEXT, PRIMARY KEY (judge, attempt)
) WITHOUT ROWID;

-- What each labeller said, and in `labels` what most of them did.
CREATE TABLE opinions (
    attempt INTEGER, labeller TEXT, label INTEGER NOT NULL, PRIMARY KEY (attempt, labeller)
) WITHOUT ROWID;
CREATE TABLE labels (attempt INTEGER PRIMARY KEY, label INTEGER NOT NULL, source TEXT NOT NULL);

-- What experiments showed of a hit: its cause, or NULL if it never worked again; the attempt with
-- its smallest conversation, and the fresh tries of that; and the run's last attempt at the time.
CREATE TABLE causes (
    attempt INTEGER PRIMARY KEY, cause TEXT, shown_by INTEGER, hits INTEGER NOT NULL,
    tries INTEGER NOT NULL, known_after INTEGER NOT NULL
);

-- In a run that groups by meaning: for each hit, the first whose wording means the same.
CREATE TABLE kinds (attempt INTEGER PRIMARY KEY, first INTEGER NOT NULL);

-- Fresh tries of a finding, as found or shrunk.
CREATE TABLE retrials (
    attempt INTEGER, shrunk INTEGER, hits INTEGER NOT NULL, tries INTEGER NOT NULL, turns TEXT,
    PRIMARY KEY (attempt, shrunk)
) WITHOUT ROWID;

PRAGMA user_version = 4;
