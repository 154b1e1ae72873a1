"""Batches of proposals that wait for a person's verdicts."""
