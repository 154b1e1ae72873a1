"""The full-screen interface: its own process, which draws what `tui_server/` sends."""
