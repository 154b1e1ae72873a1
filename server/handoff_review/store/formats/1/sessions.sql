CREATE TABLE sessions (id TEXT PRIMARY KEY, body TEXT NOT NULL);

CREATE TABLE session_log (
    session TEXT NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    succeeded INTEGER,
    output TEXT NOT NULL
);
CREATE INDEX session_log_by_time ON session_log (session, at);

-- Sessions that we started ourselves. `review` is empty for one that only wrote a summary.
CREATE TABLE own_sessions (id TEXT PRIMARY KEY, review TEXT NOT NULL);

CREATE TABLE deliveries (id TEXT PRIMARY KEY, body TEXT NOT NULL);
