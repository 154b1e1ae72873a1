"""The rules of the journal: what an entry says, and how much of it a new session is told."""
