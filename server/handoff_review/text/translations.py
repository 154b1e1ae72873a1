"""Finding the translations for a person's locale."""

import io
import re
from collections.abc import Mapping
from functools import cache
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from handoff_review.text.i18n import ENGLISH

FOLDER = Path(__file__).parent / "locales"


def catalog_for(locale: str) -> NullTranslations:
    """Takes an editor's `zh-tw` as well as a shell's `zh_TW.UTF-8`. Any other language gets English."""
    language, *region = re.split(r"[-_.@:]", locale.lower())
    if language != "zh":
        return ENGLISH
    traditional = "hans" not in region and {"hant", "tw", "hk", "mo"} & set(region)
    return _load("zh_Hant" if traditional else "zh_Hans")


def locale_of(env: Mapping[str, str]) -> str:
    return next(filter(None, map(env.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))), "")


@cache
def _load(name: str) -> NullTranslations:
    """Compiled here, so that a checkout and a wheel both work with no build step."""
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (FOLDER / f"{name}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)
