"""The error that commands raise. Programs match on the code; people read the message and next step."""

from enum import StrEnum

from handoff_review.text.i18n import _


class Code(StrEnum):
    NO_SESSION = "NO_SESSION"
    AMBIGUOUS = "AMBIGUOUS"
    WRONG_SESSION = "WRONG_SESSION"
    NO_CHANGES = "NO_CHANGES"
    ALREADY_ACTIVE = "ALREADY_ACTIVE"
    BUSY = "BUSY"
    DUPLICATE = "DUPLICATE"
    RATE_LIMIT = "RATE_LIMIT"
    MAX_ROUNDS = "MAX_ROUNDS"
    NO_AGENT = "NO_AGENT"
    NO_SANDBOX = "NO_SANDBOX"
    NO_HUB = "NO_HUB"
    REVIEW_FAILED = "REVIEW_FAILED"
    STALE = "STALE"
    NOT_FOUND = "NOT_FOUND"
    NO_PENDING_REVIEW = "NO_PENDING_REVIEW"
    INVALID = "INVALID"
    TOO_LARGE = "TOO_LARGE"
    INTERNAL = "INTERNAL"


class Refusal(Exception):
    def __init__(self, code: Code, message: str, next_step: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.next_step = next_step

    def as_json(self) -> dict[str, object]:
        return {"code": self.code.value, "message": self.message, "next": self.next_step}


class Ambiguous(Refusal):
    """Several candidates fit. An interactive front end repeats the command with `option` set to one."""

    def __init__(self, message: str, next_step: str, option: str, choices: dict[str, str]) -> None:
        super().__init__(Code.AMBIGUOUS, message, next_step)
        self.option = option
        self.choices = choices

    def argument(self, choice: str) -> object:
        return choice

    def as_json(self) -> dict[str, object]:
        choices = [{"id": key, "label": label} for key, label in self.choices.items()]
        return super().as_json() | {"option": self.option, "choices": choices}


def unusable(path: object, cause: str) -> Refusal:
    return Refusal(
        Code.INVALID,
        _("Can't use {path}: {cause}.", path=path, cause=cause.rstrip(".")),
        _("The file is unchanged. Mend it, then run the command again."),
    )
