"""Validating an observation before it is stored. The agents' parsers don't check fields' types."""

import logging
import os
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from handoff_review.agents.interface import Observation
from handoff_review.runtime.faults import BadEvent
from handoff_review.runtime.validation import validated
from handoff_review.sessions.model.session import Traits

log = logging.getLogger(__name__)


_MAX_ID_CHARS = 256


def malformed(agent: str, fault: str) -> BadEvent:
    return BadEvent(f"{agent} sent an event that can't be read: {fault}")


def checked(agent: str, observation: Observation) -> Observation:
    try:
        events = tuple(map(validated, observation.events))
        bare = validated(replace(observation, events=(), traits=Traits()))
    except ValidationError as error:
        fault = error.errors()[0]
        raise malformed(agent, f"{fault['loc'][1]}: {fault['msg']}") from None
    if not bare.session.isprintable() or len(bare.session) > _MAX_ID_CHARS:
        raise malformed(agent, f"a session's id is at most {_MAX_ID_CHARS} printable characters")
    if bare.cwd and (not os.path.isabs(bare.cwd) or "\0" in bare.cwd):
        raise malformed(agent, "its folder isn't an absolute path")
    return replace(bare, events=events, traits=_valid_traits(agent, observation.traits))


def _valid_traits(agent: str, traits: Traits) -> Traits:
    """Drop traits of the wrong type. They are optional, and not worth losing the events for."""
    try:
        return validated(traits)
    except ValidationError as error:
        invalid: dict[str, Any] = {str(fault["loc"][1]): None for fault in error.errors()}
        log.warning("%s sent the wrong type for: %s", agent, ", ".join(invalid))
        return validated(replace(traits, **invalid))
