"""A reviewer's process: confined, and ended with all that it started, however its round ends."""

import asyncio
import contextlib
import errno
import os
import shutil
import signal
from asyncio.subprocess import DEVNULL, PIPE, SubprocessStreamProtocol
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from handoff_review.agents.interface import Assignment, Env, Opening, user_home
from handoff_review.agents.shared import failures
from handoff_review.agents.shared.json_lines import Row, parse_row
from handoff_review.agents.shared.login_files import copy_for_agent, login_files
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.keychain import keychain_folders
from handoff_review.sandbox.policy import Confinement, NoSandbox, find_sandbox
from handoff_review.sandbox.programs import find_program, trusted_path
from handoff_review.text.i18n import _

MAX_LINE_BYTES = 64 * 1024 * 1024
MAX_LINES = 1_000_000
MAX_OUTPUT_BYTES = 512 * 1024 * 1024
_STDERR_TAIL_BYTES = 4096
_GRACE_SECONDS = 1.0
# A watchdog process. Its input closes when the hub dies, even by SIGKILL, and it then kills the reviewer.
_WATCHDOG = 'read -r line; kill -s KILL -- "-$1"'


@dataclass(frozen=True)
class Launch:
    title: str  # the agent's name, for messages
    command: list[str]
    env: Env
    cwd: Path
    sandbox: str | None  # the sandbox's name, or None if it runs without one
    login_copies: Path | None = None  # a folder to remove when it ends

    def as_opening(self) -> Opening:
        return Opening(self.command, self.env)


async def confine(
    assignment: Assignment,
    title: str,
    command: Sequence[str],
    needs: Confinement,
    *,
    env: Env | None = None,
    tools_limited: bool = True,
) -> Launch:
    """Wrap an agent's command in our sandbox, wherever there is one.

    `needs` is about the agent's own folders: the workspace, the scratch folder and what the assignment
    hides are added here, and missing writable folders are made. `env` adds to the assignment's.
    Raises NO_AGENT, and NO_SANDBOX when nothing else would keep the agent from writing.
    """
    whole_env = {
        **assignment.env,
        "TMPDIR": str(assignment.scratch),
        "GIT_OPTIONAL_LOCKS": "0",
        **(env or {}),
    }
    whole_env |= {"PWD": str(assignment.workspace), "PATH": trusted_path(whole_env)}
    keychain = keychain_folders(user_home(assignment.env), renews=tools_limited)
    confinement = replace(
        needs,
        writable=[*needs.writable, *keychain, assignment.scratch],
        read_only=[*needs.read_only, assignment.workspace, assignment.tools_folder],
        hidden=[*needs.hidden, *assignment.hidden],
        masks=assignment.beside_scratch("masks"),
    )

    def prepare() -> Launch:
        program = assignment.program or find_program(os.path.expanduser(command[0]), whole_env)
        if program is None:
            raise failures.missing(title, command[0])
        bare = Launch(title, [os.path.abspath(program), *command[1:]], whole_env, assignment.workspace, None)
        for folder in confinement.writable:
            if not folder.exists():
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            sandbox = find_sandbox(whole_env)
        except NoSandbox:
            if tools_limited or not assignment.read_only:
                return bare
            raise
        if not (files := login_files(assignment.project, whole_env, confinement.hidden)):
            return replace(bare, command=sandbox.wrap(bare.command, confinement), sandbox=sandbox.name)
        copies = copy_for_agent(assignment, files)
        shown, hidden = [*confinement.read_only, copies], [*confinement.hidden, *files.values()]
        return replace(
            bare,
            command=sandbox.wrap(bare.command, replace(confinement, read_only=shown, hidden=hidden)),
            env=whole_env | {name: str(copies / name) for name in files},
            sandbox=sandbox.name,
            login_copies=copies,
        )

    return await asyncio.to_thread(prepare)


class Process:
    def __init__(self, title: str, child: asyncio.subprocess.Process) -> None:
        assert child.stdin
        assert child.stdout
        assert child.stderr
        self.stdin = child.stdin
        self.stdout = child.stdout
        self.title = title
        self._child = child
        self._stderr = b""
        self._listening = asyncio.create_task(self._keep_tail(child.stderr))

    async def _keep_tail(self, stderr: asyncio.StreamReader) -> None:
        while chunk := await stderr.read(65536):
            self._remember(chunk)

    def _remember(self, said: bytes) -> None:
        self._stderr = (self._stderr + said)[-_STDERR_TAIL_BYTES:]

    @property
    def stderr_tail(self) -> str:
        return self._stderr.decode(errors="replace").strip()

    def send(self, text: str, *, last: bool = False) -> None:
        """Never blocks, so an agent that writes before it reads can't deadlock with us."""
        self.stdin.write(text.encode(errors="replace"))
        if last:
            self.stdin.close()

    async def messages(self) -> AsyncIterator[Row]:
        """Each output line that is a JSON object. Other lines may be errors, so they join `stderr_tail`."""
        lines = size = 0
        while line := await self._line():
            lines, size = lines + 1, size + len(line)
            if lines > MAX_LINES or size > MAX_OUTPUT_BYTES:
                raise Refusal(
                    Code.REVIEW_FAILED,
                    _("{agent} kept talking and never finished.", agent=self.title),
                    _("Run `handoff retry`."),
                )
            if (message := parse_row(line)) is None:
                self._remember(line)
            else:
                yield message

    async def _line(self) -> bytes:
        try:
            return await self.stdout.readline()
        except ValueError:
            raise Refusal(
                Code.REVIEW_FAILED,
                _("{agent} sent a message of over {size} MB.", agent=self.title, size=MAX_LINE_BYTES >> 20),
                _("Run `handoff retry`."),
            ) from None

    async def finish(self, patience: float = 5.0) -> int | None:
        """Close its input and let it save its session. The exit code, or None if it is still running."""
        self.stdin.close()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(patience):
                await asyncio.shield(self._listening)
                await self._child.wait()
        return self._child.returncode

    async def exit_reason(self) -> str:
        """The agent's error text or exit code, for when its output ended without an answer."""
        code = await self.finish()
        return self.stderr_tail or _("it exited with code {code} and no answer.", code=code)

    async def end(self) -> None:
        tree = [] if self._child.returncode is not None else await asyncio.to_thread(_tree, self._child.pid)
        try:
            if tree:
                # Terminating bubblewrap would kill the agent before it could release its session.
                _signal([process for process, name in tree if name != "bwrap"], signal.SIGTERM)
                await self.finish(_GRACE_SECONDS)
        finally:
            _signal([process for process, _name in tree], signal.SIGKILL)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._child.pid, signal.SIGKILL)
        await self.finish(_GRACE_SECONDS)
        self._listening.cancel()


def _tree(pid: int) -> list[tuple[psutil.Process, str]]:
    found = []
    with contextlib.suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in (root, *root.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                found.append((process, process.name()))
    return found


def _signal(processes: Sequence[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)


class _Pipes(SubprocessStreamProtocol):
    """Pipes that close soon after the agent exits, even if a process that it started still holds them."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._close = transport.close

    def process_exited(self) -> None:
        super().process_exited()
        asyncio.get_running_loop().call_later(_GRACE_SECONDS, self._close)


async def _start(launch: Launch) -> asyncio.subprocess.Process:
    loop = asyncio.get_running_loop()
    try:
        transport, pipes = await loop.subprocess_exec(
            lambda: _Pipes(MAX_LINE_BYTES, loop),
            *launch.command,
            cwd=launch.cwd,
            env=launch.env,
            start_new_session=True,
        )
    except OSError as error:
        if error.errno == errno.E2BIG:
            raise Refusal(
                Code.TOO_LARGE,
                _(
                    "The secret files to hide from {agent} are too many for its command line.",
                    agent=launch.title,
                ),
                _("Move some out of the workspace."),
            ) from error
        raise Refusal(
            Code.NO_AGENT,
            _("{agent} couldn't be started: {error}", agent=launch.title, error=error),
            _("Run `handoff doctor`."),
        ) from error
    return asyncio.subprocess.Process(transport, pipes, loop)


@contextlib.asynccontextmanager
async def running(launch: Launch) -> AsyncIterator[Process]:
    child = await _start(launch)
    process = Process(launch.title, child)
    watchdog = None
    try:
        watchdog = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _WATCHDOG, "sh", str(child.pid)),
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            env={},
            start_new_session=True,
        )
        yield process
    finally:
        try:
            await process.end()
        finally:
            if launch.login_copies:
                shutil.rmtree(launch.login_copies, ignore_errors=True)
            if watchdog:
                await watchdog.communicate(b"\n")
