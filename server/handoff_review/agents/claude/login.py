"""The account and model that a reviewer uses, once `--restricted` has dropped every settings file."""

from typing import Any

from handoff_review.agents.claude import home
from handoff_review.agents.interface import Assignment
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _

_KEPT_SETTINGS = (
    *("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh"),
    *("forceLoginMethod", "forceLoginOrgUUID", "model", "modelOverrides", "effortLevel", "language"),
)
_PROVIDERS = {name: f"CLAUDE_CODE_USE_{name.upper()}" for name in ("bedrock", "vertex", "foundry")}
# Set only in a session's own environment, which already has every settings file's `env` applied.
_FROM_A_SESSION = "CLAUDE_CODE_ENTRYPOINT"


def kept_settings(users: dict[str, Any]) -> dict[str, Any]:
    return {key: users[key] for key in _KEPT_SETTINGS if key in users}


def environment(assignment: Assignment, users: dict[str, Any]) -> dict[str, str]:
    env = dict(assignment.env)
    if env.pop(_FROM_A_SESSION, None):
        _refuse_a_projects_own_login(assignment, users)
    elif isinstance(users.get("env"), dict):
        env |= {name: str(value) for name, value in users["env"].items()}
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


def _refuse_a_projects_own_login(assignment: Assignment, users: dict[str, Any]) -> None:
    """We never run a workspace's `apiKeyHelper`, and without it the code would go to another account."""
    if assignment.env.get("ANTHROPIC_API_KEY") or assignment.env.get("ANTHROPIC_AUTH_TOKEN"):
        return
    for file in home.project_settings(assignment.project):
        if home.read_json(file).get("apiKeyHelper") not in (None, users.get("apiKeyHelper")):
            raise Refusal(
                Code.NO_AGENT,
                _(
                    "The author logs in with `apiKeyHelper` from {file}, which a reviewer may not run.",
                    file=file,
                ),
                _("Put the same helper in your own settings.json, or choose another with --reviewer."),
            )
