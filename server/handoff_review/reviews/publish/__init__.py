"""What leaves for a pull request: its description, and findings as a GitHub review."""
