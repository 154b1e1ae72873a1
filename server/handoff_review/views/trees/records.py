"""The Auto-review view: the current session's records, newest first, and groups for the rest."""

from handoff_review.records.commands import RecordFilter, in_view
from handoff_review.records.empty import unjudged_calls, why_empty
from handoff_review.records.model import Record
from handoff_review.records.services import RecordServices
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import one_line, printable, shorten
from handoff_review.views.elements import Node, TreeQuery
from handoff_review.views.records import pages, wording

_GROUP = "records/"  # then a session's id, or nothing for the unlinked
_ICONS = {"allow": "pass", "deny": "circle-slash", "error": "warning", "failed": "debug-disconnect"}


async def nodes(services: RecordServices, caller: Caller, query: TreeQuery) -> list[Node]:
    """Takes the filters "risk", "decision" and "session"; the last is an id, or "all"."""
    sessions, workspace = services.sessions, await caller.workspace(services.timelines)
    wanted = RecordFilter.model_validate(
        {name: query.filters.get(name) for name in RecordFilter.model_fields}
    )
    chosen = next(iter(query.filters.get("session", ())), None)
    current = sessions.get(chosen or query.session)
    own = in_view(services, workspace, current)
    everyones = own if chosen else [*own, *in_view(services, workspace, None)]
    groups: dict[str, dict[str, Record]] = {}
    for record in filter(wanted.takes, reversed(everyones)):
        groups.setdefault(record.session or "", {})[record.id] = record
    if query.parent:
        return [*map(_row, groups.get(query.parent.removeprefix(_GROUP), {}).values())]
    rows = [*map(_row, groups.pop(current.id, {}).values())] if current else []
    if not rows and (current or not groups):
        filtered = any(record.session or not groups for record in own)
        empty = await why_empty(sessions, caller.env, workspace, current, filtered=filtered)
        rows.append(
            Node("records-empty", empty.message, "empty", one_line(empty.next, 500), empty.next, "info")
        )
    for key, records in groups.items():
        owner = sessions.get(key)
        rows.append(
            Node(
                _GROUP + key,
                one_line(owner.title, 80) if owner else key or _("Not linked to a session"),
                "group",
                ngettext("{n} record", "{n} records", len(records)),
                icon="comment-discussion" if key else "question",
                has_children=True,
                expanded=not key or (not current and len(groups) == 1),
            )
        )
    about, hint = _("About auto-review"), _("calls settled by rules aren't listed")
    return [
        *rows,
        Node("records-about", about, "about", hint, unjudged_calls(), "book", document=pages.ABOUT),
    ]


def _row(record: Record) -> Node:
    judged = record.judgement
    verdict = " · ".join(
        filter(None, [wording.decision(judged.decision), one_line(wording.risk(judged.risk))])
    )
    tool, clock = one_line(wording.tool(judged.tool, judged.mode), 60), wording.clock(record.at)
    reason = wording.reason(judged.reason, judged.decision)
    then = " → ".join(wording.outcome(outcome.what) for outcome in record.outcomes)
    brief_reason = one_line(reason, 100) if judged.reason or judged.decision != "allow" else ""
    tooltip = [f"{tool} · {verdict} · {clock}", shorten(record.short_action, 500)]
    tooltip += [shorten(record.description, 500), shorten(reason, 1000), then]
    purpose = f"“{one_line(record.description, 60)}”" if record.description else ""
    return Node(
        f"record/{record.id}",
        f"{verdict} · {one_line(record.short_action, 80) or tool}",
        "record",
        " · ".join(filter(None, [clock, tool, brief_reason, purpose])),
        printable("\n".join(filter(None, tooltip))),
        _ICONS[judged.decision],
        wording.tone(judged.decision, judged.risk),
        document=pages.address_of(record),
        actions=(pages.copy_action(record.id),) if judged.action else (),
    )
