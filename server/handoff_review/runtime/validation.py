"""Checking at run time that a dataclass's fields have their declared types."""

from functools import cache
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter

T = TypeVar("T")


def validated(value: T) -> T:
    return cast(T, _adapter(cast(type, type(value))).validate_python([value])[0])


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    # pydantic applies a config to a plain dataclass only through a container, hence the list.
    return TypeAdapter(list[kind], config=ConfigDict(revalidate_instances="always"))
