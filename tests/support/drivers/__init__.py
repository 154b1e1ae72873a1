"""One module per agent, named as the product names it. The contract suites run against each."""

import importlib
import pkgutil

from tests.support.driver import Driver


def names() -> list[str]:
    return sorted(found.name for found in pkgutil.iter_modules(__path__) if not found.name.startswith("_"))


def load(name: str) -> type[Driver]:
    return importlib.import_module(f"{__name__}.{name}").DRIVER
