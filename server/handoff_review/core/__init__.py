"""Rules on plain data. Nothing here does IO."""
