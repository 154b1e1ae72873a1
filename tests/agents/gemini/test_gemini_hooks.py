"""Reading Gemini's hook payloads."""

import os
import subprocess
from contextlib import ExitStack

from handoff_review.agents.gemini import AGENT


def parse(pid, event, **fields):
    return AGENT.author.parse({"session_id": "s", "cwd": "/", "hook_event_name": event, **fields}, {}, pid)


def is_attended(stdin) -> bool:
    with subprocess.Popen(["sh", "-c", "echo; read line"], stdin=stdin, stdout=subprocess.PIPE) as gemini:
        try:
            gemini.stdout.readline()
            return parse(gemini.pid, "SessionStart").traits.attended
        finally:
            gemini.kill()


def test_a_session_is_attended_in_a_terminal_that_was_opened_after_the_hub_started():
    assert not is_attended(subprocess.PIPE)
    older = os.listdir("/dev/pts")
    with ExitStack() as opened:
        while True:
            _keyboard, terminal = (opened.enter_context(open(end)) for end in os.openpty())
            if os.path.basename(os.ttyname(terminal.fileno())) not in older:
                break
        assert is_attended(terminal)


def test_a_cancelled_command_failed_and_its_result_carries_no_feedback():
    told = (
        "<untrusted_context>\nCommand was cancelled by user before it could complete.\n</untrusted_context>"
    )

    seen = parse(os.getpid(), "AfterTool", tool_name="run_shell_command", tool_response={"llmContent": told})

    assert (seen.events[0].succeeded, seen.context_room) == (False, 0)
