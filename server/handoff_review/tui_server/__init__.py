"""The front end for the full-screen interface. It runs in the hub, and `tui/` is its client."""
