"""What we send an editor unasked."""
