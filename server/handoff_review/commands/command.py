"""The shape of a row in the command table. Every door derives its commands from these."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from handoff_review.commands.application import Application
from handoff_review.runtime.arguments import Arguments, Result
from handoff_review.sessions.callers import Caller

R = TypeVar("R")
S = TypeVar("S")
T = TypeVar("T")
A = TypeVar("A", bound=Arguments)


def always(arguments: object) -> bool:
    return True


@dataclass(frozen=True)
class Command(Generic[A]):
    name: str  # "review", or "items.submit" for `handoff items submit`
    title: str
    arguments: type[A]
    run: Callable[
        [Application, Caller, A], Awaitable[Result]
    ]  # returns at once; a door that can wait does so itself
    people_only: Callable[[A], bool] | None = None  # true: refused from an agent's running tool call
    applies: Callable[[Any], bool] | None = None  # given its job's subject, such as a review's Standing
    slash: bool = False  # a sub-command of `/handoff-review`
    default: bool = False  # what `handoff items` alone means
    listed: bool = True  # False for one that only serves another command


def using(
    services: Callable[[Application], S],
) -> Callable[[Callable[[S, Caller, T], Awaitable[R]]], Callable[[Application, Caller, T], Awaitable[R]]]:
    """Adapts a feature's handlers, which know only that feature's services, to the table."""
    return lambda handler: lambda app, caller, asked: handler(services(app), caller, asked)
