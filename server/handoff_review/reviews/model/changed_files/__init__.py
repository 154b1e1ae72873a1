"""How a change's files are told apart, put in order and shown to a reader."""
