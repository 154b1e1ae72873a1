"""What the server pushes to an editor when something changes."""
