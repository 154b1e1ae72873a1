"""The relay for `handoff mcp`."""

from handoff_review.relay.channel import Channel
from handoff_review.relay.pump import pump


def relay_mcp(arguments: list[str]) -> int:
    return pump(Channel.open("mcp", arguments), forward_input=True)
