"""A reviewer's own Gemini folder, which takes from the user's only the login and the model's settings.

Gemini has no flag that turns off the user's hooks, and ignores a system settings file that root doesn't own.
"""

import json
import re
import shlex
from contextlib import suppress
from pathlib import Path

from handoff_review.agents.gemini.home import EXTENSION, NAME, TITLE, gemini_folder
from handoff_review.agents.gemini.installer import extension_files
from handoff_review.agents.interface import Assignment, Env, login_in_variable
from handoff_review.agents.shared import failures
from handoff_review.agents.shared.settings.files import (
    Data,
    read_settings,
    read_text,
    table,
    write_atomically,
)
from handoff_review.agents.shared.tools import offer
from handoff_review.agents.shared.tools.command import tools_command
from handoff_review.refusal import Code, Refusal
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _

_LINKED = ("oauth_creds.json", "gemini-credentials.json", "google_accounts.json", "GEMINI.md")
_INHERITED = ("model", "modelConfigs", "privacy", "telemetry", "billing", "ui")
_GOOGLE_LOGIN = "oauth-personal"
_LOGINS = (_GOOGLE_LOGIN, "gemini-api-key", "vertex-ai", "compute-default-credentials", "gateway")
_LOGIN_OF_VARIABLE = {"GOOGLE_GENAI_USE_GCA": _GOOGLE_LOGIN, "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai"}
_OTHER_CREDENTIALS = (
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_CLOUD_ACCESS_TOKEN",
    "GEMINI_FORCE_ENCRYPTED_FILE_STORAGE",
)
_VARIABLE = re.compile(
    r"""^[\ufeff \t]*(?:export )?(\w+)[ \t]*=[ \t]*(["']?)(.*?)\2[ \t]*(?:#.*)?\r?$""", re.MULTILINE
)


def folder_of(assignment: Assignment) -> Path:
    """Outside the scratch folder, which the model can read, because a refreshed login is written here."""
    return assignment.beside_scratch("gemini") / ".gemini"


def prepare(assignment: Assignment) -> dict[str, str]:
    """Rewrite the folder, keeping its sessions. Returns the variables that make Gemini use it."""
    users, folder = gemini_folder(assignment.env), folder_of(assignment)
    env = _with_saved_variables(assignment.env)
    settings = _settings(read_settings(users / "settings.json"), assignment, env)
    logged_in = (users / "oauth_creds.json").exists() or any(name in env for name in _OTHER_CREDENTIALS)
    if settings["security"]["auth"]["selectedType"] == _GOOGLE_LOGIN and not logged_in:
        raise failures.explain(TITLE, _("it has no saved Google login."), login=NAME, status=401)
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    settings["tools"] = _our_tools(assignment, folder / "tools")
    write_atomically(folder / "settings.json", json.dumps(settings, indent=2))
    forget_login(assignment)
    for name in _LINKED:
        if (users / name).exists():
            (folder / name).symlink_to(users / name)
    if assignment.launcher:
        for name, text in extension_files(assignment.launcher, with_tools=False).items():
            write_atomically(folder / "extensions" / EXTENSION / name, text)
    return env | {
        "GEMINI_CLI_HOME": str(folder.parent),
        "GEMINI_RESTRICTED_MODE": "true",  # the workspace's own settings, hooks and servers count for nothing
        "GEMINI_SANDBOX": "false",
        "GEMINI_CLI_NO_RELAUNCH": "true",
        "NO_BROWSER": "true",
    }


def login_kind(spec: ReviewerSpec, env: Env) -> str:
    env = _with_saved_variables(env)
    login = _login(spec.provider, read_settings(gemini_folder(env) / "settings.json"), env)
    by_key = login_in_variable(env, "GEMINI_API_KEY") if login == "gemini-api-key" else ""
    return by_key or _("login from {source}", source=login)


def projects_login(folder: Path, env: Env) -> Path | None:
    file, env = folder / ".gemini/settings.json", _with_saved_variables(env)
    # Gemini can't use a broken file either, and the user's own is reported when the reviewer starts.
    with suppress(Refusal, AttributeError):
        chosen = _selected(read_settings(file))
        if chosen and chosen != _login(None, read_settings(gemini_folder(env) / "settings.json"), env):
            return file
    return None


def _selected(settings: Data) -> str | None:
    chosen: str | None = settings.get("security", {}).get("auth", {}).get("selectedType")
    return chosen


def _with_saved_variables(env: Env) -> dict[str, str]:
    """Gemini reads this file only in a trusted folder."""
    saved = _VARIABLE.findall(read_text(gemini_folder(env) / ".env"))
    return {**{name: value for name, _quote, value in saved}, **env}


def _login(provider: str | None, users: Data, env: Env) -> str:
    """With no login type set, Gemini would start a session on an API key and then refuse to resume it."""
    by_variable = next((login for name, login in _LOGIN_OF_VARIABLE.items() if env.get(name) == "true"), None)
    return provider or _selected(users) or by_variable or "gemini-api-key"


def forget_login(assignment: Assignment) -> None:
    for name in _LINKED:
        (folder_of(assignment) / name).unlink(missing_ok=True)


def _settings(users: Data, assignment: Assignment, env: Env) -> Data:
    spec = assignment.spec
    auth = users.get("security", {}).get("auth", {})
    login = _login(spec.provider, users, env)
    _check(spec)
    attempts = {key: value for key, value in users.get("general", {}).items() if key == "maxAttempts"}
    settings = {key: users[key] for key in _INHERITED if key in users} | {
        "security": {"auth": auth | {"selectedType": login}},
        "general": attempts
        | {
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
            "sessionRetention": {"enabled": False},
        },
        "advanced": {"ignoreLocalEnv": True},
        "experimental": {"enableAgents": False},
        "skills": {"enabled": False},
    }
    if spec.effort:
        thinking: Data = (
            {"thinkingBudget": int(spec.effort)}
            if spec.effort.isdecimal()
            else {"thinkingLevel": spec.effort.upper()}
        )
        config = {"generateContentConfig": {"thinkingConfig": thinking}}
        overrides = table(settings, "modelConfigs").setdefault("customOverrides", [])
        overrides.append({"match": {"overrideScope": "core"}, "modelConfig": config})
    return settings


def _our_tools(assignment: Assignment, script: Path) -> Data:
    """As commands. Gemini starts no MCP server in an untrusted folder, and would obey a trusted one."""
    write_atomically(script, f'#!/bin/sh\nexec {shlex.join(tools_command(assignment))} "$@"\n')
    script.chmod(0o700)
    return {
        "core": [f"discovered_tool_{tool['name']}" for tool in (offer.RUN, offer.READ, offer.SEARCH)],
        "discoveryCommand": shlex.join([str(script), "list"]),
        "callCommand": str(script),
    }


def _check(spec: ReviewerSpec) -> None:
    if spec.preset:
        message = _("Gemini CLI has no presets.")
    elif spec.provider and spec.provider not in _LOGINS:
        message = _("Gemini CLI's providers are its ways to log in: {names}.", names=", ".join(_LOGINS))
    else:
        return
    raise Refusal(Code.INVALID, message, _("Correct the reviewer in config.toml."))
