"""One side of an open lab: its files, its git folder, and what its commands have written."""

import asyncio
import itertools
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from handoff_review.changes.service import Timelines
from handoff_review.lab import copies
from handoff_review.lab.backends import Backend, cannot_start, write_whiteouts
from handoff_review.lab.confine import View, shell
from handoff_review.lab.edits import watch_edits
from handoff_review.lab.folders import SYSTEM_ENV, remove, write_in_thread
from handoff_review.lab.hidden import hidden_paths
from handoff_review.lab.model.contents import Contents
from handoff_review.lab.model.output import Output
from handoff_review.lab.model.result import Limits, Result
from handoff_review.lab.process import Usage, run_process
from handoff_review.lab.restore import Patch, Restorer, is_within
from handoff_review.lab.toolchains import Toolchains
from handoff_review.workspace.files.disk import DiskReader, stamp
from handoff_review.workspace.git.command import null_ended
from handoff_review.workspace.listings import listings_of
from handoff_review.workspace.repository import TOOL_FOLDERS

# Runs in the sandbox, so the added files can't be led outside it by a link. Removing their folder tells us
# that the sandbox started, and that a failure is the command's own. The `ulimit`s hold between our polls.
_START = """
cd "$1" && { rmdir "$2/files" 2>/dev/null || { cp -Rf "$2/files/." . && rm -r "$2/files"; }; } || exit
{ ulimit -c 0; ulimit -f "$4"; ulimit -u "$3" || ulimit -p "$3"; } 2>/dev/null
{ echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
exec "$5" -c "$6"
"""
_THREADS_PER_PROCESS = 8
# Outside the sandbox, since the one on macOS lets no process change its priority.
_NICE = (shutil.which("nice", path=SYSTEM_ENV["PATH"]) or "/usr/bin/nice", "-n", "10")

# Made in the sandbox from the side's own files, so it holds no history, remote or secret.
_MAKE_GIT_FOLDER = """
set -e
git init -q --template= "$given/repository"
export GIT_DIR="$given/repository/.git" GIT_WORK_TREE="$PWD"
printf '%s\\n' '[core]' checkStat=minimal trustctime=false '[user]' name=Lab email=lab@lab >>"$GIT_DIR/config"
git -c core.bigFileThreshold=0 -c core.compression=0 -c core.fsync=none -c core.safecrlf=false \\
    update-index --add --remove --replace -z --stdin <"$given/paths"
git update-ref HEAD "$(git commit-tree -m 'These files' "$(git write-tree)")"
"""
_GIT_FOLDER_SECONDS = 120


@dataclass(frozen=True)
class Site:
    """What both sides share."""

    workspace: str
    backend: Backend
    tools: Toolchains
    limits: Limits
    timelines: Timelines
    _searches: list[asyncio.Future[frozenset[str]]] = field(default_factory=list)

    async def hidden(self) -> frozenset[str]:
        """Sides that start together share one search. Two at once take three times as long."""
        if not self._searches or self._searches[0].done():
            self._searches[:] = [asyncio.ensure_future(asyncio.to_thread(hidden_paths, self.workspace))]
        return await asyncio.shield(self._searches[0])


class LabSide:
    """One command at a time may use it."""

    def __init__(self, site: Site, contents: Contents, folder: Path) -> None:
        self._site, self._folder = site, folder
        self._restorer = Restorer(site.workspace, contents, folder)
        self._patch: Patch | None = None
        self._covered: set[str] = set()  # the paths that the patch is for
        self._uncovered: list[str] = []  # those that neither it nor the workspace has
        self._numbers = itertools.count()
        self._git = folder / "git"  # holds `.git`, once that is made
        self.has_git = False
        self.kept = self.new_scratch()
        self._kept_usage: Usage | None = None
        self.lock = asyncio.Lock()

    def new_scratch(self) -> Path:
        """A folder for all that some commands write."""
        return self._folder / str(next(self._numbers))

    async def forget_kept(self) -> None:
        old, self.kept, self._kept_usage = self.kept, self.new_scratch(), None
        await remove(old)

    async def prepare(self, scratch: Path) -> None:
        site, copy = self._site, scratch / "copy"
        if site.backend.overlays:
            await self._update_patch()
            scratch.mkdir(exist_ok=True)
        elif not copy.exists():
            draft = self.new_scratch()
            hidden = await site.hidden()
            await copies.copy_workspace(site.workspace, hidden, draft)
            # Only now, so that it also undoes what the author changed while we copied.
            await write_in_thread(copies.apply_patch, await self._update_patch(), draft)
            scratch.mkdir(exist_ok=True)
            draft.rename(copy)
            if not site.backend.in_place:
                await write_in_thread(copies.repoint, site.workspace, copy)

    async def _update_patch(self) -> Patch:
        site = self._site
        now, hidden = await asyncio.gather(site.timelines.uncommitted(site.workspace), site.hidden())

        def update() -> Patch:
            patch = self._restorer.patch(now, hidden, listings_of(site.workspace).changes)
            if site.backend.overlays and patch is not self._patch:
                shutil.rmtree(self._folder / "removed", ignore_errors=True)
                write_whiteouts(self._folder / "removed", patch.removed)
                self._git.mkdir(exist_ok=True)
            self._patch, self._covered = patch, set(self._restorer.wanted(now))
            places = (site.workspace, patch.files)
            self._uncovered = [p for p in self._covered if not any(stamp(f"{at}/{p}") for at in places)]
            return patch

        return await write_in_thread(update)

    async def disturbed(self) -> list[str]:
        """The files that have changed under the overlay since `prepare`."""
        site = self._site
        if not site.backend.overlays:
            return []
        now = await site.timelines.uncommitted(site.workspace)

        def find() -> list[str]:
            made = [path for path in self._uncovered if os.path.isfile(f"{site.workspace}/{path}")]
            return sorted([*made, *(self._restorer.wanted(now).keys() - self._covered)])

        return await asyncio.to_thread(find)

    def is_taken(self, path: str) -> bool:
        """Whether a file here would replace one of the side's, or be reached through a link or a file."""
        assert self._patch
        roots = [str(self._patch.files), self._site.workspace]
        for part in itertools.accumulate(path.split("/"), lambda folder, name: f"{folder}/{name}"):
            for root in roots[:1] if is_within(part, self._patch.removed) else roots:
                full = f"{root}/{part}"
                if DiskReader(root).stamp(part) and (
                    part == path or os.path.islink(full) or os.path.isfile(full)
                ):
                    return True
        return False

    async def watch_edits(self, scratch: Path) -> Callable[[], list[str]]:
        """What it returns blocks, and lists the project's files that commands have changed since."""
        now = await self._site.timelines.uncommitted(self._site.workspace)
        edited = await asyncio.to_thread(lambda: watch_edits(scratch, self._restorer.paths(now)))
        # Tools rewrite their caches, which not every project ignores.
        return lambda: sorted(
            path for path in edited() if set(path.split("/")).isdisjoint(TOOL_FOLDERS) and self.is_taken(path)
        )

    async def make_git_folder(self, scratch: Path) -> None:
        """From the files in a prepared scratch folder. Without git, commands still run."""
        now = await self._site.timelines.uncommitted(self._site.workspace)
        paths = null_ended(sorted(await asyncio.to_thread(self._restorer.paths, now)))
        (given := scratch / "git").mkdir()
        (given / "paths").write_bytes(paths)
        env = {"given": str(given)}
        result = await self.execute(
            scratch, _MAKE_GIT_FOLDER, {}, _GIT_FOLDER_SECONDS, env=env, writable=[given]
        )
        self._git.mkdir(exist_ok=True)
        if result.passed:
            (given / "repository/.git").rename(self._git / ".git")
        self.has_git = True

    async def execute(
        self,
        scratch: Path,
        command: str,
        files: Mapping[str, str],
        seconds: float,
        expect: str = "",
        *,
        env: Mapping[str, str] = {},
        writable: Sequence[Path] = (),
    ) -> Result:
        site, given, copy = self._site, scratch / f"given{next(self._numbers)}", scratch / "copy"
        assert self._patch
        layers = [self._git, self._patch.files, self._folder / "removed", Path(site.workspace)]
        root, tools = site.workspace, site.tools
        if not site.backend.in_place:
            root, command = str(copy), copies.moved(command, root, copy)
            moved = {name: copies.moved(value, site.workspace, copy) for name, value in tools.env.items()}
            # The original may lie in a folder that is shown, such as /Applications.
            tools = replace(tools, env=moved, hidden=[*tools.hidden, site.workspace])
        view = View(root, layers if site.backend.overlays else copy, scratch, [given, *writable])

        def set_up() -> tuple[list[str], dict[str, str]]:
            (given / "files").mkdir(parents=True)
            for path, text in files.items():
                (target := given / "files" / path).parent.mkdir(parents=True, exist_ok=True)
                target.write_text(text, "utf-8", "replace")
                target.chmod(0o755 if text.startswith("#!") else 0o644)
            if copy.exists() and (self._git / ".git").exists() and not os.path.lexists(copy / ".git"):
                shutil.copytree(self._git / ".git", copy / ".git")
            confined = site.backend.confine(view, tools)
            tasks = str(site.limits.processes * _THREADS_PER_PROCESS)
            blocks = str(site.limits.disk // 512)
            start = ["/bin/sh", "-c", _START, "sh", root, str(given), tasks, blocks, shell(tools), command]
            return [*_NICE, *confined.command, *start], {**confined.env, **env}

        arguments, variables = await write_in_thread(set_up)
        output, usage = Output(expect), Usage(site.limits, scratch)
        if scratch == self.kept:
            usage = self._kept_usage = self._kept_usage or usage
        ended = await run_process(arguments, scratch, variables, output, seconds, usage)
        text = await asyncio.to_thread(output.text)
        if not ended.stopped and os.path.lexists(given / "files"):
            raise cannot_start(site.backend.sandbox, text)
        return Result(ended.exit_code, text, ended.seconds, ended.stopped, output.has_expected)
