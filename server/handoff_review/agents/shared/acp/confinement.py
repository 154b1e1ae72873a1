"""What to keep from an agent whose tools we can't limit: it can read whatever its process can."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import handoff_review
from handoff_review.agents.interface import Assignment, user_home
from handoff_review.sandbox.policy import Confinement
from handoff_review.sandbox.programs import find_program, trusted_path
from handoff_review.text.redaction import find_secrets
from handoff_review.text.redaction.secret_files import is_secret_file

# The home folder's other dot files stay in sight, because the agent's settings and runtime are among them.
_CREDENTIALS = """
    .ssh .aws .azure .gnupg .kube .docker .password-store .mozilla .pki .terraform.d .m2/settings.xml
    .gradle/gradle.properties .cargo/credentials .cargo/credentials.toml .gem/credentials .config/gcloud
    .config/gh .config/glab-cli .config/git/credentials .config/op .config/rclone .config/google-chrome
    .config/chromium .local/share/keyrings .cache/huggingface/token .bashrc .bash_profile .profile .zshrc
    .zshenv .zprofile .config/fish .local/share/fish Library/Cookies
"""
_AGENTS_FOLDERS = ".claude .claude.json .codex .dsh .gemini .config/opencode .local/share/opencode"
# These only start an agent, so a token that has their name isn't its login.
_LAUNCHERS = re.compile(r"node|npm|npx|pnpm|yarn|bunx?|deno|uvx?|python\d*|pipx|poetry|cargo|docker|env")
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS(?:WORD|WD|PHRASE|$)|CREDENTIAL|AUTH|COOKIE", re.IGNORECASE)
_MODEL_VENDORS = "ANTHROPIC OPENAI AZURE_OPENAI GEMINI GOOGLE_API DEEPSEEK OPENROUTER MISTRAL XAI GROQ"
_TOO_COMMON = {Path("/"), Path("/usr"), Path("/opt"), Path("/var")}


def confinement(
    assignment: Assignment, command: Sequence[str], writable: Sequence[Path], readable: Sequence[Path]
) -> Confinement:
    """Hides the person's keys, other projects and history, but not what the agent is made of. Blocks."""
    home, workspace = user_home(assignment.env).resolve(), assignment.workspace.resolve()
    granted = [path.resolve() for path in (*writable, *readable)]
    entries = list(home.glob("*"))
    settings = [entry for entry in entries if entry.name.startswith(".") or entry.name == "Library"]
    keys = [home / name for name in _CREDENTIALS.split()]
    # One of these may be its own.
    logins = [home / name for name in _AGENTS_FOLDERS.split() if _family(name) != _family(command[0])]
    keys += [folder for folder in logins if not any(map(folder.resolve().is_relative_to, granted))]
    keys += [entry for entry in settings if is_secret_file(entry.name) or entry.name.endswith("_history")]
    projects = [entry for entry in entries if entry not in settings and not entry.is_symlink()]
    for checkout in (workspace, *assignment.checkouts):
        is_wide = checkout.parent in _TOO_COMMON or checkout.parent == home
        projects += [checkout] if is_wide else [checkout, checkout.parent]
    linked = [entry.resolve() for entry in settings if entry.is_symlink()]
    parts = [path.resolve() for path in (*_programs(assignment, command), *linked)]
    # One that holds the home folder or a checkout would undo the rest.
    wide = (home, workspace, *assignment.checkouts)
    parts = [part for part in parts if not any(each.is_relative_to(part) for each in wide)]
    hidden = {path.resolve() for path in projects}.difference([workspace], parts, granted)
    hidden = {path for path in hidden if not path.is_relative_to(workspace) or path in assignment.checkouts}
    shown = [path for path in (*parts, home) if not hidden.isdisjoint(path.parents)]
    shown = [path for path in shown if not any(map(path.is_relative_to, granted))]
    # A project that is shown for its programs may have secret files beside them.
    beside = (entry for path in shown for entry in path.glob("*"))
    keys += [entry for entry in beside if is_secret_file(entry.name) and entry.is_file()]
    hidden |= {key for key in map(Path.resolve, keys) if key not in granted and key != workspace}
    return Confinement(
        writable=writable,
        read_only=[*readable, *shown],
        hidden=[path for path in (*hidden, *assignment.histories) if path.exists()],
    )


def _family(program: str) -> str:
    """The name's first word, which an agent's folders and variables tend to share."""
    return re.split(r"[\W_]", Path(program).name.lower().lstrip("."))[0] or program


def _programs(assignment: Assignment, command: Sequence[str]) -> Iterator[Path]:
    """Where the agent, the programs that it starts, and our own tools are installed."""
    yield from map(Path, (sys.prefix, sys.base_prefix, *handoff_review.__path__))
    for folder in map(Path, trusted_path(assignment.env).split(os.pathsep)):
        yield from (folder, _installation(folder))
    for word in (find_program(command[0], assignment.env) or "", *command[1:]):
        if os.path.isabs(word) and os.path.exists(word):
            for path in (Path(word), Path(word).resolve()):
                yield from (path, _installation(path.parent)) if path.is_file() else (path,)


def _installation(folder: Path) -> Path:
    packages = [place for place in (folder, *folder.parents) if place.name == "node_modules"]
    if packages:
        return packages[-1]
    return folder.parent if folder.name == "bin" and not (folder.parent / ".git").exists() else folder


def environment(assignment: Assignment, program: str) -> dict[str, str]:
    """Without credentials, but for model vendors', the agent's own, and those that its `env` names."""
    own = [] if _LAUNCHERS.fullmatch(family := _family(program)) else [family.upper()]
    logins = tuple(f"{name}_" for name in (*_MODEL_VENDORS.split(), *own))
    return {
        name: value
        for name, value in assignment.env.items()
        if name in assignment.spec.env
        or name.startswith(logins)
        or name.upper().endswith("_PROXY")
        or not (_SECRET_NAME.search(name) or find_secrets(f"{name}={value}"))
    }
