"""What happens to reviews without a command."""
