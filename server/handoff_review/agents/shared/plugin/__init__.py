"""Support for agents that load a JavaScript plugin of ours instead of running hooks."""
