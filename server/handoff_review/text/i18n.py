"""Translation of what people read. Text that a model reads stays English."""

from contextvars import ContextVar
from gettext import NullTranslations

ENGLISH = NullTranslations()
# Each front end sets this for its connection, so two editors can use two languages at once.
catalog: ContextVar[NullTranslations] = ContextVar("catalog", default=ENGLISH)


def _(message: str, /, **values: object) -> str:
    text = catalog.get().gettext(message)
    return text.format(**values) if values else text


def ngettext(one: str, many: str, n: int, /, **values: object) -> str:
    return catalog.get().ngettext(one, many, n).format(n=n, **values)


def N_(message: str) -> str:
    """Mark a message in a table for translation; `_` translates it when it is shown."""
    return message
