"""Records from the guardian, which is Codex's auto-review of tool calls."""
