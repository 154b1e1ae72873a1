"""The `handoff` program. It hands its arguments and streams to the hub, and imports almost nothing.

Every hook waits for this package to load, and `import json, socket` alone would double that time.
"""

import os
import sys

from handoff_review.relay.channel import Channel, NoHub

_LOCAL_COMMANDS = {"setup", "doctor", "hub", "completion", "help", "--version"}


def main() -> None:
    arguments = sys.argv[1:]
    try:
        status = _run(arguments)
    except NoHub as fault:
        status = _refuse("NO_HUB", str(fault), fault.next_step, arguments)
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 141
    except OSError as error:  # Such as a full disk under a redirect. Exit 1 would read as `--fail-on`.
        os.write(2, f"handoff: {error}\n".encode(errors="replace"))
        status = 2
    # Nothing is buffered, and tearing the interpreter down would cost a hook milliseconds.
    os._exit(status)


def _run(arguments: list[str]) -> int:
    first = arguments[0] if arguments else "ui" if _has_screen() else "help"
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if first in _LOCAL_COMMANDS:
        return _run_locally(arguments)
    if "--help" in options or "-h" in options:
        return _help(arguments)
    if first == "hook":
        from handoff_review.relay.hook import relay_hook

        if os.environ.get("HANDOFF_REVIEWER", "chat") == "chat":
            relay_hook(arguments[1:])
        return 0
    if "HANDOFF_REVIEWER" in os.environ:
        message = "A reviewer's session can't use Handoff Review."
        return _refuse("WRONG_SESSION", message, "Put what you found in your report.", arguments)
    if first == "ui":
        return _run_interface(arguments)
    if first == "mcp":
        from handoff_review.relay.mcp import relay_mcp

        return relay_mcp(arguments[1:])
    from handoff_review.relay.pump import pump

    if first == "lsp":
        return pump(Channel.open("lsp", arguments[1:]), forward_input=True)
    return pump(Channel.open("cli", arguments), forward_input=False)


def _has_screen() -> bool:
    return os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"


def _run_interface(arguments: list[str]) -> int:
    if arguments[1:]:
        return _refuse("INVALID", "`handoff ui` takes no arguments.", "See `handoff ui --help`.", arguments)
    if not _has_screen():
        next_step = "Run `handoff inbox` or `handoff show`."
        return _refuse("INVALID", "`handoff ui` needs a terminal.", next_step, arguments)
    channel = Channel.open("tui_server", [])  # The hub loads its side while we load Textual.
    from handoff_review.tui.main import run

    return run(channel)


def _run_locally(arguments: list[str]) -> int:
    from handoff_review.cli.local import run_locally

    return run_locally(arguments)


def _help(arguments: list[str]) -> int:
    """A hub that is already up has the command table loaded, and answers twenty times sooner."""
    from handoff_review.relay.pump import pump

    try:
        channel = Channel.open("cli", arguments, wait=0.2, start=False)
    except NoHub:
        return _run_locally(arguments)
    return pump(channel, forward_input=False)


def _refuse(code: str, message: str, next_step: str, arguments: list[str]) -> int:
    if "--json" in arguments:
        import json

        print(json.dumps({"error": {"code": code, "message": message, "next": next_step}}), flush=True)
    else:
        print(f"{code}: {message}\n{next_step}", file=sys.stderr, flush=True)
    return 2
