"""The script through which agents run us."""

import os
import shlex
import sys
from pathlib import Path

import handoff_review
from handoff_review import places


def launcher_text() -> str:
    """A hook skips `site`, which is a third of Python's start, and so is told where the package is."""
    package = Path(handoff_review.__file__).parent
    home = (
        f"export HANDOFF_HOME={shlex.quote(places.state_folder())}\n"
        if os.environ.get("HANDOFF_HOME")
        else ""
    )
    start = (
        f"import sys; sys.path.append({str(package.parent)!r}); from handoff_review.relay import main; main()"
    )
    return f"""#!/bin/sh
# Written by `handoff setup`. Once Handoff Review is uninstalled, this does nothing.
python={shlex.quote(sys.executable)}
[ -x "$python" ] && [ -f {shlex.quote(str(package / "__init__.py"))} ] || exit 0
{home}[ "$1" = hook ] && exec "$python" -I -S -c {shlex.quote(start)} "$@"
exec "$python" -I -m handoff_review "$@"
"""


def write_launcher() -> None:
    path = Path(places.launcher())
    for folder in (path.parent.parent, path.parent):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    draft = path.with_suffix(".new")
    draft.write_text(launcher_text())
    draft.chmod(0o700)
    draft.replace(path)
