"""A review as JSON, Markdown and SARIF."""
