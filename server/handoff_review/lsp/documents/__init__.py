"""The documents that an editor has open, and the temporary files that we make for it."""
