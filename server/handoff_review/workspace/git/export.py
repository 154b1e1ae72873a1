"""A commit's files in a folder, for a reviewer to read. Whoever wrote them mustn't be able to steer it."""

import os
import shutil
from pathlib import Path

from handoff_review.changes.model.versions import MAX_FILE_BYTES
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.workspace.git.command import Git, fields

# What git and agents act on merely because it is there: instructions, settings, plugins and ignore lists.
_OBEYED = frozenset(
    """
    .git .gitignore .ignore .rgignore .mcp.json .agents agents.md agents.override.md agents.local.md agent.md
    context.md review.md .claude claude.md claude.local.md .codex .dsh .gemini gemini.md .geminiignore
    .opencode opencode.json opencode.jsonc .qwen qwen.md .cursor .cursorrules .windsurf .windsurfrules
    .clinerules .kiro .goose .goosehints .rules copilot-instructions.md
    """.split()  # noqa: SIM905
)
FILES_SUFFIX = "-files"  # of such a folder's name, after its review's id
_MOST_BYTES = 4 << 30


def files_of(checkout: str, commit: str) -> dict[str, str]:
    """Each file's blob, by path."""
    rows = (row.split("\t", 1) for row in fields(Git(checkout).run("ls-tree", "-r", "-z", commit)))
    return {path: facts.split()[2] for facts, path in rows if " blob " in facts}


def export(checkout: str, commit: str, folder: Path) -> None:
    """No filter runs and nothing is executable. A link becomes a file that holds its target's name."""
    stamp = Path(f"{folder}.commit")
    if folder.is_dir() and stamp.is_file() and stamp.read_text() == commit:
        return
    files = {path: blob for path, blob in files_of(checkout, commit).items() if _is_shown(path)}
    stamp.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    # Agents look for settings in each folder above, as far as a repository's root.
    Git(str(folder)).run("init", "--quiet", "--template=")
    wanted, room = "".join(f"{blob}\n" for blob in files.values()).encode(), _MOST_BYTES
    with Git(checkout).reading("cat-file", "--batch=%(objectsize)", "--buffer", input=wanted) as output:
        for path in files:
            if not (header := output.readline().strip()).isdigit():
                raise _failure(commit, _("git can't read {path}", path=path))
            if (size := int(header)) > MAX_FILE_BYTES:
                for start in range(0, size + 1, MAX_FILE_BYTES):
                    output.read(min(MAX_FILE_BYTES, size + 1 - start))
            elif (room := room - size) < 0:
                raise _failure(commit, _("they are too large"))
            else:
                _write(commit, os.path.join(folder, path), output.read(size + 1)[:-1])
    stamp.write_text(commit)


def _is_shown(path: str) -> bool:
    """A tree that was made by hand can hold any name."""
    names = path.casefold().split("/")
    return _OBEYED.isdisjoint(names) and {"", ".", ".."}.isdisjoint(names) and not is_secret_file(path)


def _write(commit: str, file: str, content: bytes) -> None:
    try:
        os.makedirs(os.path.dirname(file), exist_ok=True)
        Path(file).write_bytes(content)
    except OSError as error:
        raise _failure(commit, str(error)) from None


def _failure(commit: str, cause: str) -> Refusal:
    return Refusal(
        Code.INVALID,
        _(
            "The files of {commit} can't be copied for the reviewer: {cause}.",
            commit=commit[:10],
            cause=cause,
        ),
        _("Mend the cause and run `handoff retry`."),
    )
