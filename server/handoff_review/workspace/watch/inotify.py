"""Linux's watcher. Its events are queued by the time a write returns, so a drain needs no waiting."""

import contextlib
import ctypes
import os
import select
import struct
import threading
import time
from collections.abc import Callable

from handoff_review.workspace.watch.watcher import Unwanted, walk

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVED_FROM, _MOVED_TO = 0x2, 0x4, 0x8, 0x40, 0x80
_CREATE, _DELETE, _DELETE_SELF, _MOVE_SELF = 0x100, 0x200, 0x400, 0x800
_OVERFLOW, _WATCH_GONE, _IS_FOLDER = 0x4000, 0x8000, 0x40000000
_ONLY_FOLDERS, _NO_LINKS, _NOT_UNLINKED = 0x1000000, 0x2000000, 0x4000000
_ARRIVED = _CREATE | _MOVED_TO
_MASK = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVED_FROM | _ARRIVED | _DELETE | _DELETE_SELF | _MOVE_SELF
_EVENT = struct.Struct("iIII")

_FLOOD_PATHS = 2000
_BATCH_SECONDS = 0.01


class Inotify:
    name = "inotify"

    def __init__(self, root: str, unwanted: Unwanted, flooded: Callable[[], None]) -> None:
        """`flooded` is called from another thread when many paths await a drain."""
        self.overflows = 0
        self._root, self._unwanted, self._flooded = root, unwanted, flooded
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._fd = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._lock = threading.Lock()
        self._folders: dict[int, str] = {}
        self._watches: dict[str, int] = {}
        self._written: set[tuple[str, bytes]] = set()
        self._arrived: set[str] = set()
        self._unsure = self._said_flooded = False
        self._stop, self._stopper = os.pipe()
        self._thread = threading.Thread(target=self._read_continuously, name="inotify", daemon=True)
        self._thread.start()
        try:
            walk(root, [""], unwanted, self._watch)
        except BaseException:
            self.close()
            raise

    def drain(self) -> set[str] | None:
        with self._lock:
            self._read()
            written, arrived, unsure = self._written, self._arrived, self._unsure
            self._written, self._arrived, self._unsure, self._said_flooded = set(), set(), False, False
        # Files made in a new folder before we watched it gave no event.
        found = walk(self._root, arrived, self._unwanted, self._watch) if arrived else set()
        return None if unsure else found.union(folder + os.fsdecode(name) for folder, name in written)

    def covers(self, path: str) -> bool:
        return path[: path.rfind("/") + 1] in self._watches

    def close(self) -> None:
        os.close(self._stopper)
        self._thread.join()
        os.close(self._stop)
        os.close(self._fd)

    def _watch(self, folder: str) -> None:
        path = os.fsencode(f"{self._root}/{folder}".rstrip("/") or "/")
        with self._lock:
            mask = _MASK | _ONLY_FOLDERS | _NO_LINKS | _NOT_UNLINKED
            watch = _checked(self._libc.inotify_add_watch(self._fd, path, mask))
            self._folders[watch], self._watches[folder] = folder, watch

    def _read_continuously(self) -> None:
        """Empty the kernel's queue before a build can fill it."""
        waiting = select.poll()
        waiting.register(self._fd, select.POLLIN)
        waiting.register(self._stop, select.POLLIN)
        while all(fd == self._fd for fd, _ in waiting.poll()):
            time.sleep(_BATCH_SECONDS)
            with self._lock:
                self._read()
                flood = len(self._written) > _FLOOD_PATHS and not self._said_flooded
                self._said_flooded |= flood
            if flood:
                self._flooded()

    def _read(self) -> None:
        # Bounded, or a writer that never stops would hold us here. One pass empties a full queue.
        with contextlib.suppress(BlockingIOError):
            for _ in range(32):
                self._parse(os.read(self._fd, 256 * 1024))
            self._unsure = True

    def _parse(self, data: bytes) -> None:
        at = 0
        while at < len(data):
            watch, mask, _, length = _EVENT.unpack_from(data, at)
            at += _EVENT.size + length
            name = data[at - length : at].rstrip(b"\0")
            if mask & _OVERFLOW:
                self.overflows += 1
                self._start_over()
            elif (folder := self._folders.get(watch)) is None:
                continue
            elif name and (not mask & _IS_FOLDER or name == b".git"):
                self._written.add((folder, name))
            elif name:
                self._folder_changed(f"{folder}{os.fsdecode(name)}/", mask)
            elif not folder and mask & (_DELETE_SELF | _MOVE_SELF):
                self._start_over()
            elif mask & _WATCH_GONE:
                self._forget(watch)

    def _folder_changed(self, folder: str, mask: int) -> None:
        if mask & _ARRIVED or (mask & _ATTRIB and folder not in self._watches):
            self._arrived.add(folder)
        elif mask & _MOVED_FROM and folder in self._watches:
            self._unsure = True  # its files left without an event each
            self._unwatch(folder)

    def _start_over(self) -> None:
        self._unsure = True
        self._unwatch("")
        self._arrived.add("")

    def _unwatch(self, folder: str) -> None:
        for watch in [watch for watch, path in self._folders.items() if path.startswith(folder)]:
            self._libc.inotify_rm_watch(self._fd, watch)
            self._forget(watch)

    def _forget(self, watch: int) -> None:
        folder = self._folders.pop(watch)
        if self._watches.get(folder) == watch:
            del self._watches[folder]


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
