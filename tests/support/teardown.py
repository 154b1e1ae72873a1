"""Finding and ending a world's processes, and telling those that should have ended by themselves."""

import signal
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.waiting import wait_until

Find = Callable[[], list[psutil.Process]]


def processes_in(root: Path) -> list[psutil.Process]:
    """Those that have their home or work in this folder, however far they detached."""
    found = []
    for pid in _pids():
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            # While a process starts another program, its environment reads as empty.
            places = (process.environ().get("HOME", ""), process.cwd())
            if any(Path(place).is_relative_to(root) for place in places) and process != psutil.Process():
                found.append(process)
    return found


def _pids() -> Iterator[int]:
    """Also those that appear meanwhile: a relay forks twice and exits, so one list may miss its hub."""
    seen: set[int] = set()
    while new := set(psutil.pids()) - seen:
        yield from sorted(new)
        seen |= new


def end_processes(find: Find, starters: Iterable[int], patience: float) -> None:
    """Kill what descends from the starters, and stop the hub. Whatever outlives those fails the test."""
    ancestors = set(starters)
    stopped: set[psutil.Process] = set()

    def all_gone() -> bool:
        left = find()
        for hub in set(filter(_is_hub, left)) - stopped:  # an agent's last hook may have started another
            _send([hub], signal.SIGTERM, signal.SIGCONT)
            stopped.add(hub)
        return not left

    try:
        _kill(lambda: [process for process in find() if not ancestors.isdisjoint(_lineage(process))])
        wait_until(all_gone, lambda: f"the end of what the test left behind: {_commands(find())}", patience)
    except BaseException:
        _kill(find)
        raise


def _kill(find: Find) -> None:
    """All are stopped first, so that none starts another, or is orphaned before it is found."""
    frozen: set[psutil.Process] = set()
    while new := set(find()) - frozen:
        _send(new, signal.SIGSTOP)
        frozen |= new
    _send(frozen, signal.SIGKILL)


def _send(processes: Iterable[psutil.Process], *signals: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.Error):
            for number in signals:
                process.send_signal(number)


def _lineage(process: psutil.Process) -> list[int]:
    with suppress(psutil.Error):
        return [each.pid for each in (process, *process.parents())]
    return []


def _is_hub(process: psutil.Process) -> bool:
    return any(command[-2:] == ["-m", "handoff_review.hub"] for command in _commands([process]))


def _commands(processes: Iterable[psutil.Process]) -> list[list[str]]:
    found = []
    for process in processes:
        with suppress(psutil.Error):
            found.append(process.cmdline())
    return found
