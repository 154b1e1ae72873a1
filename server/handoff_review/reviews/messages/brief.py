"""The brief: fixed sections, built with no model, within a budget. All quoted text is fenced."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from handoff_review.changes.model.change_set import ChangeSet, FileChange
from handoff_review.reviews.messages.brief_diff import fit_diff, redacted_patch
from handoff_review.reviews.model.repeats import Rejection
from handoff_review.reviews.model.review import AUTHOR, Finding
from handoff_review.sessions.model.session import LogKind, LogLine
from handoff_review.sessions.model.verification import checks_in
from handoff_review.settings import ReviewSettings
from handoff_review.text.markup import code_span, fenced, shorten
from handoff_review.text.redaction import redact

_OPEN_POINT = re.compile(r"[?？]\s*$|\b(not sure|unsure|untested|could ?n[o']t|TODO|assum\w+)\b", re.I)
_ADDED_TODO = re.compile(r"^\+.*\b((?:TODO|FIXME|XXX)\b.*)$", re.MULTILINE)


@dataclass(frozen=True)
class Material:
    round: int
    changes: ChangeSet
    log: Sequence[LogLine] = ()  # the session's, from the start of the review's scope
    since: float | None = None  # when the last brief was taken
    focus: str = ""
    base: str | None = None
    findings: Sequence[Finding] = ()
    rejections: Sequence[Rejection] = ()
    guidelines: Mapping[str, str] = field(default_factory=dict)
    more_guidelines: Sequence[str] = ()  # the paths of those that there is no room for
    unchanged_since: float | None = None  # no file under review has changed after this; None if unknown


@dataclass(frozen=True)
class Brief:
    text: str
    diff: str  # whole and redacted
    cut: bool


def build_brief(material: Material, limits: ReviewSettings) -> Brief:
    budget, changes = limits.max_handoff_chars, material.changes
    patches = {file.path: redacted_patch(file) for file in changes.files}
    recent = [line for line in material.log if line.at > (material.since or 0)]
    revision = material.round > 1
    head = [
        f"# {'Revision' if revision else 'Handoff'}: round {material.round}",
        _section("Goal", _goal(material, budget // 8)),
        _section("Author's reply" if revision else "Author's account", _account(recent, budget // 8)),
        _section("Review focus", _quoted(material.focus, budget // 8) or "None given: review all of it."),
        _section("Earlier findings", _earlier(material.findings)),
        _section("Project guidelines", _guidelines(material, budget // 5)),
        _section("Rejected before", _rejections(material.rejections, budget // 10)),
        _section("Changed files", _listing(list(map(_file_line, changes.files)), budget // 8) or "None."),
    ]
    left_out = [f"{code_span(entry.path)}: {entry.reason}" for entry in changes.left_out]
    tail = [
        _section("Verification", _verification(recent, material, budget // 10)),
        _section("Open questions", _open_questions(recent, patches, budget // 20)),
        _section("Left out", _listing(left_out, budget // 10) or "Nothing."),
    ]
    # A diff is what is reviewed, so many earlier findings may overrun the budget but not crowd it out.
    room = max(budget - sum(len(part) + 2 for part in (*head, *tail)) - 12, budget // 5)
    diff, cut = fit_diff(patches, room, limits.diff_per_file_chars)
    text = "\n\n".join(part for part in (*head, _section("Diff", diff), *tail) if part)
    return Brief(text + "\n", "".join(patches.values()), cut)


def _section(title: str, body: str) -> str:
    return f"## {title}\n\n{body}" if body else ""


def _quoted(text: str, limit: int) -> str:
    return fenced(shorten(redact(text.strip()), limit), "text") if text.strip() else ""


def _listing(entries: Sequence[str], limit: int) -> str:
    lines: list[str] = []
    used = 0
    for entry in entries:
        used += len(entry) + 3
        if used > limit:
            lines.append(f"- … and {len(entries) - len(lines)} more")
            break
        lines.append(f"- {entry}")
    return redact("\n".join(lines))


def _said(log: Sequence[LogLine], kind: LogKind) -> list[str]:
    return [line.text.strip() for line in log if line.kind is kind]


def _goal(material: Material, limit: int) -> str:
    scope = f"The changes are everything since {code_span(material.base)}.\n\n" if material.base else ""
    prompts = _said(material.log, LogKind.PROMPT)
    if not prompts:
        return f"{scope}No prompt was recorded: judge the changes on their own terms."
    if sum(map(len, prompts)) > limit:
        # The first prompt sets the task and the last ones correct it.
        kept = prompts if len(prompts) <= 8 else [prompts[0], f"({len(prompts) - 7} left out)", *prompts[-6:]]
        share = limit // (len(kept) + 1)
        prompts = [shorten(kept[0], 2 * share), *(shorten(prompt, share) for prompt in kept[1:])]
    return f"{scope}What the person asked, oldest first:\n\n" + fenced("\n\n---\n\n".join(prompts), "text")


def _account(log: Sequence[LogLine], limit: int) -> str:
    plan, replies = _said(log, LogKind.PLAN)[-1:], _said(log, LogKind.REPLY)[-1:]
    share = limit // (len(plan) + len(replies) or 1)
    parts = [f"Its approved plan:\n\n{_quoted(text, share)}" for text in plan]
    parts += [f"Its last message:\n\n{_quoted(text, share)}" for text in replies]
    return "\n\n".join(["These are the author's claims. Check them.", *parts]) if parts else "None recorded."


def _earlier(findings: Sequence[Finding]) -> str:
    if not findings:
        return ""
    verdicts = {
        "pending": "undecided",
        "accept": "accepted",
        "reject": "rejected",
        "edit": "rewritten",
        "defer": "deferred",
    }
    entries = []
    for finding in findings:
        lines = [
            f"{finding.id} [{finding.severity}] {finding.path or '(no file)'}: {finding.title}",
            f"  raised by {finding.reviewer}; {finding.status}; {verdicts[finding.verdict]} by the person",
        ]
        if finding.status == "open":
            lines += [f"  detail: {shorten(finding.detail, 600)}"] if finding.detail else []
            lines += [f"  the person's note: {note}" for note in finding.notes]
            lines += [f"  a duplicate of {finding.duplicate_of}"] if finding.duplicate_of else []
            lines += ["  left unfixed by an earlier review"] if finding.carried_from else []
            lines += ["  its suggested fix was applied"] if finding.applied else []
            replies = [remark.text for remark in finding.remarks if remark.by == AUTHOR]
            lines += [f"  the author's reply: {shorten(reply, 600)}" for reply in replies[-1:]]
        entries.append("\n".join(lines))
    return (
        "Give each open one a status in `earlier`. Withdraw a rejected one, or defend it there; don't raise "
        "it again. What is fixed, rejected or deferred is settled: don't ask for a fix to be undone.\n\n"
    ) + fenced("\n\n".join(entries), "text")


def _guidelines(material: Material, limit: int) -> str:
    share = limit // (len(material.guidelines) or 1)
    parts = [
        f"{code_span(path)}, as it was before the change:\n\n{_quoted(text, share)}"
        for path, text in material.guidelines.items()
    ]
    if material.more_guidelines:
        parts.append("These apply too. Read them in the project:")
        parts.append(_listing(list(map(code_span, material.more_guidelines)), limit // 4))
    return "\n\n".join(parts)


def _rejections(rejections: Sequence[Rejection], limit: int) -> str:
    entries = [
        f"{each.point.path}: {each.point.title} (reason: {each.reason or 'none given'})"
        for each in rejections
    ]
    intro = "In earlier reviews of these files the person rejected these points. Don't raise them again."
    return f"{intro}\n\n{fenced(_listing(entries, limit), 'text')}" if entries else ""


def _file_line(file: FileChange) -> str:
    status = f"renamed from {code_span(file.old_path)}" if file.old_path else file.status
    notes = [f"{code_span(file.path)}: {status}, +{file.added} -{file.removed}"]
    if not file.certain:
        notes.append("uncertain: some lines may be someone else's")
    notes += [f"changed by {f'session {other}' if other else 'the person'}" for other in file.others]
    return "; ".join(notes)


def _verification(log: Sequence[LogLine], material: Material, limit: int) -> str:
    commands = [line for line in log if line.kind is LogKind.COMMAND]
    if not commands:
        return "No commands were seen."
    checks = checks_in(commands)
    others = [line for line in commands if all(line.at != check.at for check in checks)]
    results = {True: "succeeded", False: "failed", None: "result unknown"}
    entries: list[str] = []
    for line in sorted([*checks, *others[-5:]], key=lambda line: -line.at):
        # Any command may have printed files that aren't under review, so only checks show output.
        output = f"\n{line.output.strip()[-300:]}" if line in checks[-3:] and line.output.strip() else ""
        entry = f"$ {shorten(line.text, 200)}\n({results[line.succeeded]}){output}"
        if sum(map(len, entries)) + len(entry) < limit:
            entries.insert(0, entry)
    if not checks:
        verdict = "None of these looks like a test, build or lint."
    elif (material.changes.last_change_at or 0) > checks[-1].at:
        verdict = "Files changed after the last test, build or lint."
    elif material.unchanged_since is not None and material.unchanged_since <= checks[-1].at:
        verdict = "No file changed after the last test, build or lint."
    else:
        verdict = "It is not known whether files changed after the last test, build or lint."
    return "\n\n".join((fenced("\n\n".join(entries), "text"), verdict))


def _open_questions(log: Sequence[LogLine], patches: Mapping[str, str], limit: int) -> str:
    lines = [line for reply in _said(log, LogKind.REPLY)[-1:] for line in reply.split("\n")]
    points = [f"author: {shorten(line.strip(), 300)}" for line in lines if _OPEN_POINT.search(line)]
    for path, patch in patches.items():
        points += [f"{path}: {shorten(todo, 200)}" for todo in _ADDED_TODO.findall(patch)[:3]]
    return fenced(_listing(points, limit), "text") if points else "None recorded."
