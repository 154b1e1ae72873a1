"""How `handoff records` looks in a terminal."""

from handoff_review.cli.terminal import Flow

FLOWS: dict[str, Flow] = {}
