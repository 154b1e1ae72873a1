"""One round: build the brief, run the reviewers, take in their reports."""
