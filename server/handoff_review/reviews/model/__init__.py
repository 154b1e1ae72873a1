"""A review's data and the rules that change it. Nothing here does IO."""
