"""The one process per user that holds all state."""
