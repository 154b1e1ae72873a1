"""For `doctor`: start Claude Code on a command that needs no model, and see what it loaded."""

import subprocess
import tempfile

from handoff_review.agents import registry
from handoff_review.agents.claude.home import COMMAND, MCP_SERVER, NAME, PROBE_ANSWER, PROBE_SESSION
from handoff_review.agents.interface import Check, Env
from handoff_review.agents.shared.json_lines import parse_row
from handoff_review.agents.shared.programs import find_agent
from handoff_review.text.i18n import _

_ARGUMENTS = [
    *("-p", "/usage", "--session-id", PROBE_SESSION, "--no-session-persistence"),
    *("--output-format", "stream-json", "--verbose", "--include-hook-events"),
]
_SECONDS = 60


def check(env: Env) -> list[Check]:
    program = find_agent(registry.load(NAME), env)
    if program is None:
        return []  # `doctor` says so itself
    try:
        with tempfile.TemporaryDirectory(prefix="handoff-doctor-") as nowhere:
            command = [program, *_ARGUMENTS]
            done = subprocess.run(
                command, input=b"", capture_output=True, cwd=nowhere, env=env, timeout=_SECONDS
            )
    except (OSError, subprocess.TimeoutExpired) as error:
        return [_no_start(str(error))]
    messages = list(filter(None, map(parse_row, done.stdout.splitlines())))
    loaded = next((message for message in messages if message.get("subtype") == "init"), None)
    if loaded is None:
        return [_no_start(done.stderr.decode(errors="replace").strip()[-500:])]
    # The plugin may register its command just before the first list or just after it.
    later = [each["name"] for message in messages for each in message.get("commands", [])]
    commands = [*loaded.get("slash_commands", []), *later]
    servers = {server.get("name"): server.get("status") for server in loaded.get("mcp_servers", [])}
    return [
        _check(
            _("hooks"),
            any(PROBE_ANSWER in str(message.get("stdout")) for message in messages),
            _("A hook fired and the hub answered."),
            _("No hook reached the hub."),
            _("Remove `disableAllHooks` from its settings, or ask whoever manages them to allow hooks."),
        ),
        _check(
            f"/{COMMAND}",
            COMMAND in commands,
            _("The plugin loaded."),
            _("The plugin didn't load, so there is no command, no notice and no auto-review record."),
            _("Update Claude Code, and see that `claude plugin list` shows `handoff` as enabled."),
        ),
        _check(
            _("MCP server"),
            servers.get(MCP_SERVER) == "connected",
            _("It connected."),
            _("Its state is “{state}”.", state=servers.get(MCP_SERVER, _("missing"))),
            _("Run `claude mcp get handoff` for the cause."),
        ),
    ]


def _no_start(cause: str) -> Check:
    return Check(_("start"), False, _("It didn't start: {cause}", cause=cause), _("Run `claude doctor`."))


def _check(subject: str, ok: bool, if_so: str, if_not: str, fix: str) -> Check:
    return Check(subject, True, if_so) if ok else Check(subject, False, if_not, fix)
