"""Names that the installer gives and the other modules must recognise."""

NAME = "claude"
TITLE = "Claude Code"
PROGRAM = "claude"
TESTED_VERSION = "2.1.358"

COMMAND = "handoff-review"
MCP_SERVER = "handoff"
OUR_TOOLS = (f"mcp__{MCP_SERVER}__review_items", f"mcp__{MCP_SERVER}__handoff")

# The session that `doctor` starts to see a hook fire. It is answered and never recorded.
PROBE_SESSION = "4a11d0ff-0000-4000-8000-000000000000"
PROBE_ANSWER = "The hub answered."
