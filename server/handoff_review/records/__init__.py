"""Decisions of agents' auto-review of tool calls (their "gates"), kept in memory only."""
