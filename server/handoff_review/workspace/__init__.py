"""What is on disk: git, ignore rules, scans and watchers."""
