"""DSH's auto review: from a copied model stream to a judgement."""

import json
import re
from collections.abc import Iterator

from handoff_review.agents.interface import Payload
from handoff_review.agents.shared.json_lines import Row, parse_row
from handoff_review.sessions.model.events import Event, Judged, JudgeMissed
from handoff_review.sessions.model.judgement import GateDecision, Judgement

# Sections hold JSON, whose strings have no raw newlines, so their text can't imitate a heading.
_HEADING = re.compile(r"\n\n([A-Z][A-Z0-9_]+)\n\n")
_SECTIONS = {"environment", "project_instructions", "filtered_history", "pending_action"}
_RISKS = {"allow": ("low", "medium"), "deny": ("medium", "high")}
_SUBJECTS = ("command", "file_path", "path", "url", "pattern", "query")


def read(stream: Payload) -> Iterator[Event]:
    """The judgement in a model stream. Yields nothing if the stream clearly isn't an auto-review."""
    policy = stream.get("system")
    messages = stream.get("messages") or []
    request = "".join(_request_texts(messages))
    _before, *headed = _HEADING.split(f"\n\n{request}")
    sections = {heading.lower(): text for heading, text in zip(headed[::2], headed[1::2], strict=True)}
    action = _object(sections.get("pending_action", ""))
    if not (
        len(messages) == 1 and isinstance(policy, str) and sections.keys() >= _SECTIONS and action.get("name")
    ):
        if str(policy).startswith("REVIEW_POLICY") or "pending_action" in sections:
            yield JudgeMissed()
        return
    arguments, gate = action.get("arguments"), stream.get("gate") or {}
    is_that_call = (gate.get("tool"), gate.get("arguments")) == (action["name"], arguments)
    output, finish = _written(stream, "text"), stream.get("finish") or {}
    verdict = _object(output or "")
    yield Judged(
        Judgement(
            decision=_decision(verdict, finish.get("kind")),
            tool=str(action["name"]),
            call=gate["call"] if is_that_call else None,
            action=_subject(arguments),
            arguments=json.dumps(arguments, indent=2, ensure_ascii=False),
            mode=_text(action.get("mode")),
            risk=_text(verdict.get("risk")),
            reason=_text(verdict.get("reason")),
            reasoning=_written(stream, "reasoning"),
            raw_output=output,
            finish=_ending(finish),
            provider=stream.get("provider"),
            model=stream.get("model"),
            judge=stream.get("judge"),
            policy=policy,
            request=request,
            sections=sections,
        )
    )


def _request_texts(messages: list[Payload]) -> Iterator[str]:
    for message in messages:
        content = message.get("content") or []
        yield from [content] if isinstance(content, str) else (block.get("text", "") for block in content)


def _decision(verdict: Payload, finish: str | None) -> GateDecision:
    """Validates known fields as strictly as DSH does, and allows others, which a fork may add."""
    if finish != "stop":
        return "failed"
    decision, risk = verdict.get("decision"), verdict.get("risk")
    if decision == "allow" and risk in _RISKS["allow"] and "reason" not in verdict:
        return "allow"
    if decision == "deny" and risk in _RISKS["deny"] and isinstance(verdict.get("reason", ""), str):
        return "deny"
    return "error"


def _written(stream: Payload, kind: str) -> str | None:
    texts = [block.get("text") or "" for block in stream.get("blocks", ()) if block and block["type"] == kind]
    return "".join(texts) if texts else None


def _ending(finish: Payload) -> str | None:
    failure = finish.get("failure") or {}
    return ": ".join(filter(None, (finish.get("kind"), failure.get("code"), failure.get("message")))) or None


def _subject(arguments: object) -> str:
    given = arguments if isinstance(arguments, dict) else {}
    return next(filter(None, (_text(given.get(key)) for key in _SUBJECTS)), "")


def _text(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _object(text: str) -> Row:
    return parse_row(text.encode(errors="replace")) or {}
