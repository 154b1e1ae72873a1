"""The account and model that a reviewer uses, once `--restricted` has dropped every settings file."""

import re
import subprocess
from pathlib import Path
from typing import Any

from handoff_review.agents.claude import home
from handoff_review.agents.interface import Assignment, Env, login_in_variable, stored_login, user_home
from handoff_review.agents.shared.json_lines import parse_row
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.programs import lies_in, trusted_path
from handoff_review.text.i18n import _

_KEPT_SETTINGS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    "proxyAuthHelper",
    *("forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides", "effortLevel", "language"),
)
_PROVIDERS = {name: f"CLAUDE_CODE_USE_{name.upper()}" for name in ("bedrock", "vertex", "foundry")}
# Set only in a session's own environment, which already has every settings file's `env` applied.
_FROM_A_SESSION = "CLAUDE_CODE_ENTRYPOINT"
_CREDENTIALS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
_HOSTED = "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST"  # an app supplies the login, and stored ones are ignored
_SCRUB = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"  # hooks get no credentials
_SCRUBBED = re.compile(r"(?:ANTHROPIC|AWS|AZURE|GOOGLE)_\w*(?:KEY|TOKEN|SECRET|HEADERS|CREDENTIALS)\w*")
_HOSTS_CHANNELS = ("CLAUDE_CODE_HOST_", "CLAUDE_CODE_SDK_HAS_")
_PIPED = "_FILE_DESCRIPTOR"
_HELPERS_KEY = "HANDOFF_HELPERS_OUTPUT"
_HEADERS = "ANTHROPIC_CUSTOM_HEADERS"
_HELPERS = ("apiKeyHelper", "customHeadersHelper")
_HELPER_SECONDS = 60


def is_hidden(env: Env, *, seen: bool) -> bool:
    """Whether the session may have a credential that `env` lacks."""
    if _is_on(env, _SCRUB) and not seen:
        return True
    from_host = _is_on(env, _HOSTED) or any(
        name.endswith(f"{kind}{_PIPED}") for name in env for kind in ("KEY", "TOKEN")
    )
    return from_host and not _has_credential(env)


def projects_own(folder: Path, env: Env) -> Path | None:
    """The project's settings file that has a credential which the session's hooks didn't get."""
    users = home.read_json(home.settings(env))
    env = _with_users_variables(env, users)
    if _HOSTED in env:
        return None
    has_key = any(map(env.get, _CREDENTIALS[:2]))
    for file in home.project_settings(folder):
        settings = home.read_json(file)
        variables = _variables_in(settings).items()
        if any(_was_withheld(name, env) and env.get(name) != value for name, value in variables):
            return file
        if not has_key and settings.get("apiKeyHelper") not in (None, users.get("apiKeyHelper")):
            return file
    return None


def kind(provider: str | None, env: Env) -> str:
    users = home.read_json(home.settings(env))
    env = _with_users_variables(env, users)
    if cloud := provider if provider in _PROVIDERS else None if provider else cloud_of(env):
        return _("login from {source}", source=cloud.title())
    helper = _("login from {source}", source="apiKeyHelper") if _helper(env, users) else ""
    return (
        login_in_variable(env, *_CREDENTIALS[:2])
        or helper
        or login_in_variable(env, *_CREDENTIALS)
        or stored_login()
    )


def settings_and_environment(
    assignment: Assignment, users: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Blocks. These helpers run here, since in the sandbox they could write no cache and renew no token."""
    settings = {key: users[key] for key in _KEPT_SETTINGS if key in users}
    env = _environment(assignment, users)
    file = home.settings(assignment.env)
    helpers = [name for name in _HELPERS if users.get(name)]
    if helpers and lies_in(file, (assignment.project, *assignment.checkouts)):
        raise Refusal(
            Code.NO_AGENT,
            _("{file} lies in the workspace, so we don't run its `{name}`.", file=file, name=helpers[0]),
            _("Set CLAUDE_CONFIG_DIR to a folder outside it, or choose another with --reviewer."),
        )
    if helper := _helper(env, users):
        env[_HELPERS_KEY] = _run_helper(helper, env)
        if not any(map(env.get, (_HELPERS_KEY, *_CREDENTIALS[:2]))):
            raise _gave_nothing("apiKeyHelper")
        settings["apiKeyHelper"] = f'printf %s "${_HELPERS_KEY}"'
    if helper := users.get("customHeadersHelper", ""):
        if (headers := parse_row(_run_helper(helper, env).encode())) is None:
            raise _gave_nothing("customHeadersHelper")
        lines = [env.get(_HEADERS), *(f"{name}: {value}" for name, value in headers.items())]
        env[_HEADERS] = "\n".join(filter(None, lines))
    return settings, env


def _is_on(env: Env, name: str) -> bool:
    return env.get(name, "").lower() in ("1", "true", "yes", "on")


def cloud_of(env: Env) -> str | None:
    return next((name for name, variable in _PROVIDERS.items() if _is_on(env, variable)), None)


def _has_credential(env: Env) -> bool:
    return bool(any(map(env.get, _CREDENTIALS)) or cloud_of(env))


def _helper(env: Env, users: dict[str, Any]) -> str:
    is_used = not (_is_on(env, _HOSTED) or cloud_of(env))
    return str(users.get("apiKeyHelper") or "") if is_used else ""


def _run_helper(helper: str, env: Env) -> str:
    try:
        done = subprocess.run(
            ["/bin/sh", "-c", helper],
            env={**env, "PATH": trusted_path(env)},
            cwd=user_home(env),  # a relative command must not be the workspace's
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_HELPER_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()


def _gave_nothing(setting: str) -> Refusal:
    return Refusal(
        Code.NO_AGENT,
        _("Claude Code's `{name}` gave nothing to log in with.", name=setting),
        _("Run it in a terminal to see why, then run `handoff retry`."),
    )


def _variables_in(settings: dict[str, Any]) -> dict[str, str]:
    table = settings.get("env")
    return {name: str(value) for name, value in table.items()} if isinstance(table, dict) else {}


def _was_withheld(name: str, env: Env) -> bool:
    return name == "CLAUDE_CODE_OAUTH_TOKEN" or (_is_on(env, _SCRUB) and bool(_SCRUBBED.fullmatch(name)))


def _with_users_variables(env: Env, users: dict[str, Any]) -> dict[str, str]:
    """Settings beat a shell's variables. A session's have them applied, but for those withheld."""
    if _is_on(env, _HOSTED) and _has_credential(env):
        return dict(env)
    own = _variables_in(users)
    if env.get(_FROM_A_SESSION):
        own = {name: value for name, value in own.items() if _was_withheld(name, env)}
    return {name: value for name, value in {**env, **own}.items() if name != _HOSTED}


def _environment(assignment: Assignment, users: dict[str, Any]) -> dict[str, str]:
    env = _with_users_variables(assignment.env, users)
    env.pop(_FROM_A_SESSION, None)
    env = {
        name: value
        for name, value in env.items()
        if not name.startswith(_HOSTS_CHANNELS) and not name.endswith(_PIPED)
    }
    env.pop(_SCRUB, None)  # it would make files in the workspace, and a reviewer has no shell to protect
    env.pop("CLAUDE_CODE_PLUGIN_DIRS", None)

    provider = assignment.spec.provider
    if assignment.spec.preset or provider not in (None, "anthropic", *_PROVIDERS):
        raise Refusal(
            Code.INVALID,
            _("Claude Code has no presets, and its providers are anthropic, bedrock, vertex and foundry."),
            _("Change this reviewer in config.toml."),
        )
    if provider:
        env |= {variable: "1" if name == provider else "" for name, variable in _PROVIDERS.items()}
    return env
