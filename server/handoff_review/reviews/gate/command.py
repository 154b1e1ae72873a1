"""The command, and its result."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

from pydantic import Field

from handoff_review.changes.model.change_set import PERSON, ChangeSet, FileChange, Scope
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.checks.wording import translated
from handoff_review.reviews.gate.findings import standing_findings
from handoff_review.reviews.gate.next_commands import next_commands
from handoff_review.reviews.model.coverage import Edit, changed_lines
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import CHECKS, Run
from handoff_review.reviews.scope.coverage import Checkout, narrowed
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Arguments, Result
from handoff_review.sessions.callers import Caller, is_person
from handoff_review.text.i18n import _
from handoff_review.text.markup import well_formed


class Gate(Arguments):
    base: str | None = Field(
        None, title="REF", description="compare with this ref, not the remote's default branch"
    )
    head: str | None = Field(None, title="REV", description="judge this commit, not the working tree")
    fail_on: Severity = Field(
        Severity.MAJOR, description="the mildest finding that fails it; major unless you say"
    )
    agents_only: bool = Field(False, description="skip lines that are known to be your own")


class UnreviewedLines(Result):
    path: str
    lines: int
    owner: str | None  # a session's id, or "person"; None if that isn't known
    owner_title: str = Field("", exclude=True)


class GateFinding(Result):
    id: str
    severity: Severity
    path: str | None
    title: str


class GateResult(Result):
    passed: bool
    base: str
    head: str | None
    files: int  # changed ones
    unreviewed: list[UnreviewedLines]
    findings: list[str]  # ids of those that block
    checking: list[str]  # reviews whose `checks` haven't finished the author's tests
    deferred: list[str]
    details: list[GateFinding]  # of both
    excluded: list[str]
    named: list[str]  # a reviewer was told of these, and wasn't shown them
    next: list[str]  # commands that review what is unreviewed
    not_on_disk: list[str]  # unreviewed in `head`, and different in the working tree
    is_checked_out: bool = Field(exclude=True)  # `head` is HEAD
    too_many: list[str]  # unreviewed, and past the number of files that a diff or a scan can hold


async def gate(services: ReviewServices, caller: Caller, asked: Gate) -> GateResult:
    timelines, coverage = services.timelines, services.coverage
    workspace = await caller.workspace(timelines)
    where = Checkout(workspace, await timelines.repository_of(workspace), asked.head)
    base = asked.base or await timelines.default_base(workspace)
    if not base:
        raise Refusal(
            Code.NOT_FOUND,
            _("There is no remote default branch to compare with."),
            _("Name the branch that this work starts from, as in --base main."),
        )
    scope = Scope(exclude=services.corrections.excluded(where.repository, None))
    if is_person(services.sessions, caller):
        await timelines.fetch_missing(workspace, base, asked.head)
    changes = await timelines.range_changes(workspace, base, scope, asked.head)
    edits = [Edit.of(file) for file in changes.files]
    left = await coverage.remaining(where, edits)
    findings = await standing_findings(services, where, changes)

    due = [
        (file, rest)
        for file, edit, rest in zip(changes.files, edits, left, strict=True)
        if rest is edit or not rest.is_empty
    ]
    files = await asyncio.to_thread(lambda: [narrowed(file, rest) for file, rest in due]) if due else []
    work = [entry for entry in changes.left_out if entry.unseen_work]
    unnamed = [entry.path for entry in coverage.unnamed(where.repository, work)]
    named = {entry.path for entry in work}.difference(unnamed)
    named.update(coverage.unread(where.repository, edits))
    owners = await timelines.line_owners(workspace, [file.path for file in files]) if files else {}
    rows = [row for file in files for row in _by_owner(services, file, owners.get(file.path, {}))]
    rows += [UnreviewedLines(path=well_formed(path), lines=1, owner=None) for path in unnamed]
    rows = [row for row in rows if not (asked.agents_only and row.owner == PERSON)]
    blocking = {
        key: each
        for key, each in findings.items()
        if not each.set_aside and each.severity.rank <= asked.fail_on.rank
    }
    deferred = {key: each for key, each in findings.items() if each.set_aside}
    by_path = {file.path: file for file in files}
    too_many = [well_formed(entry.path) for entry in work if not entry.digest]
    reviewable = {row.path for row in rows}.difference(too_many)
    not_on_disk, is_checked_out = [], False
    if asked.head and reviewable:  # Only a review of the commits themselves can cover these.
        wanted, on_disk = _contents(changes), {}
        with suppress(Refusal):  # What is checked out may have no commit in common with the base.
            on_disk = _contents(await timelines.range_changes(workspace, base, scope))
        not_on_disk = sorted(path for path in reviewable if wanted.get(path) != on_disk.get(path))
        _branch, current = await timelines.head(workspace)
        is_checked_out = await asyncio.to_thread(timelines.refs_of(workspace).commit, asked.head) == current
    waiting = [(row.path, row.owner, by_path.get(row.path)) for row in rows if row.path in reviewable]
    opened = [each for each in services.reviews.open() if each.workspace == workspace and each.round.reported]
    checking = [each.id for each in opened if _is_owed(each.round.run_of(CHECKS))]
    return GateResult(
        passed=not (rows or blocking or checking),
        base=base,
        head=asked.head,
        files=len(changes.files) + len(work),
        unreviewed=rows,
        findings=list(blocking),
        checking=checking,
        deferred=list(deferred),
        details=[
            GateFinding(id=key, severity=each.severity, path=each.path, title=translated(each.title))
            for key, each in (blocking | deferred).items()
        ],
        excluded=sorted(well_formed(entry.path) for entry in changes.left_out if entry.excluded),
        named=sorted(map(well_formed, named)),
        next=[
            *await next_commands(
                services, where, base, [row for row in waiting if row[0] not in not_on_disk]
            ),
            *await next_commands(
                services, where, f"{base}..{asked.head}", [row for row in waiting if row[0] in not_on_disk]
            ),
        ],
        not_on_disk=not_on_disk,
        is_checked_out=is_checked_out,
        too_many=too_many,
    )


def _is_owed(run: Run) -> bool:
    """A hub that stops decides nothing. A person who cancels does."""
    return run.unfinished or (run.failure is not None and not run.failure.cancelled)


def _contents(changes: ChangeSet) -> dict[str, object]:
    """By path, what each file has become."""
    named = {well_formed(entry.path): entry.digest for entry in changes.left_out if entry.unseen_work}
    return {**named, **{well_formed(file.path): Edit.of(file).after for file in changes.files}}


def _by_owner(
    services: ReviewServices, file: FileChange, owned: Mapping[str, frozenset[str]]
) -> list[UnreviewedLines]:
    """A line that a session wrote too is the session's, so that `--agents-only` never skips it."""
    owners = sorted(owned, key=lambda owner: owner == PERSON)
    counts: Counter[str | None] = Counter()
    for line, count in changed_lines(file).items():
        counts[next((owner for owner in owners if line[1:] in owned[owner]), None)] += count
    has_more = file.old_path or (file.status == "modified" and file.modes[0] != file.modes[1])
    if not counts or (has_more and counts.keys() == {PERSON}):
        counts[None] += 1
    return [
        UnreviewedLines(
            path=well_formed(file.path),
            lines=lines,
            owner=owner,
            owner_title=f"{session.agent}: {session.title}"
            if (session := services.sessions.get(owner))
            else "",
        )
        for owner, lines in counts.items()
    ]
