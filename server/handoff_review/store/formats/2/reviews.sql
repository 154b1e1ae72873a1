-- What lists need of each review, so that closed ones aren't loaded. A review with no row here is converted
-- from format 1 if need be, and indexed, when the hub starts.
CREATE TABLE review_index (
    id TEXT PRIMARY KEY,
    workspace TEXT NOT NULL,
    repository TEXT NOT NULL,
    session TEXT,
    recipient TEXT,
    base TEXT,
    created REAL NOT NULL,
    closed INTEGER NOT NULL,
    replaced INTEGER NOT NULL,
    round INTEGER NOT NULL,
    outcome TEXT,
    kept INTEGER NOT NULL,
    unrejected INTEGER NOT NULL,
    unfixed_paths TEXT NOT NULL,
    reported_at REAL,
    is_whole INTEGER NOT NULL,
    input_tokens INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    dollars REAL,
    branch TEXT
);
CREATE INDEX review_index_by_workspace ON review_index (workspace);
CREATE INDEX review_index_by_session ON review_index (session);
CREATE INDEX review_index_by_recipient ON review_index (recipient);

-- Each file change that a model has reported on. `old_text` and `new_text` are digests in `texts`.
CREATE TABLE reviewed_changes (
    repository TEXT NOT NULL,
    review TEXT NOT NULL,
    at REAL NOT NULL,
    old_path TEXT NOT NULL,
    old_mode INTEGER NOT NULL,
    old_text TEXT,
    path TEXT NOT NULL,
    mode INTEGER NOT NULL,
    new_text TEXT,
    UNIQUE (repository, path, at, review, old_text)
);
CREATE INDEX reviewed_changes_by_time ON reviewed_changes (repository, at);

-- Each change that a model was only told of, such as a binary file's.
CREATE TABLE named_changes (
    repository TEXT NOT NULL,
    review TEXT NOT NULL,
    path TEXT NOT NULL,
    digest TEXT NOT NULL,
    UNIQUE (repository, path, digest, review)
);
