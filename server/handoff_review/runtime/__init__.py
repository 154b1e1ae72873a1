"""What every feature shares at run time: the event bus, background tasks and error handling."""
