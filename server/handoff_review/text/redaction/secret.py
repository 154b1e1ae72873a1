"""A secret's place in a text, and the tests that tell a secret from the words around it."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

MASK = "[REDACTED]"


class Secret(NamedTuple):
    start: int
    end: int
    kind: str  # such as "GitHub token"
    certain: bool = True  # recognised by its own format, and not just by the name it is assigned to


# Each candidate's position, in order, with the secret that starts there or soon after, if any.
Search = Iterator[tuple[int, Secret | None]]


@cache
def compiled(pattern: str) -> Any:
    """For patterns that search whole texts: RE2 never backtracks."""
    import re2

    return re2.compile(pattern.encode())


# Each letter, then those that often follow it in English. They make 95% of the pairs in identifiers.
_FOLLOWERS = """
    abcdgiklmnprstuvy baeijlorsuy cacehiklortu dadeilosu eacdefgilmnpqrstvwxy faefilortu gaehilnrsu haeiot
    iabcdefglmnoprstvxz je keis ladeilostuy mabeimopsu nacdefgiklnostuvy oabcdfgiklmnoprstuvw paeiloprstuy
    qu racdefgikmnorstuy sacehilopstuy tacdehiloprstuy uabcdefgilmnprst vaei waehior xceipt ypst ze
"""
_USUAL_PAIRS = frozenset(
    tuple(spelling)
    for first, *followers in map(list, _FOLLOWERS.split())
    for second in followers
    for spelling in (first + second, first.upper() + second, (first + second).upper())
)
_RUN = re.compile(r"[A-Za-z0-9]{2,}")


@lru_cache(maxsize=1)  # several tests ask about one value in turn
def reads_as_words(value: str) -> bool:
    """Entropy can't tell a long identifier from a short key; the letter pairs can."""
    usual = pairs = 0
    for run in _RUN.findall(value[:96]):
        usual += sum(map(_USUAL_PAIRS.__contains__, pairwise(run)))
        pairs += len(run) - 1
    return usual >= 0.62 * pairs


_STAND_IN = re.compile(
    r"""
      \$[({] | \$[A-Z_][A-Z\d_]*$ | \$[A-Za-z_.:]+$ | \$\d$ | %(?:\(|\w+%$|[a-z]$) | @\w+@$ | \\\( | !\w+$
    | [<\[{(].*[>\]})]$ | <[%=?\w ]*$ | [\W_]*$ | (?i:x+)$ | (?i:(?:\w+[_-])?your[_\ -])
    | \?\?.*\?$  # words in another script, which are a label far more often than a secret
    """,
    re.VERBOSE,
)
_SLOT = re.compile(r"""\$\{|\{\{|#\{|\{[\w.\[\]'"!:()]*\}|\[REDACTED|\*\*\*|\.\.\.$""")


def stands_in(value: str) -> bool:
    """Whether it is a variable, a template's slot or a blank where a secret would go."""
    return bool(_STAND_IN.match(value[:200]) or _SLOT.search(value[:200]))
