"""The form in which several agents take a hook's answer."""

from handoff_review.agents.interface import HookAnswer, Payload


def hook_output(event: str, answer: HookAnswer) -> Payload | None:
    output: dict[str, object] = {}
    if answer.context:
        context = "\n\n".join(answer.context)
        output["hookSpecificOutput"] = {"hookEventName": event, "additionalContext": context}
    if answer.notices:
        output["systemMessage"] = "\n".join(answer.notices)
    return output or None
