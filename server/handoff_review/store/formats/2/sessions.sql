-- When a command started. A file that changed while a test ran may not have been tested.
ALTER TABLE session_log ADD COLUMN began REAL;
