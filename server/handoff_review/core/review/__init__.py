"""The rules of a review: its facts, its state, its brief and its feedback."""
