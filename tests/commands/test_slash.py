import pytest

from handoff_review.commands.parser import read_slash_command
from handoff_review.refusal import Refusal

MISTYPED = (
    "statsu|Status|acept F1|feedbak mind the tests|atuo|hlep|sohw F2|apply F1|F1|gate|fix F1 F2|-status|item"
)


@pytest.mark.parametrize("typed", MISTYPED.split("|"))
def test_a_mistyped_verb_starts_no_review_unless_it_is_made_the_focus(typed):
    with pytest.raises(Refusal, match="no review was started"):
        read_slash_command(typed)
    command, given = read_slash_command(f"-- {typed}")
    assert (command.name, given) == ("review", {"focus": typed.split()})


@pytest.mark.parametrize(
    "typed", ["auth", "security", "tests", "retry logic", "auto scaling", "config parsing", "重试"]
)
def test_ordinary_words_are_a_focus(typed):
    command, given = read_slash_command(typed)
    assert (command.name, given) == ("review", {"focus": typed.split()})
