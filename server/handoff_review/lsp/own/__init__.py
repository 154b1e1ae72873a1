"""What the commands that only an editor has do."""
