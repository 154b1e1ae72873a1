"""The trees in an editor's side bar."""
