"""One git repository in a workspace: the outermost, a submodule or a nested one. Also a plain folder."""

import contextlib
import functools
import hashlib
import os
import re
import shutil
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from handoff_review.changes.model.versions import REGULAR, SYMLINK, Version
from handoff_review.workspace.files.disk import stamp
from handoff_review.workspace.git.command import Git, fields, null_ended
from handoff_review.workspace.git.commits import SUBMODULE, Commits
from handoff_review.workspace.git.history import GitHistory
from handoff_review.workspace.git.jujutsu import CONFLICT_FILES
from handoff_review.workspace.git.roots import GitFolders, git_folders

# Tools' own folders, which a project under git would ignore.
TOOL_FOLDERS = """
    node_modules .venv venv __pycache__ .mypy_cache .pytest_cache .ruff_cache .tox .cache .gradle .next
    .hg .svn .jj
""".split()  # noqa: SIM905
_PLAIN_IGNORES = [*(f"{name}/" for name in (*TOOL_FOLDERS, ".bare", "*.git")), "*.pyc", "*.swp", ".DS_Store"]

DOT_FILES = "."
# In the index: submodules, links, and entries that git skips.
_UNUSUAL_ENTRY = re.compile(rb"\0(?!H 10)([^\0]+)")


class GitStatus(NamedTuple):
    changed: list[str]  # tracked files that may differ from HEAD
    untracked: list[str]
    nested: list[str]  # prefixes of the repositories directly inside this one


class GitRepository:
    """Paths are the workspace's: they begin with `prefix`, which is empty or ends in a slash."""

    def __init__(self, root: str, prefix: str, scratch: str) -> None:
        self.prefix = prefix
        self.folder = os.path.join(root, prefix).rstrip("/") or "/"
        self.found = git_folders(self.folder)
        self._scratch = f"{scratch}/{hashlib.sha256(os.fsencode(prefix)).hexdigest()[:12]}"
        os.makedirs(self._scratch, mode=0o700, exist_ok=True)
        self._folders = self.found or self._private_git_folder()
        self.git = Git(self.folder, {} if self.found else self._private_git_variables())
        self.history = GitHistory(self.git, self._folders)
        self.commits = Commits(self.git, prefix, self._scratch)
        self._index_stamp: str | None = None
        self._additions_stamp = ""
        self.submodules: list[str] = []
        self._assumed_unchanged: list[str] = []
        self.sparse: set[str] = set()  # files that git leaves off the disk, or doesn't look at

    @functools.cached_property
    def _settings(self) -> dict[str, str]:
        return {key: value for _origin, key, value in self._config}

    @functools.cached_property
    def _config(self) -> list[tuple[str, str, str]]:
        rows = fields(self.git.run("config", "--list", "--show-origin", "-z"))
        return [
            (origin, *row.partition("\n")[::2]) for origin, row in zip(rows[::2], rows[1::2], strict=True)
        ]

    def _private_git_folder(self) -> GitFolders:
        """A plain folder is read as a repository with no commit, whose git folder is ours."""
        folder = f"{self._scratch}/plain.git"
        Git(self._scratch).run("init", "--quiet", "--bare", "--template=", folder)
        os.makedirs(f"{folder}/info", exist_ok=True)
        with open(f"{folder}/info/exclude", "w") as file:
            file.write("\n".join(_PLAIN_IGNORES))
        return GitFolders(folder, folder)

    def _private_git_variables(self) -> dict[str, str]:
        return {"GIT_DIR": self._folders.own, "GIT_WORK_TREE": self.folder}

    @property
    def is_there(self) -> bool:
        return os.path.isdir(self.folder)

    def with_gits_mode(self, before: Version, after: Version) -> Version:
        """Where the file system has no reliable modes or links, git keeps a file's earlier mode."""
        if not after.exists or after.mode in (before.mode, SYMLINK):
            return after
        setting = self._settings.get("core.symlinks" if before.mode == SYMLINK else "core.filemode", "")
        is_off = setting.lower() in ("false", "no", "off", "0")
        return replace(after, mode=before.mode or REGULAR) if is_off else after

    def rules_signature(self) -> list[str]:
        """Changes with the ignore rules that the watcher may not see."""
        return [stamp(path) for path in self._rule_files()]

    def _rule_files(self) -> list[str]:
        own, common = self._folders
        others = (f"{common}/info/exclude", f"{own}/info/sparse-checkout", f"{self.folder}/.gitignore")
        return [_personal_file("ignore", self._settings.get("core.excludesfile")), *others]

    @functools.cached_property
    def settings_files(self) -> list[str]:
        """The files, present or not, that decide what git ignores and how it converts content."""
        origins = {origin.removeprefix("file:") for origin, *_ in self._config if origin.startswith("file:")}
        return [
            *(os.path.realpath(os.path.join(self.folder, origin)) for origin in origins),
            *self._rule_files(),
            _personal_file("attributes", self._settings.get("core.attributesfile")),
            _personal_file("config"),
            os.path.expanduser("~/.gitconfig"),
            f"{self._folders.common}/info/attributes",
        ]

    @property
    def index_file(self) -> str:
        return f"{self._folders.own}/index"

    def ignored(self, paths: Collection[str], head: str | None) -> set[str]:
        """A path that ends in a slash is a folder. What is committed is never ignored."""
        if not paths:
            return set()
        # "./" keeps a leading colon from being read as magic. In order, git reads each folder's rules once.
        asked = {f"./{path.removeprefix(self.prefix).rstrip('/')}": path for path in paths}
        output = self.git.run(
            "check-ignore", "--no-index", "--stdin", "-z", input=null_ended(sorted(asked)), ok=(0, 1)
        )
        matching = {asked[path].rstrip("/"): asked[path] for path in fields(output)}
        committed = self.commits.present(head, matching)
        return {path for name, path in matching.items() if name not in committed}

    def scan(self, skipped: Collection[str], timeout: float) -> GitStatus:
        """`skipped` holds folders whose untracked files aren't wanted."""
        self._additions_stamp = stamp(self.index_file)
        self._copy_index()
        # The copy is ours to refresh, so that a stale index slows one scan and not every one.
        git = self.git.using(GIT_INDEX_FILE=f"{self._scratch}/index", GIT_OPTIONAL_LOCKS="1")
        status = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
        inner = [folder.removeprefix(self.prefix) for folder in skipped if folder.startswith(self.prefix)]
        rows = fields(git.run(*status, "-uno")) if inner else []
        if "" not in inner:
            leaving_out = (":(exclude).*" if f == DOT_FILES else f":(exclude,literal){f}" for f in inner)
            rows += fields(git.run(*status, "-uall", "--", *leaving_out, timeout=timeout))
        result = GitStatus([*self._assumed_unchanged], [], [*self.submodules])
        root = self.folder.removesuffix(self.prefix.rstrip("/"))
        result.changed.extend(path for path in self.sparse if os.path.lexists(os.path.join(root, path)))
        for row in (row for row in rows if not ("D" in row[:2] and row.startswith(CONFLICT_FILES, 3))):
            kind = result.nested if row[-1] == "/" else result.untracked if row[0] == "?" else result.changed
            kind.append(self.prefix + row[3:])
        return result

    def new_additions(self, head: str | None) -> list[str]:
        """The staged files that HEAD lacks, if the index has changed since they were last listed."""
        if (current := stamp(self.index_file)) == self._additions_stamp:
            return []
        command = (
            ("diff-index", "--cached", "--name-only", "--diff-filter=A", head) if head else ("ls-files",)
        )
        output = self.git.run(*command, "-z", "--", ok=(0, 128))  # a lost commit leads to a scan anyway
        self._additions_stamp = current
        return [self.prefix + path for path in fields(output)]

    def _copy_index(self) -> None:
        source, copy = self.index_file, f"{self._scratch}/index"
        if (current := stamp(source)) == self._index_stamp:
            return
        for leftover in (copy, f"{copy}.lock"):
            with contextlib.suppress(FileNotFoundError):
                os.unlink(leftover)
        if current:
            shutil.copy2(source, copy)  # with its time, by which git knows which entries to distrust
        rows = self.git.using(GIT_INDEX_FILE=copy).run("ls-files", "--stage", "-v", "-z")
        self.submodules, self._assumed_unchanged, self.sparse = [], [], set()
        for row in _UNUSUAL_ENTRY.findall(b"\0" + rows):
            path = self.prefix + os.fsdecode(row.split(b"\t", 1)[1])
            if int(row[2:8], 8) == SUBMODULE:
                self.submodules.append(f"{path}/")
            elif row[:1] in b"Ss":
                self.sparse.add(path)
            elif row[:1].islower():
                self._assumed_unchanged.append(path)
        self._index_stamp = current


def _personal_file(name: str, configured: str | None = None) -> str:
    folder = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return os.path.realpath(os.path.expanduser(configured or f"{folder}/git/{name}"))
