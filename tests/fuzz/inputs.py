"""What the fuzz tests share.

`FUZZ_EXAMPLES=5000 scripts/test tests/fuzz --timeout 0` runs them long, on new inputs.
"""

import os
from contextlib import suppress

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from handoff_review.refusal import Refusal

_EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))

# JSON and file names can both carry half a surrogate pair.
_CHARACTERS = st.characters(exclude_categories=()) | st.sampled_from("\0\n\r\t \"'\\/\x1b\x85\u2028\udc80²")
TEXT = st.lists(_CHARACTERS, max_size=12).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


def fuzz(*inputs, cost=1):
    """`cost` divides the number of examples, for a test that starts programs."""
    limits = settings(
        max_examples=max(int((_EXAMPLES or 30) / cost), 2),
        derandomize=not _EXAMPLES,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda test: limits(given(*inputs)(test))


def or_refused():
    return suppress(Refusal)


def words(*known):
    """Mostly a format's own words, which chance alone would never spell."""
    return st.lists(st.sampled_from(known) | st.sampled_from(known) | TEXT, max_size=8)


def text_of(*known):
    return words(*known).map("".join)


@st.composite
def damaged(draw, value):
    """Good JSON with one part, at any depth, replaced or left out."""
    if not (value and isinstance(value, dict | list)) or draw(st.integers(0, 7)) == 7:
        return draw(JSON)
    changed = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 5)) == 5:
        del changed[key]
    else:
        changed[key] = draw(damaged(value[key]))
    return changed
