"""The rules of `review_items`: batches, verdicts, the sheet and what the model is told."""
