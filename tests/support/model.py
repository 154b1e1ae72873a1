"""The scripted model: the only part of a test that isn't real. It listens on loopback, a port per agent."""

import contextlib
import json
import sys
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TYPE_CHECKING, Any

from tests.support.dialect import Reply, Request
from tests.support.steps import BreakOff, Fail, Hold, Step
from tests.support.waiting import PATIENCE, wait_until

if TYPE_CHECKING:
    from tests.support.driver import Driver

Match = str | Callable[[Request], object]


def _matches(match: Match, request: Request) -> bool:
    return match in request.text if isinstance(match, str) else bool(match(request))


class Script:
    """What one agent's model will do in one role, and the requests that it has had."""

    def __init__(self) -> None:
        self.requests: list[Request] = []
        self._queues: list[tuple[Match, deque[Step]]] = []
        self._holds: list[Hold] = []
        self._lock = threading.Lock()

    def will(self, *steps: Step, when: Match = "") -> None:
        """Queue steps. With `when`, they answer only conversations that hold that text or pass that test."""
        with self._lock:
            self._queues.append((when, deque(steps)))
            self._holds += [step for step in steps if isinstance(step, Hold)]

    def next_step(self, request: Request) -> Step | None:
        with self._lock:
            for when, steps in self._queues:
                if steps and _matches(when, request):
                    return steps[0] if isinstance(steps[0], Fail) and steps[0].forever else steps.popleft()
        return None

    def clear(self) -> None:
        """Drop the steps not yet taken, and let go of held requests."""
        with self._lock:
            self._queues.clear()
            holds, self._holds = self._holds, []
        for hold in holds:
            hold.dropped = not hold.released.is_set()
            hold.release()

    @property
    def finished(self) -> bool:
        return not any(steps for _, steps in self._queues)

    @property
    def last(self) -> Request:
        return self.requests[-1]

    def received(self, match: Match) -> list[Request]:
        return [request for request in list(self.requests) if _matches(match, request)]

    def wait_for(self, match: Match, timeout: float = PATIENCE) -> Request:
        """The first request that holds this text or passes this test."""
        what = lambda: f"a request with {match!r}; the last were {self.requests[-3:]}"  # noqa: E731
        return wait_until(lambda: self.received(match), what, timeout)[0]


class Model:
    def __init__(self) -> None:
        self.requests: list[Request] = []  # of every agent and role, in order
        self.beacons: list[str] = []
        self._scripts: dict[tuple[str, str], Script] = defaultdict(Script)
        self._servers: list[ThreadingHTTPServer] = []

    def script(self, agent: str, role: str) -> Script:
        return self._scripts[agent, role]

    def serve(self, driver: "Driver") -> str:
        """Start answering this driver's agent, and return the base URL to give it."""
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.model, server.driver = self, driver
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self._servers.append(server)
        return f"http://127.0.0.1:{server.server_port}"

    def beacon(self, name: str) -> list[str]:
        """A command that adds `name` to `beacons`. Unlike a marker file, it works in a read-only sandbox."""
        url = f"http://127.0.0.1:{self._servers[0].server_port}/beacon/{name}"
        return [sys.executable, "-c", "import sys, urllib.request as r; r.urlopen(sys.argv[1])", url]

    def close(self) -> None:
        for script in list(self._scripts.values()):
            script.clear()
        for server in self._servers:
            server.shutdown()
            server.server_close()


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the agent was interrupted or killed
            super().handle()

    def do_CONNECT(self) -> None:
        """As a proxy, it answers for every host itself."""
        if self.headers.get("proxy-authorization") != self.server.driver.logins.proxy_login:
            self._send_json(407, {})
            return
        self.send_response(200)
        self.end_headers()
        with (
            contextlib.suppress(OSError),
            self.server.driver.logins.tls.wrap_socket(self.connection, True) as inner,
        ):
            _Handler(inner, self.client_address, self.server)

    def do_GET(self) -> None:
        is_beacon = self.path.startswith("/beacon/")
        if is_beacon:
            self.server.model.beacons.append(self.path.removeprefix("/beacon/"))
        self._send_json(200 if is_beacon else 404, {})

    def do_POST(self) -> None:
        model, driver = self.server.model, self.server.driver
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self._body()
        if page := driver.logins.page_at(self.path):
            self._send_json(200, page(body))
            return
        request = Request(self.path, headers, json.loads(body or b"{}"), agent=driver.name)
        if not driver.dialect.read(request):
            self._send_json(404, driver.dialect.error(404, "No such endpoint."))
            return
        if not driver.logins.admits(request):
            self._send_json(401, driver.dialect.error(401, "Invalid API key"))
            return
        request.role = driver.role_of(request)
        script = model.script(driver.name, request.role)
        step = script.next_step(request)
        # Recorded once its step is taken, so that a test which has seen it can queue more without a race.
        model.requests.append(request)
        script.requests.append(request)
        while isinstance(step, Hold):
            step.reached.set()
            step.released.wait()
            step = None if step.dropped else script.next_step(request)
        self._answer(step(request) if callable(step) else step or driver.unscripted(request), request)

    def _body(self) -> bytes:
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def _answer(self, step: Step | Reply, request: Request) -> None:
        driver = self.server.driver
        if isinstance(step, Fail):
            self._send_json(step.status, driver.dialect.error(step.status, step.message))
            return
        broken = isinstance(step, BreakOff)
        reply = Reply(step.text) if broken else driver.reply(step, request)
        events = list(driver.dialect.stream(reply, request))
        whole = b"".join(events)
        sent = b"".join(events[: (len(events) + 1) // 2])[:-1] if broken else whole
        self._send(200, driver.dialect.content_type(request), sent, len(whole))

    def _send_json(self, status: int, value: Any) -> None:
        body = json.dumps(value).encode()
        self._send(status, "application/json", body, len(body))

    def _send(self, status: int, content_type: str, body: bytes, length: int) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)
