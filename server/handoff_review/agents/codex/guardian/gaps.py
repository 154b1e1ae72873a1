"""Guardian reviews that ran concurrently leave no transcript, so we infer them from the calls' results."""

import re
from collections.abc import Iterator
from dataclasses import replace

from handoff_review.agents.codex.calls import action_of
from handoff_review.sessions.model.events import CallStarted
from handoff_review.sessions.model.judgement import GateDecision, Judgement

# Codex quotes a refusal up to twice, and so escapes its line breaks and quotes.
_BREAK = r"(?:\\{1,4}n|\n)"
_REFUSAL = re.compile(
    rf"rejected due to unacceptable risk\.{_BREAK}Reason: (?P<denied>.{{0,4000}}?){_BREAK}Do not bypass"
    rf"|(?P<failed>Automatic approval review failed: .{{0,4000}}?){_BREAK}"
)
_ESCAPES = re.compile(r"\\+(?=[\"'])")


def decision_after(fault: str) -> GateDecision:
    """The decision to record for a review that gave no verdict, from Codex's error text."""
    return "error" if "not valid JSON" in fault else "failed"


class Gaps:
    """One turn's calls that asked for permission, to compare with the judgements that were found."""

    def __init__(self) -> None:
        self.asked: list[CallStarted] = []
        self.ran: set[str] = set()
        self.found: list[Judgement] = []
        self.answers = 0  # responses of the guardian's model, counted in the session's own rollout
        self._refusals: list[Judgement] = []

    def note_output(self, call: str, output: str) -> None:
        for refusal in _REFUSAL.finditer(output) if self.asked else ():
            reason = _ESCAPES.sub("", refusal["failed"] or refusal["denied"])
            decision = decision_after(reason) if refusal["failed"] else "deny"
            self._refusals.append(Judgement(decision, "", call, reason=reason))

    def missing(self) -> Iterator[Judgement]:
        """Inferred judgements for the calls that have none. Call this when the turn ends."""
        # Infer an allow only for each unexplained response: a hook may have allowed the call instead.
        spare = self.answers - sum(each.raw_output is not None for each in self.found)
        unjudged = self._unjudged()
        refused = [call for call in unjudged if call.call not in self.ran]
        for call in unjudged:
            outcome = self._outcome(call) or (self._refusal_in_a_script() if refused == [call] else None)
            if outcome and (outcome.decision != "allow" or (spare := spare - 1) >= 0):
                yield replace(outcome, tool=call.tool, call=call.call, action=action_of(call) or call.tool)

    def _unjudged(self) -> list[CallStarted]:
        linked = {each.call for each in self.found}
        calls = [call for call in self.asked if call.call not in linked]
        for unlinked in (each for each in self.found if each.call is None):
            alike = [call for call in calls if action_of(call) in (unlinked.action, "")]
            agreeing = [call for call in alike if (call.call in self.ran) == (unlinked.decision == "allow")]
            if agreeing:
                calls.remove(agreeing[0])
        return calls

    def _outcome(self, call: CallStarted) -> Judgement | None:
        if call.call in self.ran:
            return Judgement("allow", "")
        return next((each for each in self._refusals if each.call == call.call), None)

    def _refusal_in_a_script(self) -> Judgement | None:
        """A script's output holds its calls' refusals without call ids. Returns one only if it is unique."""
        asked, known = {call.call for call in self.asked}, {each.reason for each in self.found}
        others = [each for each in self._refusals if each.call not in asked and each.reason not in known]
        return others[0] if len(others) == 1 else None
