"""The shape of `config.toml`."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class ReviewSettings(_Table):
    reviewers: list[str] = []
    base_reviewers: list[str] = []
    start_on: Literal["never", "turn", "commit"] = "never"
    max_rounds: PositiveInt = 3
    max_handoff_chars: PositiveInt = 30000
    diff_per_file_chars: PositiveInt = 6000
    max_deliveries_per_minute: PositiveInt = 6
    max_auto_tokens: NonNegativeInt = 2_000_000
    auto_summarize: bool = False
    read_only: bool = True
    timeout_seconds: PositiveInt = 1800
    template: str = ""


class ReviewerSpec(_Table):
    agent: str | None = None
    acp: list[str] = []
    writable: list[str] = []
    model: str | None = None
    provider: str | None = None
    preset: str | None = None
    effort: str | None = None
    instructions: str = ""

    @model_validator(mode="after")
    def _names_one_program(self) -> Self:
        if bool(self.agent) == bool(self.acp):
            raise ValueError("give either `agent` or `acp`")
        return self


class JournalSettings(_Table):
    enabled: bool = True
    auto_write: bool = True
    summarizer: str = ""
    inject_entries: NonNegativeInt = 3
    inject_chars: NonNegativeInt = 1200
    max_entries: PositiveInt = 40
    debounce_seconds: NonNegativeFloat = 15
    min_gap_seconds: NonNegativeFloat = 90
    max_per_day: NonNegativeInt = 120


class Settings(_Table):
    review: ReviewSettings = ReviewSettings()
    reviewers: dict[str, ReviewerSpec] = {}
    journal: JournalSettings = JournalSettings()
