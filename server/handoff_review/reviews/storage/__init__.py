"""Reviews, coverage, rejections and corrections in SQLite."""
