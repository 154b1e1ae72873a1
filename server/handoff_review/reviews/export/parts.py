"""A split review's parts, in JSON and in words."""

from collections import defaultdict
from collections.abc import Sequence

from handoff_review.reviews.export.schema import PartView
from handoff_review.reviews.export.terms import line_count
from handoff_review.reviews.model.changed_files.parts import files_by_part
from handoff_review.reviews.model.review import Review, Round, Snapshot
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import one_line

_MOST_NAMED = 5


def part_views(review: Review, shown: Round) -> list[PartView]:
    """One for each reviewer of each part. A review that isn't split has one part."""
    files = defaultdict(list)
    for path, part in files_by_part(review.snapshots[: shown.number]).items():
        files[part].append(path)
    lines = _lines(shown.snapshot) if shown.snapshot else {}
    return [
        PartView(
            number=run.part,
            reviewer=run.reviewer,
            files=files[run.part],
            lines=lines.get(run.part, 0),
            state=run.state,
            asleep=run.asleep,
        )
        for run in sorted(shown.model_runs, key=lambda run: run.part)
    ]


def size_of_round(snapshot: Snapshot) -> str:
    """What a round will cost beyond the usual: its parts, and the files that don't fit their brief."""
    lines = _lines(snapshot)
    sizes = [
        _("part {n}: {size}", n=each.number, size=line_count(lines[each.number])) for each in snapshot.parts
    ]
    sentences = [_("It is reviewed in parts ({sizes}).", sizes="; ".join(sizes))] if sizes else []
    if named := [file.path for file in snapshot.files if file.named_only and not file.kind]:
        sentences.append(
            ngettext(
                "{n} file doesn't fit a brief, so its diff goes by file only: {paths}.",
                "{n} files don't fit a brief, so their diffs go by file only: {paths}.",
                len(named),
                paths=first_few(named),
            )
        )
    return " ".join(sentences)


def with_size(message: str, snapshot: Snapshot | None) -> str:
    return f"{message} {size_of_round(snapshot) if snapshot else ''}".rstrip()


def _lines(snapshot: Snapshot) -> defaultdict[int, int]:
    lines = defaultdict[int, int](int)
    for file in snapshot.files:
        lines[file.part] += 0 if file.kind else file.added + file.removed
    return lines


def first_few(paths: Sequence[str]) -> str:
    return ", ".join([*map(one_line, paths[:_MOST_NAMED]), *(["…"] if paths[_MOST_NAMED:] else [])])
