"""File watchers: inotify on Linux, and watchfiles elsewhere."""
