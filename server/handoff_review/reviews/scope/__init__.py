"""Which changes are under review, and which of them no reviewer has seen."""
