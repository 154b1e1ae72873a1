"""An open lab: running commands on its sides."""

import asyncio
import dataclasses
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from handoff_review.lab.folders import TemporaryFolder, remove
from handoff_review.lab.model.contents import Contents, Side
from handoff_review.lab.model.result import Result, Unavailable
from handoff_review.lab.restore import parents
from handoff_review.lab.sides import LabSide, Site
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line, well_formed
from handoff_review.workspace.git.roots import git_folders, relative_to

_MOST_COMMAND_BYTES = 100_000  # it is one argument
_MOST_FILES, _MOST_FILE_CHARS = 200, 8_000_000
_SMALL_INDEX_BYTES = 100 * 1024  # about 1,000 files. In a larger tree, a git folder is made only on demand
_NAMES_GIT = re.compile(r"(?<![\w.-])git(?![\w./-])")
_MISSED_GIT = re.compile(r"not a git repo|could not find repository|InvalidGitRepository", re.IGNORECASE)


class Lab:
    """Commands on one side take turns. The two sides run at once."""

    def __init__(
        self,
        site: Site,
        contents: Mapping[Side, Contents],
        folder: TemporaryFolder,
        seconds: float,
        closed: Callable[["Lab"], None],
    ) -> None:
        self._workspace, self._folder, self._seconds, self._closed = site.workspace, folder, seconds, closed
        self._sides = {side: LabSide(site, held, folder.path / side) for side, held in contents.items()}
        self._tasks: set[asyncio.Task[object]] = set()
        self._is_open = True
        self._git = git_folders(site.workspace)
        self.backend = site.backend.name

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.close()

    async def run(
        self,
        command: str,
        *,
        side: Side = "after",
        files: Mapping[str, str] | None = None,
        fresh: bool = False,
        timeout: float | None = None,
        replace: bool = False,
        expect: str = "",
        list_edits: bool = False,
    ) -> Result:
        """Runs it in a shell at the project's root. Raises Unavailable, or a Refusal for bad arguments.

        `files` are added first; only with `replace` may one take the place of the project's. A `fresh`
        command neither sees what others wrote nor leaves anything. `timeout` can only shorten the setting's.
        `list_edits`, for a fresh command, fills in the result's `edited`.
        """
        added = self._checked(command := well_formed(command), files or {})
        if side not in self._sides:
            raise _invalid(_("This lab has no side named {side}.", side=side))
        if not self._is_open:
            raise _was_closed()
        seconds = self._seconds if timeout is None else min(timeout, self._seconds)
        task = asyncio.create_task(
            self._run(self._sides[side], command, added, fresh, seconds, replace, expect, list_edits)
        )
        self._keep(task)
        try:
            return await task
        except asyncio.CancelledError:
            if (current := asyncio.current_task()) and current.cancelling():
                raise
            raise _was_closed() from None
        except OSError as error:
            raise Unavailable(
                _("The lab's files couldn't be prepared: {cause}", cause=one_line(str(error))),
                _("Check that its files can be read, and that the disk has room."),
            ) from error

    async def close(self) -> None:
        """Stops what still runs, and removes every copy."""
        self._is_open = False
        self._closed(self)
        for task in self._tasks:
            task.cancel()
        try:
            await asyncio.gather(*self._tasks, return_exceptions=True)
        finally:
            await self._folder.remove()

    def _keep(self, task: asyncio.Task[object]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(
        self,
        side: LabSide,
        command: str,
        files: Mapping[str, str],
        fresh: bool,
        seconds: float,
        replace: bool,
        expect: str,
        list_edits: bool,
    ) -> Result:
        wants_git, changed = bool(_NAMES_GIT.search(command)) or self._is_small(), list[str]()
        async with side.lock:
            while True:
                scratch = side.new_scratch() if fresh else side.kept
                try:
                    await self._prepare(side, scratch, wants_git=wants_git)
                    if taken := next((path for path in files if not replace and side.is_taken(path)), None):
                        raise _invalid(_("{path} would replace one of the project's files.", path=taken))
                    edits = await side.watch_edits(scratch) if list_edits else None
                    result = await side.execute(scratch, command, files, seconds, expect)
                    if edits and result.exit_code:
                        result = dataclasses.replace(result, edited=tuple(await asyncio.to_thread(edits)))
                finally:
                    if fresh:
                        self._discard(scratch)
                if result.stopped == "disk" and not fresh:
                    await side.forget_kept()
                if result.stopped:
                    return result
                if self._git and not wants_git and not side.has_git and _MISSED_GIT.search(result.output):
                    wants_git = True
                    continue
                was_disturbed, changed = bool(changed), await side.disturbed()
                if not changed:
                    return result
                if was_disturbed:
                    raise Unavailable(
                        _("The files kept changing while the command ran, such as {path}.", path=changed[0]),
                        _("Try again once the author has stopped editing."),
                    )

    async def _prepare(self, side: LabSide, scratch: Path, *, wants_git: bool) -> None:
        if wants_git and self._git and not side.has_git:
            unused = side.new_scratch() if scratch.exists() else scratch
            await side.prepare(unused)
            await side.make_git_folder(unused)
            if unused == scratch:
                return
            self._discard(unused)
        await side.prepare(scratch)

    def _discard(self, scratch: Path) -> None:
        self._keep(asyncio.create_task(remove(scratch)))

    def _is_small(self) -> bool:
        with suppress(OSError):
            return not self._git or os.path.getsize(f"{self._git.own}/index") < _SMALL_INDEX_BYTES
        return True

    def _checked(self, command: str, files: Mapping[str, str]) -> dict[str, str]:
        if not command.strip() or "\0" in command or len(command.encode()) > _MOST_COMMAND_BYTES:
            raise Refusal(
                Code.INVALID,
                _("The command is empty, too long, or holds a NUL character."),
                _("Put a long script in `files`, and run that."),
            )
        if len(files) > _MOST_FILES or sum(map(len, files.values())) > _MOST_FILE_CHARS:
            raise Refusal(
                Code.TOO_LARGE,
                _("The added files are too many or too large."),
                _("Have the command make them."),
            )
        added = {}
        for path, text in files.items():
            inside = relative_to(self._workspace, well_formed(path))
            if not inside or max(len(name.encode()) for name in inside.split("/")) > 255 or len(inside) > 900:
                raise _invalid(_("{path} isn't a file's path inside the project.", path=one_line(path)))
            added[inside] = text
        if both := next((folder for path in added for folder in parents(path) if folder in added), None):
            raise _invalid(_("{path} can't be both a file and a folder.", path=both))
        return added


def _invalid(message: str) -> Refusal:
    return Refusal(Code.INVALID, message, _("Give each added file a new path, from the project's root."))


def _was_closed() -> Unavailable:
    return Unavailable(_("The lab was closed."), _("Try again."))
