"""The hub's memory doesn't grow with the number of closed reviews."""

import gc
from dataclasses import replace

from handoff_review.hub.wiring import build
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.transitions import lifecycle
from tests.reviews.model.builders import found, reported, started


async def test_closed_reviews_are_read_when_asked_for_and_not_kept(plain_world, monkeypatch):
    def in_memory():
        gc.collect()
        return sum(type(each) is Review and each.focus == "many" for each in gc.get_objects())

    for name in ("HOME", "HANDOFF_HOME"):
        monkeypatch.setenv(name, plain_world.env[name])
    ids, model = [f"R{number}" for number in range(1, 101)], reported(started(), found("Leak"))
    wiring = build()
    reviews = wiring.app.reviews.reviews
    for key in ids:
        reviews.add(replace(model, id=key, focus="many"))
        reviews.update(key, lifecycle.close, 1, left_unreviewed=False)
    assert in_memory() <= 8
    await wiring.close()
    del wiring, reviews

    wiring = build()
    assert in_memory() == 0
    assert [wiring.app.reviews.reviews.get(key).findings[0].title for key in ids] == ["Leak"] * 100
    assert in_memory() <= 8
    await wiring.close()
