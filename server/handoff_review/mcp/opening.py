"""The answers to an agent's first requests, which the relay gives by itself.

Starting the hub and importing `mcp` takes over a second, and agents send their first prompt without the tools
of a server that isn't ready. A test checks that these answers equal the library's.
"""

from handoff_review.mcp.offer import INSTRUCTIONS, SERVER, TOOLS

_WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_WITHOUT_HANDSHAKE = "2026-07-28"
_ABOUT = {"capabilities": {"tools": {"listChanged": False}}, "instructions": INSTRUCTIONS}
_ENVELOPE = {
    "resultType": "complete",
    "cacheScope": "private",
    "ttlMs": 0,
    "_meta": {"io.modelcontextprotocol/serverInfo": SERVER},
}


def opening_result(method: str, params: object, *, greeted: bool) -> dict[str, object] | None:
    """None for other requests and for unusual forms of these, which the hub answers."""
    match method, params:
        case "initialize", {"protocolVersion": version, "capabilities": {}, "clientInfo": {}}:
            known = version in _WITH_HANDSHAKE
            return {**_ABOUT, "protocolVersion": version, "serverInfo": SERVER} if known else None
        case "tools/list", None | {} if greeted:
            return {"tools": TOOLS}
        case "tools/list" | "server/discover", {
            "_meta": {"io.modelcontextprotocol/protocolVersion": version}
        }:
            about = {**_ABOUT, "supportedVersions": [_WITHOUT_HANDSHAKE]}
            result = {"tools": TOOLS} if method == "tools/list" else about
            return {**_ENVELOPE, **result} if version == _WITHOUT_HANDSHAKE else None
    return None
