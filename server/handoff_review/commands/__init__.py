"""The command table, its parser, and dispatch."""
