"""The door for agents' tool calls."""
