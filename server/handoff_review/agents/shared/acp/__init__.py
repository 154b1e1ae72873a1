"""Running a reviewer over the Agent Client Protocol (ACP)."""
