import itertools
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_review.records.model import IN_ALL, PER_SESSION, Outcome, Record, RecordStore
from handoff_review.sessions.model.events import CallEnded, HostActed
from handoff_review.sessions.model.judgement import Judgement

IDS = map(str, itertools.count())


def add(store, decision="allow", session="s", call=None):
    record = Record(next(IDS), 0, "agent", session, Judgement(decision, "Bash", call))
    store.add(record)
    return record


def test_the_oldest_allow_makes_room_before_an_older_denial():
    store = RecordStore()
    denial, first, *rest = [add(store, "deny")] + [add(store) for _ in range(PER_SESSION)]
    assert list(store) == [denial, *rest]
    assert store.get(first.id) is None


def test_a_new_allow_is_shown_even_among_denials():
    store = RecordStore()
    denials = [add(store, "deny") for _ in range(PER_SESSION)]
    allow = add(store)
    assert list(store) == [*denials[1:], allow]


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from(["allow", "deny"]), st.sampled_from([None, *"abcde"]), st.integers(1, 70))
    )
)
def test_the_limits_hold_and_nothing_goes_early(bursts):
    store, added = RecordStore(), Counter()
    for decision, session, count in bursts[:10]:
        added[session] += count
        for _ in range(count):
            assert store.get(add(store, decision, session).id)
    kept = Counter(record.session for record in store)
    assert max(kept.values(), default=0) <= PER_SESSION
    assert kept.total() == min(IN_ALL, sum(min(count, PER_SESSION) for count in added.values()))


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        (
            [HostActed("c", "asked"), HostActed("c", "approved"), CallEnded("c", True, "done")],
            [Outcome("asked"), Outcome("approved"), Outcome("succeeded", "done")],
        ),
        (
            [HostActed("c", "blocked"), HostActed("c", "blocked"), CallEnded("c", False, "No.")],
            [Outcome("blocked", "No.")],
        ),
    ],
)
def test_outcomes_read_the_same_in_whatever_order_they_arrive(events, expected):
    for order in itertools.permutations([*events, "judged"]):
        store = RecordStore()
        for event in order:
            add(store, "deny", call="c") if event == "judged" else store.note("s", event)
        assert [record.outcomes for record in store] == [expected]


def test_an_outcome_reaches_only_its_own_call():
    store = RecordStore()
    others = [add(store, call="d"), add(store, session="t", call="c"), add(store)]
    own = add(store, call="c")
    assert store.note("s", CallEnded("c", True)) is own
    assert [record.outcomes for record in others] == [[], [], []]
