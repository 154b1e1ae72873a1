"""Running a command on a confined, throwaway view of a workspace, with or without a change."""
