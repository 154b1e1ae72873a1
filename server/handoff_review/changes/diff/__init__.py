"""Turning file versions into diffs."""
