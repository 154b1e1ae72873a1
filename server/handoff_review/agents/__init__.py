"""One folder per agent, behind the interface in `interface.py`."""
