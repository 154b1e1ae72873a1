"""Who changed which line: the rules, on plain data."""
