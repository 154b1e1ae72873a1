"""Agents' sessions: taking in their events, and choosing one."""
