"""What `doctor` says about a workspace's timeline."""

import errno
import resource

import psutil

from handoff_review.agents.interface import Check
from handoff_review.changes.worker import TimelineWorker
from handoff_review.text.i18n import _
from handoff_review.workspace.detector import ChangeDetector

_CROWDED_SHARE = 0.8


def open_files() -> list[Check]:
    """Nothing while the hub is well within its limit."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    try:
        count = psutil.Process().num_fds()
    except OSError as error:
        count = limit if error.errno == errno.EMFILE else 0  # counting takes one more
    if limit <= 0 or count < _CROWDED_SHARE * limit:
        return []
    detail = _("The hub has {count} of the {limit} files open that it may.", count=count, limit=limit)
    fix = _(
        "Raise the limit with `ulimit -n`, then run `handoff hub stop` and `handoff status` in that shell."
    )
    return [Check(_("Open files"), False, detail, fix)]


def checks(worker: TimelineWorker) -> list[Check]:
    subject = _("Changes in {folder}", folder=worker.root)
    if failure := worker.failure:
        return [Check(subject, False, failure.message, failure.next_step)]
    if (timeline := worker.timeline) is None:
        return []
    found = [_watching(subject, timeline.detector)]
    if skipped := timeline.detector.tree.skipped_names():
        folders = ", ".join(skipped)
        detail = _("Too many untracked files to follow what commands do in: {folders}", folders=folders)
        fix = _("Add those folders to .gitignore, or start the agent in the project's own folder.")
        found.append(Check(subject, False, detail, fix))
    return found


def _watching(subject: str, detector: ChangeDetector) -> Check:
    watcher, cause = detector.watcher, detector.unwatched_because
    if watcher and watcher.overflows:
        detail = _("Watched with {name}. It overflowed, and a scan took over each time.", name=watcher.name)
        return Check(subject, True, detail)
    if watcher:
        return Check(subject, True, _("Watched with {name}.", name=watcher.name))
    if detector.is_at_limit:
        return Check(
            subject,
            False,
            _("The system's limit on watches was reached, so every tool call waits for a scan."),
            _("Raise the fs.inotify.max_user_* limits with sysctl, then run `handoff hub stop`."),
        )
    if isinstance(cause, str):
        return Check(
            subject, True, _("Found by a scan, as a watcher can miss changes on {kind}.", kind=cause)
        )
    if cause:
        detail = _("The watcher failed ({cause}), so every tool call waits for a scan.", cause=cause)
        return Check(subject, False, detail, _("Run `handoff hub stop` to try it again."))
    return Check(subject, True, _("Found by a scan, until the watcher has started."))
