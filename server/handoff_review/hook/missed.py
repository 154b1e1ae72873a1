"""Spooling an event to disk when the hub doesn't answer, without file content or secrets."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import get_args

from handoff_review import places
from handoff_review.agents import registry
from handoff_review.agents.interface import Observation
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import Traits
from handoff_review.sessions.model.updates import storable

_KINDS = {kind.__name__: kind for kind in get_args(events.Event)}


def unanswerable(observation: Observation) -> Observation:
    """For a hook that has stopped waiting: drop typed commands, and allow nothing in the answer."""
    kept = tuple(event for event in observation.events if not isinstance(event, events.CommandTyped))
    return replace(observation, events=kept, context_room=0, shows_notices=False)


def leave(agent: str, payload: bytes, at: float) -> None:
    observation = registry.load(agent).author.parse(json.loads(payload), dict(os.environ), os.getppid())
    if observation is None:
        return
    kept = [stored for event in unanswerable(observation).events if (stored := storable(event))]
    record = {
        "agent": agent,
        "at": at,
        "session": observation.session,
        "cwd": observation.cwd,
        "traits": asdict(replace(observation.traits, title=None)),
        "events": [(type(event).__name__, asdict(event)) for event in kept],
    }
    draft = Path(places.run_folder(), f"event-{os.getpid()}")
    draft.touch(0o600)
    draft.write_text(json.dumps(record))
    draft.replace(Path(places.spool_folder(), f"{at:.6f}-{os.getpid()}"))


def read_missed(data: bytes) -> tuple[str, float, Observation]:
    """The agent, time and observation of a spooled event. The observation isn't validated yet."""
    record = json.loads(data)
    happened = tuple(_KINDS[kind](**fields) for kind, fields in record["events"])
    observation = Observation(record["session"], record["cwd"], happened, Traits(**record["traits"]))
    return record["agent"], record["at"], observation
