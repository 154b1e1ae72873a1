"""Code that several agents use. This is the only sub-package of `agents` that is not an agent."""
