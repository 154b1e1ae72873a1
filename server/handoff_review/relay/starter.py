"""Starting the hub. The relay that wins the lock binds the socket, so nobody polls for a slow start."""

import _socket
import fcntl
import os
import sys
import time

from handoff_review import places

# The hub serves everyone, so it keeps nothing of one caller's session, project or credentials.
_INHERITED = (
    *("HOME", "LANG", "TZ", "USER"),
    *("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
)
_SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH")
_starts = 0


def start_hub() -> None:
    global _starts
    for folder in (places.state_folder(), places.run_folder(), places.spool_folder()):
        os.makedirs(folder, 0o700, exist_ok=True)
    os.chmod(places.run_folder(), 0o700)
    lock = os.open(places.lock_file(), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(min(_starts, 10) * 0.2)  # A hub that can't start isn't started in a tight loop.
        _starts += 1
        _detach(lock, _listen())
    except BlockingIOError:
        time.sleep(0.005)
    finally:
        os.close(lock)


def _listen() -> _socket.socket:
    path = f"{places.run_folder()}/{places.SOCKET_NAME}"
    if os.path.lexists(path):
        os.unlink(path)
    listener = _socket.socket(_socket.AF_UNIX)
    places.at_socket(listener.bind)
    listener.listen(1024)
    return listener


def _detach(lock: int, listener: _socket.socket) -> None:
    """Fork twice, so that the hub survives a closing terminal and an agent's clean-up of its children."""
    os.ftruncate(lock, 0)
    if child := os.fork():
        listener.close()
        os.waitpid(child, 0)
        return
    try:
        os.setsid()
        if not os.fork():
            _become_hub(lock, listener.fileno())
    finally:
        os._exit(0)


def _become_hub(lock: int, listener: int) -> None:
    env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    for name in _SEARCH_PATHS:
        # Git runs in the workspace, where a relative entry would find that workspace's own programs.
        if folders := ":".join(filter(os.path.isabs, os.environ.get(name, "").split(":"))):
            env[name] = folders
    if os.environ.get("HANDOFF_HOME"):
        env["HANDOFF_HOME"] = places.state_folder()
    os.write(lock, str(os.getpid()).encode())
    log = os.open(places.log_file(), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    wanted = (os.open(os.devnull, os.O_RDONLY), log, log, listener, lock)
    for number, descriptor in enumerate([fcntl.fcntl(each, fcntl.F_DUPFD, 10) for each in wanted]):
        os.dup2(descriptor, number)
    os.closerange(len(wanted), 1 << 16)
    os.chdir(places.run_folder())
    os.execve(sys.executable, [sys.executable, "-P", "-X", "utf8", "-m", "handoff_review.hub"], env)
