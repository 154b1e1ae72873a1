CREATE TABLE reviews (id TEXT PRIMARY KEY, body TEXT NOT NULL);

-- File versions, briefs and diffs, compressed, by the digest of their text.
CREATE TABLE texts (digest TEXT PRIMARY KEY, body BLOB NOT NULL);

CREATE TABLE rejections (id TEXT PRIMARY KEY, body TEXT NOT NULL);

-- By session: the paths that the person has counted in or out of its changes.
CREATE TABLE corrections (id TEXT PRIMARY KEY, body TEXT NOT NULL);
