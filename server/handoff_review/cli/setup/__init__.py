"""Connecting agents and editors."""
