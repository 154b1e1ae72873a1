"""A review as a command's result, and in words."""
