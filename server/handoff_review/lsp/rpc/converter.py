"""Converting between JSON and lsprotocol's types. All editors share one converter, which is slow to build."""

import re
from contextlib import suppress
from typing import Any

import attrs
from lsprotocol import converters

Json = dict[str, Any]

CONVERTER = converters.get_converter()


def _read_capabilities(given: Any, cls: type) -> object:
    """Drops each capability that lsprotocol can't read, since an editor may be older or newer than it is."""
    field_types: Json = {field.name: field.type for field in attrs.fields(cls)}
    values = {}
    for key, value in dict(given).items():
        name = re.sub("(?=[A-Z])", "_", key).lower()
        with suppress(Exception):
            values[name] = CONVERTER.structure(value, field_types[name])
    return cls(**values)


CONVERTER.register_structure_hook_func(
    lambda cls: attrs.has(cls) and cls.__name__.endswith("ClientCapabilities"), _read_capabilities
)
# An untyped value is already JSON and may be large, so it isn't copied.
CONVERTER.register_unstructure_hook_func(lambda cls: cls is Any, lambda value: value)
