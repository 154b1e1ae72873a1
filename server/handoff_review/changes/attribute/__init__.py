"""Working out from a timeline which lines are whose."""
