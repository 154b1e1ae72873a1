"""The shape of `config.toml`."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)


def _listed(given: object) -> object:
    """People write one name without the brackets."""
    return [given] if given and isinstance(given, str) else given


def _split(given: object) -> object:
    """And several as "claude, codex"."""
    names = [given] if isinstance(given, str) else given
    if not (isinstance(names, list) and all(isinstance(each, str) for each in names)):
        return given
    return [name.strip() for each in names for name in each.split(",") if name.strip()]


def _lowered(given: object) -> object:
    return given.strip().lower() if isinstance(given, str) else given


def _not_a_switch(given: object) -> object:
    if isinstance(given, bool):
        raise ValueError("Input should be a number")
    return given


_Names = Annotated[list[str], BeforeValidator(_listed)]
_Reviewers = Annotated[list[str], BeforeValidator(_split)]
PositiveInt = Annotated[int, Field(gt=0), BeforeValidator(_not_a_switch)]
NonNegativeInt = Annotated[int, Field(ge=0), BeforeValidator(_not_a_switch)]
NonNegativeFloat = Annotated[float, Field(ge=0, allow_inf_nan=False), BeforeValidator(_not_a_switch)]


class _Table(BaseModel):
    """Not strict, so a number or a switch in quotes is read as meant."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class ReviewSettings(_Table):
    reviewers: _Reviewers = []
    base_reviewers: _Reviewers = []
    start_on: Annotated[Literal["never", "turn", "commit"], BeforeValidator(_lowered)] = "never"
    auto: bool = False
    max_rounds: PositiveInt = 3
    part_lines: PositiveInt = 1500
    max_parts: PositiveInt = 4
    max_processes: PositiveInt = 8
    max_handoff_chars: PositiveInt = 300_000
    diff_per_file_chars: PositiveInt = 6000
    max_deliveries_per_minute: PositiveInt = 6
    max_auto_tokens: NonNegativeInt = 2_000_000
    auto_summarize: bool = False
    read_only: bool = True
    timeout_seconds: PositiveInt = 1800
    template: str = ""


class ReviewerSpec(_Table):
    agent: Annotated[str | None, BeforeValidator(_lowered)] = None
    acp: list[str] = []
    writable: _Names = []
    readable: _Names = []
    env: _Names = []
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

    def spelled(self, choice: str) -> str:
        """`NAME[:MODEL]` with the name as its table has it, else in lower case, as agents have theirs."""
        name, colon, model = (part.strip() for part in choice.partition(":"))
        if name not in self.reviewers:
            name = next((each for each in self.reviewers if each.lower() == name.lower()), name.lower())
        return name + colon + model

    def chosen_reviewers(self) -> list[str]:
        """Every `NAME[:MODEL]` that a setting chooses."""
        choices = [*self.review.reviewers, *self.review.base_reviewers, self.journal.summarizer]
        return list(dict.fromkeys(map(self.spelled, filter(None, choices))))


def setting_keys(reviewer: str) -> list[str]:
    """Every dotted key, with those of one named reviewer."""
    tables: dict[str, type[_Table]] = {
        "review": ReviewSettings,
        "journal": JournalSettings,
        "lab": LabSettings,
        f"reviewers.{reviewer}": ReviewerSpec,
    }
    return [f"{name}.{key}" for name, table in tables.items() for key in table.model_fields]
