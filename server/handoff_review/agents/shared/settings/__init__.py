"""Reading and editing the settings files of agents and editors."""
