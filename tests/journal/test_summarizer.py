"""Which model writes entries."""

import pytest

from handoff_review.journal.summarizer import summarizer_spec
from handoff_review.sessions.model.session import Session, Traits
from handoff_review.settings import Settings


@pytest.mark.parametrize(
    ("choice", "model"),
    [
        ("dsh", "deepseek-flash"),
        ("claude", "haiku"),
        ("plain", "deepseek-flash"),
        ("dsh:chosen", "chosen"),
        ("named", "configured"),
    ],
)
def test_the_model_is_a_cheap_one_unless_it_is_named(choice, model):
    reviewers = {"plain": {"agent": "dsh"}, "named": {"agent": "dsh", "model": "configured"}}
    settings = Settings.model_validate({"journal": {"summarizer": choice}, "reviewers": reviewers})
    author = Session("s", "dsh", "/project", "/project", 0, 0, traits=Traits(model="costly"))
    assert summarizer_spec(settings, author).model == model
