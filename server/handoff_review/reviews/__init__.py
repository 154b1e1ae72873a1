"""Handoff review: a second agent reviews one session's changes."""
