"""The ways to give a command its own view of a workspace, and finding one that works here."""

import os
import stat
from dataclasses import dataclass, replace
from pathlib import Path

from handoff_review.lab.confine import Confined, View, in_bubblewrap, in_seatbelt
from handoff_review.lab.folders import write_in_thread
from handoff_review.lab.model.output import Output
from handoff_review.lab.model.result import Unavailable
from handoff_review.lab.process import run_process
from handoff_review.lab.toolchains import DISPOSABLE_CACHES, Toolchains
from handoff_review.sandbox.masks import OverlayMounts, mounted_by_bubblewrap, mounted_outside
from handoff_review.sandbox.policy import Sandbox, Seatbelt
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.workspace.git.roots import ancestry

_TRIAL_SECONDS = 20


@dataclass(frozen=True)
class Backend:
    sandbox: Sandbox
    overlays: OverlayMounts | None = None  # None: each side is a copy
    in_place: bool = True  # the side appears at the workspace's own path

    @property
    def name(self) -> str:
        return "overlay" if self.overlays else "copy"

    def confine(self, view: View, tools: Toolchains) -> Confined:
        if isinstance(self.sandbox, Seatbelt):
            confined = in_seatbelt(self.sandbox.program, view, tools)
        else:
            confined = in_bubblewrap(self.sandbox.program, view, tools, self.overlays)
        # Without its variable, a tool makes a new cache in the command's own home.
        writable = {view.root, *(tools.caches if self.overlays else ())}
        env = {
            name: value
            for name, value in confined.env.items()
            if name not in DISPOSABLE_CACHES or writable.intersection(ancestry(os.path.normpath(value)))
        }
        return replace(confined, env=env)


def backends_of(sandbox: Sandbox) -> list[Backend]:
    """The best first."""
    if isinstance(sandbox, Seatbelt):
        return [Backend(sandbox, in_place=False)]
    return [Backend(sandbox, mounted_by_bubblewrap), Backend(sandbox, mounted_outside), Backend(sandbox)]


def write_whiteouts(folder: Path, paths: frozenset[str]) -> None:
    """An overlay's layer in which these paths are deleted."""
    folder.mkdir()
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        os.mknod(folder / path, stat.S_IFCHR)


async def first_working(backends: list[Backend], workspace: str, tools: Toolchains, folder: Path) -> Backend:
    """Tried on the workspace itself, since an overlay depends on its file system and the mounts inside it."""
    fault, owner = "", os.stat(workspace)
    # An overlay can't write a file whose user or group isn't ours.
    is_ours = (owner.st_uid, owner.st_gid) == (os.getuid(), os.getgid())
    for n, backend in enumerate(each for each in backends if is_ours or not each.overlays):
        scratch, output = folder / f"trial{n}", Output()
        try:
            (source := scratch / "copy").mkdir(parents=True)
            if backend.overlays:
                write_whiteouts(scratch / "removed", frozenset({".git"}))
            root = workspace if backend.in_place else str(source)
            view = View(root, [scratch / "removed", Path(workspace)] if backend.overlays else source, scratch)
            confined = await write_in_thread(backend.confine, view, tools)
        except OSError as error:
            fault = str(error)
            continue
        # Making a folder in a deleted one's place needs extended attributes, which not every disk has.
        command = [*confined.command, "/bin/sh", "-c", 'cd "$1" && mkdir .git', "sh", root]
        if (await run_process(command, scratch, confined.env, output, _TRIAL_SECONDS)).exit_code == 0:
            return backend
        fault = output.text()
    raise cannot_start(backends[-1].sandbox, fault)


def cannot_start(sandbox: Sandbox, fault: str) -> Unavailable:
    message = _("{sandbox} doesn't work here: {fault}", sandbox=sandbox.name, fault=one_line(fault))
    return Unavailable(message, sandbox.mend())
