"""Every token that we cause to be spent is shown: the sum that the model served is the sum on screen."""

from tests.reviews.scenario import ENDLESS, UPLOAD
from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.lsp_editor import LspEditor
from tests.support.steps import Fail, Hold, Read, Report, Say


async def test_failed_cancelled_and_repaired_runs_questions_and_summaries_all_count(world):
    reviewer, unanswered = world.agent("claude").reviewer, 0
    world.write("upload.py", UPLOAD)

    def spent() -> int:
        return (len(world.model.requests) - unanswered) * (INPUT_TOKENS + OUTPUT_TOKENS)

    def shown() -> int:
        usage = world.handoff("status")["review"]["usage"]
        return usage["input_tokens"] + usage["output_tokens"]

    world.configure(review={"auto_summarize": True})
    reviewer.will(Say("A summary."), Read("upload.py"), hold := Hold())
    world.handoff("review", "--base", "HEAD", "--reviewer", "claude", "--detach")
    hold.wait()
    world.handoff("cancel")
    reviewer.clear()
    unanswered += 1
    assert shown() == spent() > 0

    world.configure(review={"auto_summarize": False})
    reviewer.will(Report(ENDLESS | {"title": "", "detail": ""}), Report(ENDLESS))
    world.handoff("retry")
    assert "can't be used as a report" in reviewer.last.news
    assert shown() == spent()

    reviewer.will(Read("upload.py"), Fail(400, forever=True))
    before = len(world.model.requests)
    world.refusal("ask", "F1", "Why?")
    unanswered += len(world.model.requests) - before - 1
    assert shown() == spent()

    total = f"{spent():,} tokens"
    for words in (["status"], ["show"], ["show", "--format", "markdown"]):
        assert total in world.run("handoff", *words).stdout
    editor = LspEditor(world)
    await editor.start()
    try:
        assert total in await editor.content("handoff:/reviews/R1/1/report.md")
    finally:
        await editor.stop()
