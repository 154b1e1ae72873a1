"""Running commands for an editor, and the commands that only an editor has."""
