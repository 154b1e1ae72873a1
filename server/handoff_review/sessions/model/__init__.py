"""Sessions and their events, as plain data. Nothing here does IO."""
