"""The tools that we give a reviewer: `run`, and `read` and `search` in place of its agent's own."""
