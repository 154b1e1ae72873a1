"""Auto-review records as pages."""
