"""One module per wire format of a model API. A driver names the one that its agent speaks."""
