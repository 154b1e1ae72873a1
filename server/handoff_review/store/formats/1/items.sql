CREATE TABLE batches (id TEXT PRIMARY KEY, body TEXT NOT NULL);

-- By batch: its sheet as the person last left it, until it is submitted.
CREATE TABLE drafts (id TEXT PRIMARY KEY, body TEXT NOT NULL);
