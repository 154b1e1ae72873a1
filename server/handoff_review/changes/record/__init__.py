"""Recording which files changed during which tool calls."""
