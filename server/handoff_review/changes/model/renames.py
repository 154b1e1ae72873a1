"""Which deleted file became which new one."""

from collections import Counter
from collections.abc import Iterable

from handoff_review.changes.model.versions import SYMLINK, Version

_LEAST_SIMILARITY = 0.5  # as in git
_MOST_COMPARISONS = 10_000  # past this, only files that kept their name or their content are paired


def find_renames(gone: Iterable[Version], new: Iterable[Version]) -> dict[str, str]:
    """Maps old paths to new ones."""
    sources = {version.path: version for version in gone if version.data}
    targets = {version.path: version for version in new if version.data}
    if not sources or not targets:
        return {}
    renames: dict[str, str] = {}
    for key in (lambda v: (v.digest, _name(v)), lambda v: v.digest):
        waiting: dict[object, list[str]] = {}
        for path, version in targets.items():
            waiting.setdefault(key(version), []).append(path)
        for path, version in list(sources.items()):
            if matching := waiting.get(key(version)):
                renames[path] = matching.pop()
                del sources[path], targets[renames[path]]
    taken: set[str] = set()
    for _, old, now in sorted(_similar(list(sources.values()), list(targets.values())), reverse=True):
        if old not in renames and now not in taken:
            renames[old] = now
            taken.add(now)
    return renames


def _similar(sources: list[Version], targets: list[Version]) -> Iterable[tuple[float, str, str]]:
    if len(sources) * len(targets) <= _MOST_COMPARISONS:
        pairs = [(source, target) for source in sources for target in targets]
    else:
        by_name = {_name(target): target for target in targets}
        pairs = [(source, by_name[_name(source)]) for source in sources if _name(source) in by_name]
    lines = {v.path: Counter((v.data or b"").splitlines()) for v in {v for pair in pairs for v in pair}}
    for source, target in pairs:
        if SYMLINK not in (source.mode, target.mode):
            old, new = lines[source.path], lines[target.path]
            shared = sum((len(line) + 1) * min(old[line], new[line]) for line in old.keys() & new.keys())
            score = shared / max(len(source.data or b""), len(target.data or b""))
            if score >= _LEAST_SIMILARITY:
                yield score, source.path, target.path


def _name(version: Version) -> str:
    return version.path.rpartition("/")[2]
