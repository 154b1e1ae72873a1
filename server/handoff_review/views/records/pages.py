"""What a record's page and the About page say. Editors get them as Markdown; a terminal paints them."""

import re
import time
from dataclasses import dataclass, field, replace

from handoff_review.agents import registry
from handoff_review.records.empty import unjudged_calls
from handoff_review.records.model import IN_ALL, PER_SESSION, Record
from handoff_review.records.results import GateList, gates_of
from handoff_review.records.services import RecordServices
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import fenced, markdown_text, one_line, printable
from handoff_review.text.safe_markdown import safe_markdown
from handoff_review.views.elements import Action, Address, Document
from handoff_review.views.records import wording

ABOUT: Address = ("records", "about.md")
_PLACED = ("pending_action", "filtered_history", "environment", "project_instructions")


@dataclass(frozen=True)
class Section:
    title: str
    prose: str = ""
    facts: dict[str, str] = field(default_factory=dict)  # a line each
    texts: list[tuple[str, str]] = field(default_factory=list)  # verbatim, under a heading each
    note: str = ""
    code: str = ""  # verbatim, right below the title


def address_of(record: Record) -> Address:
    """The last part is for the editor's tab. Editors store it, so it holds nothing of the command."""
    judged = record.judgement
    tool = "-".join(re.findall("[A-Za-z0-9]+", judged.tool))[:40]
    return ("records", record.id, f"{judged.decision}-{tool}-{wording.clock(record.at).replace(':', '.')}.md")


def record_in(document: Document) -> str | None:
    """The id of the record whose page this is."""
    is_page = isinstance(document, tuple) and document[0] == "records" and len(document) == 3
    return document[1] if is_page else None


def copy_action(key: str) -> Action:
    return Action(_("Copy the command"), "editor.copy", {"record": key})


def _section(
    title: str, agent: str, facts: dict[str, str | None], texts: list[tuple[str, str | None]], prose: str = ""
) -> Section:
    """Build a section, with a note that lists the parts that the agent doesn't expose."""
    absent = [label for label, value in [*facts.items(), *texts] if value is None]
    note = _("Not exposed by {agent}: {parts}.", agent=registry.load(agent).title, parts=", ".join(absent))
    return Section(
        title,
        prose,
        {label: value for label, value in facts.items() if value},
        [(label, text) for label, text in texts if text is not None],
        note if absent else "",
    )


def record_page(record: Record) -> list[Section]:
    judged, agent, parts = record.judgement, record.agent, record.judgement.sections
    happened = " → ".join(wording.outcome(outcome.what) for outcome in record.outcomes)
    unlinked = _("not linked")
    overview = {
        _("Description"): record.description,
        _("Risk"): judged.risk,
        _("Then"): happened or (_("nothing seen yet") if judged.call else _("unknown")),
        _("Time"): time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(record.at)),
        _("Agent"): registry.load(agent).title,
        _("Provider"): judged.provider,
        _("Model"): judged.model,
        _("Session"): record.session or unlinked,
        _("Call"): judged.call or unlinked,
    }
    call = [(_("Arguments"), judged.arguments), (_("Pending action"), parts.get("pending_action"))]
    context = [
        (_("Filtered history"), parts.get("filtered_history")),
        *((name, text) for name, text in parts.items() if name not in _PLACED),
        (_("Whole request"), judged.request),
    ]
    project = [
        (_("Environment"), parts.get("environment")),
        (_("Project instructions"), parts.get("project_instructions")),
    ]
    result = [
        (_("Reasoning"), judged.reasoning),
        (_("Raw output"), judged.raw_output),
        *((wording.outcome(each.what).capitalize(), each.detail) for each in record.outcomes if each.detail),
    ]
    title = f"{wording.tool(judged.tool, judged.mode)}: {wording.decision(judged.decision)}"
    title = f"{title} · {wording.clock(record.at)}"
    head = _section(title, agent, overview, [], wording.reason(judged.reason, judged.decision))
    return [
        replace(head, code=judged.action),
        _section(_("Tool call"), agent, {}, call),
        _section(_("Review context"), agent, {}, context),
        _section(_("Project environment"), agent, {}, project),
        _section(_("Result"), agent, {_("Model call finished"): judged.finish}, result),
    ]


def about_page(known: GateList) -> list[Section]:
    introduction = _(
        "Some agents have a model judge each tool call before it runs. Handoff Review shows those decisions "
        "and takes no part in them. It keeps {each} for a session and {total} in all, in memory only.",
        each=PER_SESSION,
        total=IN_ALL,
    )
    note = "" if known.gates else _("A reviewer and its policy appear here after its first decision.")
    return [
        Section(_("About auto-review"), f"{introduction}\n\n{unjudged_calls()}", note=note),
        *(
            _section(
                registry.load(gate.agent).title,
                gate.agent,
                {_("Reviewer"): gate.judge, _("Provider"): gate.provider, _("Model"): gate.model},
                [(_("Policy"), gate.policy)],
            )
            for gate in known.gates
        ),
    ]


async def document(services: RecordServices, caller: Caller, address: Address) -> str:
    if address == ABOUT:
        return _markdown(about_page(gates_of(services.collector.records)))
    return _markdown(record_page(services.collector.named(record_in(address) or "")))


def _markdown(sections: list[Section]) -> str:
    blocks = []
    for number, section in enumerate(sections):
        facts = [
            f"- {_('**{label}:** {text}', label=label, text=_inline(value))}"
            for label, value in section.facts.items()
        ]
        code = fenced(printable(section.code), "text") if section.code else ""
        blocks += [f"{'##' if number else '#'} {_inline(section.title)}", code, safe_markdown(section.prose)]
        blocks.append("\n".join(facts))
        for label, text in section.texts:
            blocks += [
                f"### {_inline(label)}",
                fenced(printable(text), "json" if text.startswith(("{", "[")) else "text"),
            ]
        blocks.append(section.note)
    return "\n\n".join(filter(None, blocks)) + "\n"


def _inline(text: str) -> str:
    return markdown_text(one_line(text, 500))
