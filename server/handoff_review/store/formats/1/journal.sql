CREATE TABLE journal_entries (id TEXT PRIMARY KEY, body TEXT NOT NULL);

-- By session: whether it has been given the journal, and whether its entry is behind.
CREATE TABLE journal_marks (id TEXT PRIMARY KEY, body TEXT NOT NULL);

-- By day: the summaries asked of a model, and what they cost.
CREATE TABLE journal_days (id TEXT PRIMARY KEY, body TEXT NOT NULL);
