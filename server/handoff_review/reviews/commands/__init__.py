"""What a person or an agent can do with a review."""
