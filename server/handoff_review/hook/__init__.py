"""The front end for agents' hooks and plugins."""
