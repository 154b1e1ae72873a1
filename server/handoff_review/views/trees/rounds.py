"""The lower part of the Reviews tree: a review's rounds, and their findings."""

import os

from handoff_review.reviews.export import terms
from handoff_review.reviews.model.review import Finding, Review, Round, RoundFile, Run
from handoff_review.reviews.model.status import PASSES, CheckedStatus, ReviewStatus, failure_of, round_outcome
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import fit, one_line
from handoff_review.usage import Usage
from handoff_review.views.editor import actions, addresses, threads
from handoff_review.views.editor.marks import Mark
from handoff_review.views.editor.order import FLAT_UP_TO, by_file, gathered, in_order
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.editor.status_bar import failure_look
from handoff_review.views.elements import Action, Node
from handoff_review.views.reviews import wording
from handoff_review.views.trees.files import PAGE, file_row, paged, viewed_count

_NAME_WIDTH, _NAME_BESIDE_STATE = 16, 11  # columns for a file's name, so that some of the title shows too
_SEVERITIES = {
    "blocker": ("error", "bad"),
    "major": ("warning", "warning"),
    "minor": ("info", ""),
    "nit": ("comment", ""),
}


def tokens(usage: Usage) -> str:
    if not usage.tokens:
        return ""
    text = _("{n} tokens", n=f"{usage.tokens / 1000:,.1f}k" if usage.tokens >= 1000 else usage.tokens)
    return f"{text} · ${usage.dollars:.2f}" if usage.dollars and usage.dollars >= 0.005 else text


class RoundRows:
    def __init__(self, services: EditorServices, prefix: str, start: int) -> None:
        self._services, self._reviews, self._prefix = services, services.reviews, prefix
        self._start = start

    async def of(self, review: Review) -> list[Node]:
        status = await self._services.cache.status(review)
        return [self._round(status, each) for each in reversed(review.rounds)]

    def _round(self, status: CheckedStatus, shown: Round) -> Node:
        review = status.review
        outcome = round_outcome(review, shown)
        if shown.unfinished:
            state, icon, tone = _("reviewing"), "sync~spin", ""
        elif failure := failure_of(shown):
            state = wording.missing_reports(shown) or wording.failure_term(failure)
            icon, tone = failure_look(failure)
        elif shown is review.round and status.outdated_pass:
            state, icon, tone = wording.outcome_text(status), "unverified", "warning"
        elif outcome in PASSES:
            state, icon, tone = terms.term(outcome), "pass", "good"
        else:
            state = terms.term(outcome) if outcome else wording.no_model(review) or _("no outcome")
            icon, tone = "request-changes", ""
        tooltip = [one_line(f"{run.reviewer}: {run.summary}", 400) for run in shown.runs if run.summary]
        return Node(
            f"{self._prefix}/round/{review.id}/{shown.number}",
            _("Round {n}", n=shown.number),
            "round",
            " · ".join(filter(None, (state, tokens(shown.usage)))),
            "\n".join([*tooltip, terms.cost(shown.usage)]),
            icon,
            tone,
            has_children=True,
            expanded=shown is review.round and not review.closed,
            actions=(actions.show_diff(addresses.of_round(review.id, shown.number)),)
            if shown.snapshot
            else (),
        )

    async def below(self, kind: str, name: str) -> list[Node]:
        key, number, rest = (*name.split("/", 2), "", "")[:3]
        review = self._reviews.find(key)
        if not review or not number.isdecimal() or not 0 < int(number) <= len(review.rounds):
            return []
        shown = review.round_numbered(int(number))
        if kind == "diff":
            return await self._files(review, shown)
        findings = _Findings(
            self._reviews.status_of(review), f"{self._prefix}/{{}}/{review.id}/{shown.number}"
        )
        marks = in_order(await self._services.saved_marks.of(review))
        marks = [each for each in marks if _in(each.finding, shown)]
        kept = [mark for mark in marks if mark.finding.kept]
        match kind:
            case "round":
                runs = [self._run(review, shown, run) for run in shown.runs if run.state != "done"]
                return runs + findings.top(marks) + await self._pages(review, shown)
            case "in-file":
                return findings.grouped(_kept_by_file(marks).get(rest, []))
            case "group":
                return [findings.row(mark) for mark in kept if mark.group == rest]
            case "settled":
                return [findings.row(mark) for mark in marks if not mark.finding.kept]
        return []

    def _run(self, review: Review, shown: Round, run: Run) -> Node:
        key = f"{self._prefix}/run/{review.id}/{shown.number}/{run.reviewer}"
        if failure := run.failure:
            retry = (Action(_("Retry"), "retry", {"review": review.id}),)
            return Node(
                key,
                run.reviewer,
                "run",
                wording.failure_term(failure) if failure.cancelled else one_line(failure.message),
                one_line(failure.message, 1000),
                *failure_look(failure),
                document=addresses.report(review.id, shown.number),
                actions=retry if shown is review.round and not review.closed else (),
            )
        cancel = Action(_("Cancel"), "cancel", {"review": review.id})
        doing = wording.activity(self._services.reviewer_sessions, review, run)
        return Node(key, run.reviewer, "run", doing, doing, "loading~spin", actions=(cancel,))

    async def _files(self, review: Review, shown: Round) -> list[Node]:
        marks, workspace, name = self._services.viewed, review.workspace, f"{review.id}/{shown.number}"
        files = shown.snapshot.files if shown.snapshot else ()
        page = files[self._start : self._start + PAGE]
        viewed = set(await marks.paths_in(workspace, {each.path for each in page}))
        current = {each.path for each in page if each.after == await marks.digest(workspace, each.path)}

        def row(file: RoundFile) -> Node:
            is_viewed = file.path in viewed if file.path in current else None
            address = addresses.of_round(review.id, shown.number)
            return file_row(f"{self._prefix}/round-file/{name}", workspace, address, file, is_viewed)

        return paged(f"{self._prefix}/diff", name, self._start, files, row)

    async def _pages(self, review: Review, shown: Round) -> list[Node]:
        if not shown.snapshot:
            return []
        key, named = f"{self._prefix}/page/{review.id}/{shown.number}", (review.id, shown.number)
        marks, after = self._services.viewed, {each.path: each.after for each in shown.snapshot.files}
        marked = await marks.paths_in(review.workspace, after)
        viewed = [path for path in marked if after[path] == await marks.digest(review.workspace, path)]
        changes = addresses.of_round(*named)
        return [
            Node(f"{key}/report", _("Report"), "report", icon="output", document=addresses.report(*named)),
            Node(f"{key}/brief", _("Brief"), "brief", icon="note", document=addresses.brief(*named)),
            Node(
                f"{self._prefix}/diff/{review.id}/{shown.number}",
                _("Diff"),
                "diff",
                viewed_count(len(viewed), len(after)),
                icon="diff",
                has_children=bool(after),
                document=addresses.patch(changes),
                click=actions.show_diff(changes),
            ),
        ]


def _in(finding: Finding, shown: Round) -> bool:
    """A round has the findings that it raised, carried on or settled."""
    if finding.set_aside and finding.status == "open":
        return finding.round == shown.number
    return finding.round <= shown.number <= (finding.settled_round or shown.number)


class _Findings:
    def __init__(self, status: ReviewStatus, pattern: str) -> None:
        self._status, self._id = status, pattern.format

    def top(self, marks: list[Mark]) -> list[Node]:
        kept = [mark for mark in marks if mark.finding.kept]
        if len(kept) > FLAT_UP_TO:
            rows = [self._in_file(name, part) for name, part in _kept_by_file(marks).items()]
        else:
            rows = self.grouped(kept)
        if settled := len(marks) - len(kept):
            rows.append(
                Node(
                    self._id("settled"), _("Settled"), "settled", str(settled), "", "check-all", "muted", True
                )
            )
        return rows

    def _in_file(self, name: str, marks: list[Mark]) -> Node:
        part, _slash, path = name.partition("/")
        count = ngettext("{n} finding", "{n} findings", len(marks))
        label = one_line(path) or _("The whole change")
        if part != "0":
            count += " · " + _("from line {n}", n=min(mark.line for mark in marks))
        return Node(f"{self._id('in-file')}/{name}", label, "findings", count, "", *_look(marks[0]), True)

    def grouped(self, marks: list[Mark]) -> list[Node]:
        """Findings on overlapping lines go under one row, which says who raised them."""
        rows = []
        for key, group in gathered(marks, lambda mark: mark.group).items():
            who = ", ".join(dict.fromkeys(terms.term(mark.finding.reviewer) for mark in group))
            first = group[0]
            rows.append(
                Node(
                    f"{self._id('group')}/{key}",
                    _where(first),
                    "findings",
                    who,
                    "",
                    *_look(first),
                    True,
                    True,
                )
                if len(group) > 1
                else self.row(first)
            )
        return rows

    def row(self, mark: Mark) -> Node:
        finding = mark.finding
        state, *more = threads.state(mark).split(" · ")
        parts = (
            [_where(mark)] if state == terms.term("pending") else [state, _where(mark, _NAME_BESIDE_STATE)]
        )
        lead = " · ".join(filter(None, parts))
        facts = [lead, finding.id, *more]
        facts += [terms.term(finding.reviewer)] if len(self._status.review.reviewers) > 1 else []
        return Node(
            f"{self._id('finding')}/{finding.id}",
            one_line(mark.title),
            "finding",
            " · ".join(filter(None, facts)),
            f"{threads.label(mark)} · {one_line(mark.placed.location)}\n{threads.plain_text(mark)}",
            *_look(mark),
            actions=tuple(actions.finding_steps(self._status, mark)),
            click=actions.go_to(mark),
            lead=lead,
            finding=mark.key,
        )


def _kept_by_file(marks: list[Mark]) -> dict[str, list[Mark]]:
    parts = {name: [mark for mark in part if mark.finding.kept] for name, part in by_file(marks).items()}
    return {name: part for name, part in parts.items() if part}


def _where(mark: Mark, width: int = _NAME_WIDTH) -> str:
    name = fit(os.path.basename(mark.placed.path or ""), width)
    return f"{name}:{mark.placed.line}" if mark.placed.line else name


def _look(mark: Mark) -> tuple[str, str]:
    finding = mark.finding
    if not finding.kept:
        return ("pass", "good") if finding.status == "fixed" else ("circle-slash", "muted")
    icon, tone = _SEVERITIES[finding.severity]
    # Accepting doesn't fix it, so only a fixed one has a tick.
    return "comment-unresolved" if finding.disputed else icon, tone
