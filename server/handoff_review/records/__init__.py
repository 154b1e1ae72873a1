"""Decisions of agents' own gates, kept in memory only."""
