"""Where findings are today. Their anchors stay in the stored version; nothing here is stored."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from threading import Lock

from cachetools import LRUCache, cached

from handoff_review.changes.service import Timelines
from handoff_review.reviews.model.anchors import LineMapper, Span
from handoff_review.reviews.model.excerpts import redacted_lines, without_secrets_of
from handoff_review.reviews.model.placed import Placed
from handoff_review.reviews.model.review import Finding, Review
from handoff_review.reviews.model.suggestions import FixSite, fix_lines, is_made_already
from handoff_review.reviews.texts import Texts


async def place_findings(
    texts: Texts,
    timelines: Timelines,
    review: Review,
    findings: Iterable[Finding] | None = None,
    *,
    on_disk: bool = False,
) -> list[Placed]:
    """Places findings in the review's files, keeping their order. `on_disk`: even if those are a commit's."""
    chosen = list(review.findings if findings is None else findings)
    placed: dict[str, Placed] = {}
    for path, group in by_path(chosen).items():
        now, text = None, None
        if path and review.revision and not on_disk:
            now, text = await read_in_revision(texts, timelines, review, path)
        elif path:
            now, text = await read_today(timelines, review.workspace, path)
        placed |= {each.finding.id: each for each in await place_in_text(texts, group, now, text)}
    return [placed[finding.id] for finding in chosen]


def by_path(findings: Iterable[Finding]) -> dict[str | None, list[Finding]]:
    groups: dict[str | None, list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.path].append(finding)
    return groups


async def read_today(timelines: Timelines, workspace: str, path: str) -> tuple[str, str | None]:
    """A file's name after any renames, and its text."""
    text = await timelines.read(workspace, path)
    if text is None:
        path = await timelines.renamed_to(workspace, path)
        text = await timelines.read(workspace, path)
    return path, text


async def read_in_revision(
    texts: Texts, timelines: Timelines, review: Review, path: str, *, as_briefed: bool = False
) -> tuple[str, str | None]:
    """The same in the last round's commit. `as_briefed`: without what a rebase has brought in since."""
    (path, number), commit = last_round_with(review, path), review.selection.commit
    snapshot = review.snapshots[number - 1] if number else None
    if snapshot and (as_briefed or snapshot.commit == commit):
        return path, texts.get_optional(next(file.after for file in snapshot.files if file.path == path))
    return path, await timelines.read(review.workspace, path, commit)


def last_round_with(review: Review, path: str) -> tuple[str, int | None]:
    """A file's name after any renames, and the last round whose brief held it."""
    found = None
    for number, snapshot in enumerate(review.snapshots, 1):
        held = {file.old_path: file.path for file in snapshot.files} | {
            file.path: file.path for file in snapshot.files
        }
        if path in held:
            path, found = held[path], number
    return path, found


async def place_in_text(
    texts: Texts, findings: Sequence[Finding], path: str | None, text: str | None
) -> list[Placed]:
    """Places findings in one file's text, which may be an editor's unsaved one."""
    versions = {digest: texts.get(digest) for digest in {f.anchor.version for f in findings if f.anchor}}
    return await asyncio.to_thread(_place, findings, versions, path, text or "")


def _place(
    findings: Sequence[Finding], versions: dict[str, str], path: str | None, text: str
) -> list[Placed]:
    old_lines = {digest: version.split("\n") for digest, version in versions.items()}
    mappers = {digest: _mapper(version, text) for digest, version in versions.items()}
    new_lines = text.split("\n")
    placed = []
    for finding in findings:
        if not (anchor := finding.anchor):
            placed.append(Placed(finding, path, None, None))
            continue
        reviewed_text, reviewed_span = versions[anchor.version], Span(anchor.line, anchor.end_line)
        span, is_gone = mappers[anchor.version].locate(reviewed_span) if text else (None, True)
        was = FixSite.at(old_lines[anchor.version], reviewed_span)
        now = FixSite.at(new_lines, span) if span and not is_gone else None
        unchanged = now is not None and now.lines == was.lines
        fix = _fix(finding, reviewed_text, was) if finding.suggestion else None
        fits = bool(fix and now and unchanged and not is_made_already(fix, was, now))
        written = "\n".join(fix) if fix else finding.suggestion or ""
        placed.append(
            Placed(
                finding,
                path,
                span.line if span else None,
                span.end_line if span else None,
                outdated=is_gone,
                unchanged=unchanged,
                fix=fix,
                fix_fits=fits,
                applied=finding.applied and not fits and written.strip() in text,
                reviewed_text=reviewed_text,
                text=text,
            )
        )
    return placed


@cached(
    LRUCache(4096), key=lambda finding, *_: (finding.path, finding.anchor, finding.suggestion), lock=Lock()
)
def _fix(finding: Finding, reviewed_text: str, site: FixSite) -> tuple[str, ...] | None:
    """Worked out here and not when the report comes in, so that it also guards findings stored long ago."""
    fix = fix_lines(without_secrets_of(reviewed_text, finding.suggestion or ""), site, finding.path or "")
    # A fix is shown as it is, and one made from a diff has lines of the file in it.
    copied = set(fix or ()).intersection(site.lines)
    return None if copied and not copied.issubset(redacted_lines(reviewed_text)) else fix


@lru_cache(maxsize=16)
def _mapper(old: str, new: str) -> LineMapper:
    return LineMapper(old, new)


def overlapping(placed: Sequence[Placed]) -> list[list[Placed]]:
    """Findings on overlapping lines, together. Disputed ones and then the worst come first."""
    groups: list[list[Placed]] = []
    reach = 0
    for each in sorted(placed, key=lambda each: (each.outdated, each.path or "", each.line or 0)):
        last = groups[-1][-1] if groups else None
        if last and last.path == each.path and not each.outdated and 0 < (each.line or 0) <= reach:
            groups[-1].append(each)
            reach = max(reach, each.end_line or 0)
        else:
            groups.append([each])
            reach = 0 if each.outdated else each.end_line or 0
    return sorted(groups, key=lambda group: min(each.finding.priority for each in group))
