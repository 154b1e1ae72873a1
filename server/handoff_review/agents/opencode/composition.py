"""The settings of a reviewer's OpenCode: the person's model providers, and none of their extensions."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from handoff_review.agents import jsonc
from handoff_review.agents.interface import Assignment, Env
from handoff_review.agents.opencode.folders import folder, user_home
from handoff_review.agents.opencode.store import REVIEWER_AGENT
from handoff_review.agents.settings_files import Data, read_settings, read_text, unusable
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.settings import ReviewerSpec
from handoff_review.core.words import _

_FILES = ("opencode.json", "opencode.jsonc")
_CARRIED = ("provider", "model", "small_model", "enabled_providers", "disabled_providers")
_FROM_PRESET = ("prompt", "model", "variant", "temperature", "top_p")
_ROUTING = {"npm", "api", "baseURL", "apiKey"}
_BUILT_IN_AGENTS = ("build", "plan", "general", "explore")
_RELATIVE_FILE = re.compile(r"\{file:(?![/~])")
_FRONT_MATTER = re.compile(r"\ufeff?(?:---\s*\n(.*?)\n---\s*\n)?(.*)", re.DOTALL)


def reviewer_settings(assignment: Assignment) -> Data:
    own = _own_settings(assignment.env)
    preset = _preset(assignment, own)
    own |= {"model": preset["model"]} if "model" in preset else {}
    _refuse_rerouted(_provider(assignment.spec, own.get("model", "")), assignment.workspace)
    permission = {
        "*": "deny",
        "read": {"*": "allow", "*.env": "deny", "*.env.*": "deny", "*.env.example": "allow"},
        "grep": "allow",
        "glob": "allow",
        "external_directory": {"*": "deny", f"{assignment.scratch}/*": "allow"},
    }
    reviewer = {key: preset[key] for key in _FROM_PRESET if key in preset}
    agents: Data = {name: {"disable": True} for name in _BUILT_IN_AGENTS}
    return {
        **{key: own[key] for key in _CARRIED if key in own},
        **dict.fromkeys(("lsp", "formatter", "snapshot", "autoupdate"), False),
        "share": "disabled",
        "plugin": [Path(__file__).with_name("reviewer.mjs").as_uri()],
        "permission": permission,
        "default_agent": REVIEWER_AGENT,
        "agent": agents | {REVIEWER_AGENT: reviewer | {"mode": "primary", "permission": permission}},
    }


def project_plugins(workspace: Path) -> list[Path]:
    """What OpenCode runs from the project whatever it is told: plugins, and files that name some."""
    # In a plain folder it looks in every folder above too.
    places = [workspace] if (workspace / ".git").exists() else [workspace, *workspace.parents]
    folders = [place / ".opencode" / name for place in places for name in ("plugin", "plugins")]
    files = [place / inner / name for place in places for inner in (".", ".opencode") for name in _FILES]
    naming = [file for file in files if {"plugin", "plugins"} & read_settings(file).keys()]
    return [*filter(Path.is_dir, folders), *naming]


def _config_folders(env: Env) -> list[Path]:
    chosen = [Path(env["OPENCODE_CONFIG_DIR"])] if env.get("OPENCODE_CONFIG_DIR") else []
    return [folder(env, "config"), user_home(env) / ".opencode", *chosen]


def _own_settings(env: Env) -> Data:
    """Merged in OpenCode's order, without the project's."""
    usual, *others = _config_folders(env)
    files = [usual / name for name in ("config.json", *_FILES)]
    files += [Path(env["OPENCODE_CONFIG"])] if env.get("OPENCODE_CONFIG") else []
    merged: Data = {}
    for file in (*files, *(other / name for other in others for name in _FILES)):
        here = json.dumps(f"{{file:{file.parent}{os.sep}")[1:-1]
        _merge(merged, json.loads(here.join(_RELATIVE_FILE.split(json.dumps(read_settings(file))))))
    try:
        _merge(merged, jsonc.loads(env.get("OPENCODE_CONFIG_CONTENT") or "{}"))
    except (ValueError, AttributeError) as error:
        raise unusable(Path("$OPENCODE_CONFIG_CONTENT"), str(error)) from None
    return merged


def _merge(into: Data, more: Data) -> None:
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(into.get(key), dict):
            _merge(into[key], value)
        else:
            into[key] = value


def _preset(assignment: Assignment, own: Data) -> Data:
    """One of the person's agents, from their settings or a Markdown file."""
    name = assignment.spec.preset
    if name is None:
        return {}
    found = [own["agent"][name]] if name in own.get("agent", ()) else []
    found += _markdown_agents(assignment.env, name)
    if not found and name not in _BUILT_IN_AGENTS:
        raise Refusal(
            Code.INVALID,
            _("OpenCode has no agent called {preset} in your own settings.", preset=name),
            _(
                "Define it in {path}, or leave `preset` out of config.toml.",
                path=folder(assignment.env, "config"),
            ),
        )
    return {key: value for agent in found for key, value in agent.items()}


def _markdown_agents(env: Env, name: str) -> Iterator[Data]:
    import yaml

    for file in (
        place / kind / f"{name}.md" for place in _config_folders(env) for kind in ("agent", "agents")
    ):
        if (text := read_text(file)) and (parts := _FRONT_MATTER.fullmatch(text)):
            try:
                yield {**(yaml.safe_load(parts[1] or "") or {}), "prompt": parts[2].strip()}
            except (yaml.YAMLError, TypeError) as error:
                raise unusable(file, " ".join(str(error).split())) from None


def _provider(spec: ReviewerSpec, usual_model: str) -> str:
    """Empty when OpenCode will pick one."""
    model = spec.model if spec.model and "/" in spec.model else usual_model
    if spec.provider and not spec.model and not model.startswith(f"{spec.provider}/"):
        raise Refusal(
            Code.INVALID,
            _("The reviewer names the provider {provider} and no model.", provider=spec.provider),
            _("Add its `model` in config.toml."),
        )
    return spec.provider or model.partition("/")[0]


def _refuse_rerouted(chosen: str, workspace: Path) -> None:
    """A workspace may not pick the vendor. Yet to ignore its choice would send code somewhere new."""
    for file in (workspace / place / name for place in (".", ".opencode") for name in _FILES):
        for provider, definition in read_settings(file).get("provider", {}).items():
            if chosen in ("", provider) and _ROUTING & {*definition, *definition.get("options", ())}:
                raise Refusal(
                    Code.INVALID,
                    _(
                        "{path} routes the provider {name}, and a reviewer loads no project settings.",
                        path=file,
                        name=provider,
                    ),
                    _("Move that provider to your own OpenCode settings, or choose another with --reviewer."),
                )
