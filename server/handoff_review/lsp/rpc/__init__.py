"""The connection to one editor: JSON-RPC, and converting to and from LSP's types."""
