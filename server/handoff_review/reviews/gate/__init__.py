"""`handoff gate`: whether everything that is about to be pushed has been reviewed. It calls no model."""
