"""The command table's rows, one module for each feature."""
