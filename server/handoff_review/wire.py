"""What passes between a relay and the hub: frames of one kind byte, four length bytes and data.

A kind never changes and unknown kinds are ignored, so that any hub serves any relay. The relay imports
this module, so it imports nothing.
"""

# From the relay.
# NUL-separated key=value fields. `door` names the front end, `arg` and `env` repeat, and unknown keys are
# ignored.
HEADER = b"H"
STDIN = b"0"  # empty at the end of input
INTERRUPT = b"I"
RAN = b"D"  # the exit status of a RUN

# From the hub.
HELLO = b"h"  # sent before the hub acts, so a relay that never saw it can safely reconnect
STDOUT = b"1"
STDERR = b"2"
READ = b"r"  # start forwarding standard input
RUN = b"e"  # run a program in the caller's terminal; fields `cwd`, `arg` and `env`
STOP = b"s"  # end that program; RAN follows
EXIT = b"x"

PREFIX_BYTES = 5
MAX_MESSAGE_BYTES = 128 << 20
HOOK_WAIT_SECONDS = 5.0


def frame(kind: bytes, data: bytes = b"") -> bytes:
    return kind + len(data).to_bytes(4) + data


def pack(fields: list[tuple[str, str]]) -> bytes:
    return "\0".join([f"{key}={value}" for key, value in fields]).encode("utf-8", "surrogateescape")


def unpack(data: bytes) -> dict[str, list[str]]:
    fields: dict[str, list[str]] = {}
    for field in data.decode("utf-8", "surrogateescape").split("\0"):
        key, _, value = field.partition("=")
        fields.setdefault(key, []).append(value)
    return fields


def environment(fields: dict[str, list[str]]) -> dict[str, str]:
    return dict(entry.partition("=")[::2] for entry in fields.get("env", []))
