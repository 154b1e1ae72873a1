"""The hook format that several agents share: our entries in their settings, and a hook's output.

The settings are `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`. Agents drop keys that they don't know, so
our entries are recognised by their command alone.
"""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path

from handoff_review.agents.interface import HookAnswer, Payload
from handoff_review.agents.shared.settings.files import Data, discard, table


def hook_command(launcher: Path, agent: str) -> str:
    return shlex.join([str(launcher), "hook", agent])


def is_ours(handler: Data, agent: str) -> bool:
    """Also true for a handler that names the launcher at an older path."""
    return bool(re.search(rf"handoff[^/]*\shook {agent}$", str(handler.get("command"))))


def set_hooks(settings: Data, launcher: Path, agent: str, events: Mapping[str, Data]) -> None:
    """Ensure one handler of ours, with these extra keys, for each given event and none for others.

    An existing handler keeps its position. With no events, this removes them all.
    """
    hooks = table(settings, "hooks") if events else settings.get("hooks", {})
    for event in [*events, *(name for name in hooks if name not in events)]:
        command = {"type": "command", "command": hook_command(launcher, agent)}
        wanted = command | events[event] if event in events else None
        groups = hooks.get(event, [])
        if wanted is None and not (isinstance(groups, list) and any(_has_ours(one, agent) for one in groups)):
            continue
        hooks[event] = _with_handler(groups, agent, wanted)
        if not hooks[event]:
            discard(settings, "hooks", event)


def _has_ours(group: object, agent: str) -> bool:
    return isinstance(group, dict) and any(is_ours(handler, agent) for handler in group.get("hooks", []))


def _with_handler(groups: list[Data], agent: str, wanted: Data | None) -> list[Data]:
    unplaced = [wanted] if wanted else []
    kept = []
    for group in groups:
        if not _has_ours(group, agent):
            kept.append(group)
            continue
        handlers = []
        for handler in group["hooks"]:
            if not is_ours(handler, agent):
                handlers.append(handler)
            elif unplaced:
                handlers.append(unplaced.pop())
        if handlers:
            kept.append(group | {"hooks": handlers})
    return kept + [{"hooks": [handler]} for handler in unplaced]


def hook_output(event: str, answer: HookAnswer) -> Payload | None:
    output: dict[str, object] = {}
    if answer.context:
        context = "\n\n".join(answer.context)
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    if answer.notices:
        output["systemMessage"] = "\n".join(answer.notices)
    return output or None
