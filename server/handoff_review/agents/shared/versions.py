"""Asking a program for its version, and comparing an agent's with the oldest that we are tested with."""

import os
import re
import subprocess

from handoff_review.agents import registry
from handoff_review.agents.interface import Agent, Assignment, Check, Env
from handoff_review.refusal import Refusal
from handoff_review.sandbox.programs import find_program
from handoff_review.text.i18n import _

_SECONDS = 20


def version_of(program: str, env: Env = os.environ) -> str | None:
    """Blocks. It runs outside any project, whose settings the program might obey."""
    command = [program, "--version"]
    try:
        done = subprocess.run(command, input=b"", capture_output=True, cwd="/", env=env, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if done.returncode else version_in((done.stdout + done.stderr).decode(errors="replace"))


def version_in(text: str) -> str | None:
    found = re.search(r"\d+\.\d+[\w.+-]*", text)
    return found[0] if found else None


def _order(version: str) -> tuple[list[int], bool, list[str]]:
    """A pre-release, such as `0.2.1-rc.2` or `0.2.1rc2`, comes before its release."""
    release, suffix = re.findall(r"^([\d.]*)([^+]*)", version)[0]
    numbers = [int(number) for number in re.findall(r"\d+", release)]
    words = [word.zfill(20) if word.isdecimal() else word for word in re.findall(r"\d+|[a-z]+", suffix)]
    return [*numbers, 0, 0][:3], not words, words


def is_newer(version: str, other: str) -> bool:
    return _order(version) > _order(other)


def too_old(agent: Agent, version: str | None) -> Check | None:
    if version is None or not is_newer(agent.minimum_version, version):
        return None
    detail = _(
        "{title} {version} is older than {minimum}, the oldest that we are tested with.",
        title=agent.title,
        version=version,
        minimum=agent.minimum_version,
    )
    return Check(_("version"), False, detail, _("Update {title}.", title=agent.title))


def blaming_version(refusal: Refusal, assignment: Assignment) -> Refusal:
    """A reviewer's failure, with its version if that may be the cause. Blocks."""
    agent = registry.load(assignment.spec.agent) if assignment.spec.agent else None
    program = agent and (assignment.program or find_program(agent.program, assignment.env))
    if agent and program and (old := too_old(agent, version_of(program, assignment.env))):
        return Refusal(refusal.code, f"{refusal.message} {old.detail}", f"{old.fix} {refusal.next_step}")
    return refusal
