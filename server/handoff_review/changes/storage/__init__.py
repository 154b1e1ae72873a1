"""Timelines in SQLite."""
