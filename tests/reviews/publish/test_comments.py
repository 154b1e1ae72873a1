import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from handoff_review.reviews.model.placed import Placed
from handoff_review.reviews.model.proof import Proof, ProofResult, Script
from handoff_review.reviews.publish.comments import draft_review, keys_in, keys_of
from handoff_review.reviews.publish.github_text import for_github
from handoff_review.text.safe_markdown import safe_markdown
from tests.reviews.model.builders import found


@pytest.mark.parametrize(
    "text",
    [
        "Ask @someone or @org/team",
        "\\@someone, &#64;someone and **@someone**",
        "a ` b @someone",
        "`a` @someone `b`",
        "[@someone](https://example.com/@a#1)",
        "Closes #12, fixes org/repo#3, GH-4",
        "Resolves: https://github.com/org/repo/issues/5",
        "fixed <https://github.com/org/repo/issues/5>",
        "- ```\n  code\n  ```\n- @someone",
    ],
)
def test_text_mentions_nobody_and_closes_nothing(text):
    html = MarkdownIt().render(for_github(safe_markdown(text)))
    prose = re.sub(r"(?s)<code.*?</code>|<[^>]*>", "", html)
    assert not re.search(r"(?i)@\w|#\d|GH-\d|(resolves|fixed)\W*http", prose)


def test_code_and_links_stay_exact_and_only_our_fix_is_a_suggestion():
    text = "`@cache`, [docs](<https://example.com/@a#1>)\n\n```python\n@cache\nx = 1  #2\n```"
    assert for_github(text) == text
    for language in ("suggestion", "suggestionSuggestion"):
        assert for_github(f"```{language}\nrm()\n```") == "```\nrm()\n```"


def drafted(findings, patch="", with_output=False, **place):
    findings = [replace(each, id=f"F{n}") for n, each in enumerate(findings, 1)]
    placed = [Placed(each, "a.py", 1, 3, unchanged=True, text="a\nb\nc\nd\n", **place) for each in findings]
    return draft_review(placed, keys_of(findings), {"a.py": patch}, with_output=with_output)


def test_a_finding_that_is_partly_in_the_diff_gets_no_button():
    fixable = found("Wrong", suggestion="right()")
    (comment,) = drafted(
        [fixable], "@@ -2,3 +2,3 @@ a\n b\n-x\n+c\r\n d", fix=("right()",), fix_fits=True
    ).comments
    assert (comment.line, comment.end_line) == (2, 3)
    assert "```\nright()\n```" in comment.body


def test_lines_that_github_counts_otherwise_go_in_the_body():
    (comment,) = drafted([found("Wrong")], "@@ -0,0 +1,3 @@\n+a\rb\n+c\n+d").comments
    assert comment.path is None


def test_a_proofs_output_goes_only_on_request():
    proof = Proof(Script("pytest", "boom"), ProofResult("reproduced", "boom in /home/me", 1), running=False)
    for with_output in (False, True):
        body = drafted([found("Wrong", proof=proof)], with_output=with_output).body
        assert ("$ pytest" in body, "/home/me" in body) == (True, with_output)


def test_what_the_body_has_no_room_for_is_left_for_the_next_time():
    draft = drafted([found("The same title", detail="word " * 2800)] * 6)
    assert len(draft.body) < 65_536
    assert len(keys_in([draft.body])) == len(draft.comments) == 4
