"""Text that people and models read: translation, redaction, Markdown and line diffs."""
