"""A reviewer's reading and searching, in a few words for the person."""

from pathlib import Path

from handoff_review.text.i18n import _


def describe(tool: str, arguments: object, workspace: Path) -> str:
    """Empty for any other tool. The lab says what it runs."""
    match tool, arguments:
        case "read", {"path": str(path)}:
            return _("Reading {path}", path=path.removeprefix(f"{workspace}/"))
        case "search", {"pattern": str(pattern)} | {"glob": str(pattern)}:
            return _("Searching for {pattern}", pattern=" ".join(pattern.split()))
    return ""
