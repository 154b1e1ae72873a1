"""The documents that an editor has open, and those that we give it."""
