"""The lab's plain data."""
