"""Finding the name that a mistyped one probably meant."""

from collections.abc import Iterable


def nearest(typed: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    """Leading dashes are ignored, or every option would be near every other."""
    import difflib  # Only a mistake should pay for this import.

    by_letters = {each.lstrip("-"): each for each in known}
    near = difflib.get_close_matches(typed.lstrip("-").lower(), by_letters, n=1, cutoff=cutoff)
    return by_letters[near[0]] if near else None
