"""What each session changed, in each workspace."""
