"""How a record's terms read, in editors and terminals alike."""

import time

from handoff_review.text.i18n import N_, _

DECISIONS = {"allow": N_("allow"), "deny": N_("deny"), "error": N_("error"), "failed": N_("failed")}
RISKS = {
    "low": N_("low risk"),
    "medium": N_("medium risk"),
    "high": N_("high risk"),
    "critical": N_("critical risk"),
}
_OUTCOMES = {
    "asked": N_("asked the person"),
    "approved": N_("the person approved"),
    "declined": N_("the person declined"),
    "blocked": N_("blocked the call"),
    "cancelled": N_("the call was cancelled"),
    "succeeded": N_("the call succeeded"),
    "failed": N_("the call failed"),
    "ended": N_("the call ended"),
}
_WITHOUT_A_REASON = {
    "error": N_("The reviewer's output couldn't be read."),
    "failed": N_("The review broke off."),
}


def decision(word: str) -> str:
    return _(DECISIONS[word])


def risk(word: str | None) -> str:
    return _(RISKS[word]) if word in RISKS else word or ""


def outcome(word: str) -> str:
    return _(_OUTCOMES[word]) if word in _OUTCOMES else word


def reason(given: str | None, decided: str) -> str:
    return given or _(_WITHOUT_A_REASON.get(decided, N_("No reason was given.")))


def tool(name: str, mode: str | None) -> str:
    return f"{name} ({mode})" if mode else name


def clock(moment: float) -> str:
    return time.strftime("%H:%M:%S", time.localtime(moment))


def tone(decided: str, risk: str | None) -> str:
    """The row's colour. An allow is "good" only at low or unstated risk."""
    if decided == "deny":
        return "bad"
    return "good" if decided == "allow" and risk in (None, "low") else "warning"
