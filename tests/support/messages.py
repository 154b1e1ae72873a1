"""The messages in the server's source and in its catalogs. Run as a module, it updates the catalogs."""

import ast
from pathlib import Path

from babel.messages import pofile
from babel.messages.catalog import Catalog

from handoff_review.commands.table import COMMANDS
from handoff_review.text.translations import FOLDER

LANGUAGES = ("zh_Hans", "zh_Hant")
# How many of a call's first arguments are English text.
MARKERS = {"_": 1, "N_": 1, "ngettext": 2}

# One text, or a singular and a plural.
MessageId = str | tuple[str, ...]


def marked_in(source: str) -> set[MessageId]:
    """Babel's own extractor skips the calls inside f-strings, so this reads the syntax tree."""
    found: set[MessageId] = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [ast.Constant(), *_]) if name in MARKERS:
                texts = tuple(map(ast.literal_eval, node.args[: MARKERS[name]]))
                found.add(texts if len(texts) > 1 else texts[0])
    return found


def source_messages() -> set[MessageId]:
    """What is marked for translation, and the help text of every command's arguments."""
    marked = {each for path in FOLDER.parents[1].rglob("*.py") for each in marked_in(path.read_text("utf-8"))}
    fields = [field for command in COMMANDS.values() for field in command.arguments.model_fields.values()]
    return marked | {field.description for field in fields if field.description}


def path_of(language: str) -> Path:
    return FOLDER / f"{language}.po"


def read_catalog(language: str) -> Catalog:
    with path_of(language).open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


def update(language: str, messages: set[MessageId]) -> None:
    old, new = read_catalog(language), Catalog(language)
    for message in sorted(messages, key=str):
        known = old.get(message)
        new.add(message, known.string if known and known.id == message else None).flags.clear()
    # Babel's header has dates and a sample address, so the file keeps its own.
    header = path_of(language).read_text("utf-8").partition("\n\n")[0].rstrip()
    entries = "".join(pofile.generate_po(new, omit_header=True, sort_by="message", width=0))
    path_of(language).write_text(f"{header}\n\n{entries.rstrip()}\n", "utf-8")


if __name__ == "__main__":
    wanted = source_messages()
    for each in LANGUAGES:
        update(each, wanted)
