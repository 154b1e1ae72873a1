"""A piece of text that left the product, and what kind of place it went to."""

from dataclasses import dataclass
from enum import Enum, auto


class Kind(Enum):
    TERMINAL = auto()
    LABEL = auto()  # plain text in an editor or an agent
    MESSAGE = auto()  # in VS Code, these can hold links
    MARKDOWN = auto()
    FOR_A_MODEL = auto()
    DATA = auto()  # JSON for a program, and what an editor hands back unread
    FILE = auto()  # a file of the workspace or a patch, exactly
    KEPT = auto()  # on disk


@dataclass(frozen=True)
class Output:
    kind: Kind
    source: str
    text: str
