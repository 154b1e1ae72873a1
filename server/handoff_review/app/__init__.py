"""Use cases, the command table and the views that every door shows."""
