"""The relay's end of a connection to the hub."""

import _socket
import os
import time

from handoff_review import __version__, places, wire

_HELLO_WAIT_SECONDS = 20.0
_CHUNK = 1 << 18


class NoHub(Exception):
    def __init__(self, message: str, next_step: str) -> None:
        super().__init__(message)
        self.next_step = next_step


class Channel:
    def __init__(self, socket: _socket.socket) -> None:
        self.socket = socket
        self._unread = bytearray()

    @classmethod
    def open(
        cls,
        front_end: str,
        arguments: list[str],
        *,
        wait: float = _HELLO_WAIT_SECONDS,
        at: float | None = None,
        first: bytes = b"",
        start: bool = True,
    ) -> "Channel":
        """Reach the hub, starting one if there is none. `first` is sent along with the header."""
        header = _header(front_end, arguments, at or time.time())
        deadline = time.monotonic() + wait
        while (left := deadline - time.monotonic()) > 0:
            channel = cls(_socket.socket(_socket.AF_UNIX))
            try:
                channel.socket.settimeout(left)
                places.at_socket(channel.socket.connect)
                channel.socket.sendall(header + first)
                if channel.socket.recv(wire.PREFIX_BYTES) == wire.frame(wire.HELLO):
                    channel.socket.settimeout(None)
                    return channel
            except (FileNotFoundError, ConnectionRefusedError):
                if not start:
                    break
                if not os.path.exists(places.__file__):  # An MCP relay outlives an uninstall.
                    raise NoHub("Handoff Review is no longer installed.", "Restart the agent.") from None
                from handoff_review.relay.starter import start_hub

                try:
                    start_hub()
                except OSError as error:
                    raise _unreachable(error) from None
            except (ConnectionError, TimeoutError, BlockingIOError):
                time.sleep(0.01)
            except OSError as error:
                raise _unreachable(error) from None
            channel.socket.close()
        raise NoHub("The hub isn't answering.", f"Run `handoff hub stop`, and see {places.log_file()}.")

    def send(self, kind: bytes, data: bytes = b"") -> None:
        try:
            self.socket.sendall(wire.frame(kind, data))
        except ConnectionError:
            return  # `receive` finds out whether the hub finished or died.

    def receive(self) -> list[tuple[bytes, bytes]]:
        """The frames that one read completes. Raises NoHub when the hub has gone."""
        try:
            chunk = self.socket.recv(_CHUNK)
        except ConnectionError:
            chunk = b""
        if not chunk:
            raise NoHub("The hub stopped.", "Nothing it had stored is lost: run `handoff status`.")
        unread = self._unread
        unread += chunk
        frames = []
        while len(unread) >= (end := wire.PREFIX_BYTES + int.from_bytes(unread[1 : wire.PREFIX_BYTES])):
            frames.append((bytes(unread[:1]), bytes(unread[wire.PREFIX_BYTES : end])))
            del unread[:end]
        return frames


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(descriptor, view) :]
        except BlockingIOError:  # Node hands its children non-blocking pipes.
            time.sleep(0.001)


def _unreachable(error: OSError) -> NoHub:
    return NoHub(
        f"The hub can't be reached or started in {places.state_folder()}: {error.strerror}.",
        "Run this outside the agent's sandbox, or set HANDOFF_HOME to a folder that you can write.",
    )


def _header(front_end: str, arguments: list[str], at: float) -> bytes:
    try:
        cwd = os.getcwd()
    except FileNotFoundError:
        cwd = ""
    terminals = [descriptor for descriptor in (0, 1, 2) if os.isatty(descriptor)]
    fields = [
        ("door", front_end),
        ("version", __version__),
        ("at", repr(at)),
        ("cwd", cwd),
        ("pid", str(os.getpid())),
        ("parent", str(os.getppid())),
        ("terminals", "".join(map(str, terminals))),
        ("columns", str(os.get_terminal_size(terminals[-1]).columns if terminals else 0)),
        *[("arg", argument) for argument in arguments],
        *[("env", f"{name}={value}") for name, value in os.environ.items()],
    ]
    return wire.frame(wire.HEADER, wire.pack(fields))
