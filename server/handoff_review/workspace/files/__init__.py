"""Single files on disk: reading and naming them, and knowing the secret ones by content."""
