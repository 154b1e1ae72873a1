"""The patch file of a reviewer's DSH: the person's model providers, and none of their plugins or servers."""

import subprocess
from pathlib import Path

from handoff_review.agents.dsh import patches
from handoff_review.agents.dsh.history import REVIEWER_PRESET
from handoff_review.agents.dsh.home import home_of, patch_files, profile_of
from handoff_review.agents.interface import Assignment, Env
from handoff_review.agents.shared import failures
from handoff_review.agents.shared.tools import offer
from handoff_review.agents.shared.tools.command import tools_command
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _

_CARRIED_ROWS = ("llm", "deepseek-account", "agent-default-model")
_CARRIED_PACKAGES = "@deepseek-ai/dsh-llm-"
# Our plugin allows only our tools. These are also disabled here, in case it fails to load.
# `agent-instructions` loads the workspace's AGENTS.md, which could be a link to any file.
_DISABLED = """
    tool-bash tool-pwsh tool-jobs tool-web tool-subagent tool-subagent-fork tool-subagent-control
    tool-subagent-list-agents tool-workflow tool-goal tool-working-directory tool-skill tool-todo plan-mode
    agent-instructions skill-filesystem session-title-llm session-log-deepseek session-telemetry-otel
    tool-fs tool-fs-search
"""
# Nothing uses these in a review, and DSH starts sooner without them. Its page needs some.
_UNUSED = """
    plugin-manager config-editor plugin-package-inventory-deepseek subagent-spawn-in-process
    subagent-fork-in-process ptc-runtime workflow-ptc web web-search-deepseek web-deepseek-api web-fetch-http
    mcp-resources goal-round-driver command-goal command-feedback
"""


class ReviewerPatch:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        written = [patch for file in patch_files(assignment.env) for patch in patches.read_patches(file)]
        self._carried = [
            patch
            for patch in written
            if patches.text_at(patch, "id").startswith(_CARRIED_ROWS) and not patches.child(patch, "insert")
        ]
        self._providers = [
            row
            for patch in written
            for row in patches.items_at(patch, "insert")
            if patches.text_at(row, "name").startswith(_CARRIED_PACKAGES)
        ]

    def route(self) -> dict[str, str]:
        """The provider and model: the reviewer's own, else the person's default."""
        route = {"provider": "deepseek-official", "model": "deepseek-flash"}
        for patch in self._carried:
            if patches.text_at(patch, "id") == "agent-default-model":
                route = {key: patches.text_at(patch, "config", key) or route[key] for key in route}
        return {key: getattr(self._assignment.spec, key) or route[key] for key in route}

    def text(self, store: Path, *, chat: bool) -> str:
        """`store` is the home that holds the session."""
        assignment, home = self._assignment, home_of(self._assignment.env)
        settings: dict[str, object] = {
            "title": assignment.title,
            "command": tools_command(assignment),
            "tools": [offer.READ, offer.SEARCH, *([offer.RUN] if assignment.lab else [])],
        }
        if chat:
            launcher = assignment.launcher and str(assignment.launcher)
            settings["chat"] = {
                "session": assignment.session,
                "cwd": str(assignment.workspace),
                "launcher": launcher,
            }
        configs = {
            "session-persistence-jsonl": {"root": str(store / "sessions")},
            "credentials": {"dshHome": str(home)},
            "sandbox-policy": {"mode": "read-only", "workspaceRoot": str(assignment.workspace)},
            "approval": {"policy": "never"},
            "permission": {"presets": {REVIEWER_PRESET: {"sandbox": "read-only", "approval": "never"}}},
            "session-title": {"fallbackMaxWords": 5, "fallbackMaxBytes": 40, "maxTitleBytes": 400},
            "agent-default-model" if chat else "acp": self.route(),
        }
        if assignment.spec.preset not in (None, "read-only"):
            configs["system-prompt"] = _persona(
                assignment.spec.preset or "", assignment.program, assignment.env
            )
        plugin = {
            "id": REVIEWER_PRESET,
            "name": str(Path(__file__).with_name("reviewer.mjs")),
            "config": settings,
        }
        disabled = _DISABLED if chat else _DISABLED + _UNUSED
        ours: list[object] = [{"id": row, "disabled": True} for row in disabled.split()]
        ours += [{"id": row, "config": config} for row, config in configs.items()]
        inserting = patches.as_node({"insert": [plugin]})
        inserting.value[0][1].value += self._providers
        return patches.dump([inserting, *self._carried, *map(patches.as_node, ours)])


def _persona(preset: str, program: str | None, env: Env) -> dict[str, str]:
    """A preset's persona. The rest of a preset is tools and plugins, which a reviewer doesn't get."""
    command = [program or "dsh", "--profile", profile_of(env), "--dump-config"]
    try:
        dumped = subprocess.run(command, env=env, cwd="/", capture_output=True, text=True, timeout=60).stdout
    except FileNotFoundError:
        raise failures.missing("DSH", "dsh") from None
    except subprocess.TimeoutExpired as error:
        raise failures.explain("DSH", str(error), login="dsh web") from None
    rows = patches.parse(Path(" ".join(command)), dumped)
    presets = {
        patches.text_at(row, "config", "id"): row
        for row in rows
        if patches.text_at(row, "name") == "@deepseek-ai/dsh-agent-preset"
    }
    if preset not in presets:
        raise Refusal(
            Code.INVALID,
            _("DSH has no agent preset called {preset}.", preset=preset),
            _("In config.toml, leave `preset` out or use one of: {known}.", known=", ".join(presets) or "-"),
        )
    plugins = patches.items_at(presets[preset], "config", "plugins")
    persona = next(
        (row for row in plugins if patches.text_at(row, "name") == "@deepseek-ai/dsh-persona"), None
    )
    return {
        "personaPrefix": patches.text_at(persona, "config", "prefix"),
        "personaSuffix": patches.text_at(persona, "config", "suffix"),
    }
