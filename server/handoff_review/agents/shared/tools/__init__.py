"""The tools that we give a reviewer: `run`, and `read` and `search` for an agent that lacks its own."""
