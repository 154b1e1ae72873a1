"""A review as editors show it: lenses, threads, documents and the status bar."""
