"""The door for agents' events."""
