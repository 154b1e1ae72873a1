"""Checking that the hub, agents and editors are connected and working."""
