-- The pinned session of each workspace, and the files that the person has marked as viewed in it.
CREATE TABLE pins (id TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE viewed_files (id TEXT PRIMARY KEY, body TEXT NOT NULL);
