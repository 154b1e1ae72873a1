"""Running a reviewer's program so that it can't write or read secrets."""
