"""The settings of a reviewer's OpenCode: the person's model providers, and none of their extensions."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

import yaml

from handoff_review.agents.interface import Assignment, Env, user_home
from handoff_review.agents.opencode.home import folder
from handoff_review.agents.opencode.store import REVIEWER_AGENT
from handoff_review.agents.shared.settings import jsonc
from handoff_review.agents.shared.settings.files import Data, read_settings, read_text
from handoff_review.agents.shared.tools import offer
from handoff_review.agents.shared.tools.command import tools_command
from handoff_review.refusal import Code, Refusal, unusable
from handoff_review.text.i18n import _

_FILES = ("opencode.json", "opencode.jsonc")
_CARRIED = ("provider", "enabled_providers", "disabled_providers")
_FROM_PRESET = ("prompt", "variant", "temperature", "top_p")
_ROUTING = {"npm", "api", "baseURL", "apiKey"}
_BUILT_IN_AGENTS = ("build", "plan", "general", "explore")
_RELATIVE_FILE = re.compile(r"\{file:(?![/~])")
_FRONT_MATTER = re.compile(r"\ufeff?(?:---\s*\n(.*?)\n---\s*\n)?(.*)", re.DOTALL)


def reviewer_settings(assignment: Assignment) -> Data:
    own = _own_settings(assignment.env)
    preset = _preset(assignment, own)
    model = reviewer_model(assignment)
    _refuse_rerouted(model.partition("/")[0], assignment.project)
    permission = {"*": "deny", f"{offer.SERVER}_*": "allow"}
    reviewer = {key: preset[key] for key in _FROM_PRESET if key in preset}
    agents: Data = {name: {"disable": True} for name in _BUILT_IN_AGENTS}
    return {
        **{key: own[key] for key in _CARRIED if key in own},
        **dict.fromkeys(("lsp", "formatter", "snapshot", "autoupdate"), False),
        "model": model,
        "small_model": model,
        "share": "disabled",
        "plugin": [Path(__file__).with_name("reviewer.mjs").as_uri()],
        "permission": permission,
        "default_agent": REVIEWER_AGENT,
        "agent": agents | {REVIEWER_AGENT: reviewer | {"mode": "primary", "permission": permission}},
    }


def reviewer_servers(assignment: Assignment) -> Data:
    server = {"type": "local", "command": tools_command(assignment), "timeout": offer.CALL_SECONDS * 1000}
    return {offer.SERVER: server}


def project_plugins(workspace: Path) -> list[Path]:
    """The project's plugins and the files that name some. No setting stops OpenCode from loading these."""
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
    for file in (
        place / kind / f"{name}.md" for place in _config_folders(env) for kind in ("agent", "agents")
    ):
        if (text := read_text(file)) and (parts := _FRONT_MATTER.fullmatch(text)):
            try:
                yield {**(yaml.safe_load(parts[1] or "") or {}), "prompt": parts[2].strip()}
            except (yaml.YAMLError, TypeError) as error:
                raise unusable(file, " ".join(str(error).split())) from None


def reviewer_model(assignment: Assignment) -> str:
    """As `provider/model`: the reviewer's own, else its preset's, the person's default or their latest."""
    spec, own = assignment.spec, _own_settings(assignment.env)
    if spec.model and (spec.provider or "/" in spec.model):
        return f"{spec.provider}/{spec.model}" if spec.provider else spec.model
    usual: str = _preset(assignment, own).get("model") or own.get("model") or _latest_model(assignment.env)
    provider = usual.partition("/")[0]
    if not usual or spec.provider not in (None, provider):
        raise Refusal(
            Code.INVALID,
            _("There is no telling which model OpenCode should review with."),
            _("Name one, as in `--reviewer opencode:PROVIDER/MODEL`."),
        )
    return f"{provider}/{spec.model}" if spec.model else usual


def _latest_model(env: Env) -> str:
    recent = read_settings(folder(env, "state") / "model.json").get("recent")
    return f"{recent[0]['providerID']}/{recent[0]['modelID']}" if recent else ""


def _refuse_rerouted(chosen: str, workspace: Path) -> None:
    """A workspace must not choose the vendor, but ignoring its choice would send the code elsewhere."""
    for file in (workspace / place / name for place in (".", ".opencode") for name in _FILES):
        for provider, definition in read_settings(file).get("provider", {}).items():
            if chosen == provider and _ROUTING & {*definition, *definition.get("options", ())}:
                raise Refusal(
                    Code.INVALID,
                    _(
                        "{path} routes the provider {name}, and a reviewer loads no project settings.",
                        path=file,
                        name=provider,
                    ),
                    _("Move that provider to your own OpenCode settings, or choose another with --reviewer."),
                )
