"""The launcher: the shell script that agents run for hooks and MCP."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import handoff_review
from handoff_review import places
from handoff_review.agents.interface import SetupStep
from handoff_review.files import write_atomically
from handoff_review.text.i18n import _

# An agent warns about a hook that doesn't read its input, and about an MCP server that doesn't answer.
_UNINSTALLED = r"""
[ "$1" = hook ] && [ "$3" != --stream ] && exec cat >/dev/null
[ "$1" = mcp ] || exit 0
field() { printf '%s\n' "$line" | sed -n -E "s/.*\"$1\": ?(\"[^\"]*\"|[0-9]+).*/\\1/p"; }
while IFS= read -r line; do
  case $(field method) in
    '"initialize"') reply='"result":{"protocolVersion":'$(field protocolVersion)',
      "capabilities":{"tools":{}},"serverInfo":{"name":"handoff","version":"0"}}' ;;
    '"tools/list"') reply='"result":{"tools":[]}' ;;
    '"ping"') reply='"result":{}' ;;
    *) reply='"error":{"code":-32601,"message":"Handoff Review is not installed"}' ;;
  esac
  id=$(field id)
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
done
""".replace(",\n      ", ",")


def _script() -> bytes:
    """Hooks skip `site`, a third of Python's start-up time, so the script names the package's folder."""
    package = Path(handoff_review.__file__).parent
    start = shlex.quote(
        f"import sys; sys.path.append({str(package.parent)!r}); from handoff_review.relay import main; main()"
    )
    # Ignore the agent's HANDOFF_HOME: a project's .env could point it at the project's own config.
    home = "unset HANDOFF_HOME"
    if os.environ.get("HANDOFF_HOME"):
        home = f"export HANDOFF_HOME={shlex.quote(places.state_folder())}"
    text = f"""#!/bin/sh
# Written by `handoff setup`.
{home}
python={shlex.quote(sys.executable)}
if [ -x "$python" ] && [ -f {shlex.quote(str(package / "__init__.py"))} ]; then
  [ "$1" = hook ] && exec "$python" -I -S -c {start} "$@"
  exec "$python" -I -c {start} "$@"
fi
# An upgrade to another Python moves the package, but not its command.
command={shlex.quote(str(Path(sys.executable).with_name("handoff")))}
[ -x "$python" ] && [ -x "$command" ] && exec "$command" "$@"
# Handoff Review was uninstalled, so keep the agent quiet.{_UNINSTALLED}"""
    return os.fsencode(text)


def plan_install() -> list[SetupStep]:
    path = Path(places.launcher())
    with suppress(OSError):
        if path.read_bytes() == _script() and os.access(path, os.X_OK):
            return []
    return [SetupStep(_("Write the script that agents run to {path}", path=path), _write)]


def plan_removal() -> list[SetupStep]:
    path = Path(places.launcher())
    return [SetupStep(_("Remove {path}", path=path), _remove)] if path.exists() else []


def _write() -> None:
    path = Path(places.launcher())
    for folder in (path.parent.parent, path.parent):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    write_atomically(path, _script(), mode=0o700)


def _remove() -> None:
    path = Path(places.launcher())
    path.unlink()
    with suppress(OSError):  # HANDOFF_HOME may be a folder that has a `bin` of the person's own
        path.parent.rmdir()
