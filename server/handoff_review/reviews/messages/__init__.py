"""What we write to reviewers and authors. Nothing here does IO."""
