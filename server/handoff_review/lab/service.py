"""Whether commands can be run for a workspace, and opening a lab for it."""

import asyncio
import os
import tempfile
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import psutil
from cachetools import LRUCache

from handoff_review.agents.interface import Check
from handoff_review.changes.model.versions import MAX_FILE_BYTES, SYMLINK, Hidden
from handoff_review.changes.service import Timelines
from handoff_review.lab import copies
from handoff_review.lab.backends import Backend, backends_of, first_working
from handoff_review.lab.folders import TemporaryFolder, remove
from handoff_review.lab.hidden import hidden_paths
from handoff_review.lab.model.contents import Contents, File, Held, OnDisk, Side
from handoff_review.lab.model.result import Limits, Unavailable
from handoff_review.lab.runner import Lab
from handoff_review.lab.sides import Site
from handoff_review.lab.toolchains import find_toolchains
from handoff_review.refusal import Refusal
from handoff_review.sandbox.policy import NoSandbox, Sandbox, find_sandbox
from handoff_review.sandbox.programs import without_programs_of
from handoff_review.store.config import ConfigFile
from handoff_review.text.i18n import _
from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.workspace.files.disk import DiskReader, open_unfollowed
from handoff_review.workspace.git.roots import ancestry, is_too_wide
from handoff_review.workspace.listings import listings_of

_MOST_CAPTURED_BYTES = 32 << 20
_REMEMBERED_WORKSPACES = 16


class Labs:
    def __init__(
        self,
        folder: Path,
        timelines: Timelines,
        config: ConfigFile,
        limits: Limits | None = None,
        backends: Callable[[Sandbox], list[Backend]] = backends_of,
    ) -> None:
        self._folder, self._timelines, self._config, self._backends = folder, timelines, config, backends
        self._limits = limits or replace(
            Limits(), memory=min(Limits.memory, psutil.virtual_memory().total // 2)
        )
        self._left_over = list(folder.glob("*"))  # after a power cut
        self._overlays: LRUCache[object, Backend] = LRUCache(_REMEMBERED_WORKSPACES)
        self._open: set[Lab] = set()

    async def unavailable(self, workspace: str, env: Mapping[str, str]) -> Unavailable | None:
        """Why no lab can be opened, if none can."""
        try:
            await self._site(workspace, env)
        except Unavailable as reason:
            return reason
        return None

    async def health(self, folder: str, env: Mapping[str, str]) -> Check:
        """For `doctor`: tried on the workspace around a folder, or on an empty one outside any project."""
        subject = _("lab")
        try:
            if not self._config.current().lab.enabled:
                return Check(subject, True, _("The lab is turned off."))
            workspace = await self._timelines.workspace_of(folder)
            with tempfile.TemporaryDirectory(prefix="handoff-lab-") as empty:
                site = await self._site(os.path.realpath(empty) if is_too_wide(workspace) else workspace, env)
        except Refusal as refusal:
            return Check(subject, False, refusal.message, refusal.next_step)
        if site.backend.overlays:
            return Check(subject, True, _("Commands run on an overlay of the workspace."))
        return Check(
            subject, True, _("Commands run on a copy of the workspace, since no overlay works here.")
        )

    async def capture(self, workspace: str, also: Collection[str] = ()) -> Contents:
        """The files as they are now, to be had again whatever happens to the workspace later.

        Only what differs from HEAD is read, and the paths in `also`. Raises Unavailable.
        """
        self._require_suitable(workspace)
        # The first search of a large tree takes a while, and a first command would wait for it.
        if not listings_of(workspace).changes:
            asyncio.get_running_loop().run_in_executor(None, hidden_paths, workspace)
        now = await self._timelines.uncommitted(workspace)
        paths = [*also, *sorted(now.paths.difference(also))]
        return Contents(now.heads, await asyncio.to_thread(_read_files, workspace, paths))

    async def open(
        self, workspace: str, env: Mapping[str, str], after: Contents, before: Contents | None = None
    ) -> Lab:
        """`env` is the person's or the author's; only its toolchains are passed on. Raises Unavailable."""
        site = await self._site(workspace, env)
        sides: dict[Side, Contents] = {"after": after, "before": before} if before else {"after": after}
        seconds = self._config.current().lab.timeout_seconds
        self._open.add(lab := Lab(site, sides, TemporaryFolder(self._folder), seconds, self._open.discard))
        return lab

    async def tick(self) -> None:
        left_over, self._left_over = self._left_over, []
        await remove(*left_over)

    async def close(self) -> None:
        await asyncio.gather(*(lab.close() for lab in list(self._open)))

    async def _site(self, workspace: str, env: Mapping[str, str]) -> Site:
        self._require_suitable(workspace)
        try:
            sandbox = await asyncio.to_thread(lambda: find_sandbox(without_programs_of([workspace], env)))
        except NoSandbox as missing:
            raise Unavailable(missing.message, missing.next_step) from None
        readable = self._config.current().lab.readable
        tools = await asyncio.to_thread(find_toolchains, workspace, env, readable)
        if not (backend := self._overlays.get(key := (sandbox, workspace, *tools.caches))):
            folder = TemporaryFolder(self._folder)
            try:
                backend = await first_working(self._backends(sandbox), workspace, tools, folder.path)
                if backend.overlays:  # only this lasts: a fault may be mended, and a workspace grow
                    self._overlays[key] = backend
                else:
                    paths = await asyncio.to_thread(hidden_paths, workspace)
                    await copies.require_copyable(workspace, paths, folder.path, self._limits.copy)
            finally:
                await folder.remove()
        return Site(workspace, backend, tools, self._limits, self._timelines)

    def _require_suitable(self, workspace: str) -> None:
        if not self._config.current().lab.enabled:
            raise Unavailable(_("The lab is turned off."), _("Run `handoff config set lab.enabled true`."))
        if not os.path.isdir(workspace):
            raise Unavailable(_("{folder} is gone.", folder=workspace), _("Restore it, then try again."))
        if is_too_wide(workspace) or workspace in ancestry(os.path.realpath(self._folder)):
            raise Unavailable(
                _("{folder} holds the home folder or our state folder.", folder=workspace),
                _("Start the agent in the project's own folder, and keep HANDOFF_HOME outside it."),
            )


def _read_files(root: str, paths: Collection[str]) -> dict[str, Held]:
    reader, room = DiskReader(root), _MOST_CAPTURED_BYTES
    files: dict[str, Held] = {}
    for path in (path for path in paths if not is_secret_file(path)):
        full, version = f"{root}/{path}", reader.read(path).version if room > 0 else None
        if version and version.hidden is Hidden.SECRET:
            continue
        data = version.data if version else None
        if version and version.exists and data is None and version.mode != SYMLINK:
            data = _binary_content(full)
        if version and data is not None:
            files[path], room = File(data, version.mode), room - len(data)
        else:
            files[path] = OnDisk() if os.path.isfile(full) and not reader.is_beyond_link(path) else None
    return files


def _binary_content(path: str) -> bytes | None:
    try:
        with open_unfollowed(path) as file:
            return file.read() if os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES else None
    except OSError:
        return None
