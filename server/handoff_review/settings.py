"""The shape of `config.toml`."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveInt,
    model_validator,
)


def _listed(given: object) -> object:
    """People write one name without the brackets."""
    return [given] if given and isinstance(given, str) else given


_Names = Annotated[list[str], BeforeValidator(_listed)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class ReviewSettings(_Table):
    reviewers: _Names = []
    base_reviewers: _Names = []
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
    writable: _Names = []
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


class LabSettings(_Table):
    enabled: bool = True
    timeout_seconds: PositiveInt = 120
    rerun_tests: bool = True
    readable: _Names = []


class Settings(_Table):
    review: ReviewSettings = ReviewSettings()
    reviewers: dict[str, ReviewerSpec] = {}
    journal: JournalSettings = JournalSettings()
    lab: LabSettings = LabSettings()


def setting_keys(reviewer: str) -> list[str]:
    """Every dotted key, with those of one named reviewer."""
    tables: dict[str, type[_Table]] = {
        "review": ReviewSettings,
        "journal": JournalSettings,
        "lab": LabSettings,
        f"reviewers.{reviewer}": ReviewerSpec,
    }
    return [f"{name}.{key}" for name, table in tables.items() for key in table.model_fields]
