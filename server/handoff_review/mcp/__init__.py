"""The front end for agents' MCP tool calls."""
