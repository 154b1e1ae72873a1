"""The watcher where there is no inotify. Events come late, so a drain waits for a marker of its own."""

import os
import time

from watchfiles import Change
from watchfiles._rust_notify import RustNotify

from handoff_review.workspace.files.names import composed, is_other_case, real_path
from handoff_review.workspace.git.roots import relative_to
from handoff_review.workspace.watch.watcher import Unwanted, walk

_MARKER_SECONDS = 0.5


class PortableWatcher:
    name = "watchfiles"

    def __init__(self, root: str, unwanted: Unwanted, scratch: str) -> None:
        self.overflows = 0
        self._root, self._unwanted = root, unwanted
        self._markers = real_path(f"{scratch}/markers")
        os.makedirs(self._markers, exist_ok=True)
        self._folders: set[str] = set()
        # Asked only at a drain, it costs nothing while idle, unlike `watchfiles.watch`.
        self._events = RustNotify([root, self._markers], False, False, 0, True, True)
        walk(root, [""], unwanted, self._enter)

    def drain(self) -> set[str] | None:
        changes = self._catch_up()
        if changes is None:
            self.overflows += 1
            return None
        written: set[str] = set()
        arrived: set[str] = set()
        unsure = False
        for change, full in changes:
            folder, name = os.path.split(full)
            inside = relative_to(self._root, folder)
            if inside is None or not self.covers(path := os.path.join(inside, composed(name))):
                continue
            if name != ".git" and os.path.isdir(full) and not os.path.islink(full):
                if change != Change.modified or f"{path}/" not in self._folders:
                    arrived.add(f"{path}/")
            else:
                written.add(path)
            # A folder that is moved away takes its files without an event each.
            if f"{path}/" in self._folders:
                unsure |= (
                    change == Change.deleted or not os.path.isdir(full) or is_other_case(self._root, path)
                )
        written.update(map(composed, walk(self._root, arrived, self._unwanted, self._enter)))
        return None if unsure else written

    def _enter(self, folder: str) -> None:
        self._folders.add(composed(folder))

    def _catch_up(self) -> set[tuple[int, str]] | None:
        marker = f"{self._markers}/{time.time_ns()}"
        os.close(os.open(marker, os.O_CREAT | os.O_WRONLY))
        changes: set[tuple[int, str]] = set()
        deadline = time.monotonic() + _MARKER_SECONDS
        try:
            while time.monotonic() < deadline:
                batch = self._events.watch(1, 1, 20, None)
                if not isinstance(batch, str):
                    changes |= batch
                    if any(path == marker for _, path in batch):
                        return changes
        except RuntimeError as error:
            raise OSError(str(error)) from error
        finally:
            os.unlink(marker)
        return None

    def covers(self, path: str) -> bool:
        return path[: path.rfind("/") + 1] in self._folders

    def close(self) -> None:
        self._events.close()
