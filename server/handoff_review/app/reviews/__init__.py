"""Handoff reviews."""
