"""`handoff mcp`: our tools for agents. None of them gives a verdict."""

import asyncio
import uuid
from typing import Any, cast

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from pydantic import ValidationError

from handoff_review.commands.application import Application
from handoff_review.connection import Connection
from handoff_review.items.waiting_calls import ToolCall
from handoff_review.mcp import offer, tools
from handoff_review.mcp.caller import find_caller
from handoff_review.mcp.transport import Transport
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.callers import Caller

_TOOLS = {
    "review_items": tools.review_items,
    "handoff": tools.handoff,
    "request_review": tools.request_review,
}
_MAX_FAULTS = 5

Context = ServerRequestContext[Any]


async def serve(connection: Connection, app: Application) -> int:
    transport = Transport(connection)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in _TOOLS:
            raise MCPError(types.INVALID_PARAMS, f"No such tool. There are: {', '.join(_TOOLS)}.")
        interrupted = transport.interrupt_of(context.request_id)
        # Shielded, because a call that the library cancels must still record that it has ended.
        return await asyncio.shield(_run(connection, app, context, params, interrupted))

    server = Server(
        offer.SERVER["name"],
        version=offer.SERVER["version"],
        title=offer.SERVER["title"],
        instructions=offer.INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server(cast(Any, transport), cast(Any, transport)) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
    return 0


async def _list_tools(context: Context, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in offer.TOOLS])


async def _run(
    connection: Connection,
    app: Application,
    context: Context,
    params: types.CallToolRequestParams,
    interrupted: asyncio.Event,
) -> types.CallToolResult:
    meta: dict[str, object] = dict(context.meta or {})

    async def report(seconds: float, message: str) -> None:
        await context.session.report_progress(seconds, message=message)

    try:
        origin = find_caller(app.sessions, params.name, meta, connection.pid)
        session = app.sessions.get(origin.session)
        cwd = session.workspace if session else connection.cwd
        caller = Caller("mcp", cwd, connection.env, connection.pid, origin.session)
        progress = None if meta.get("progress_token") is None else report
        tool = ToolCall(str(meta.get(offer.CALL_KEY) or uuid.uuid4()), origin.call, interrupted, progress)
        return await _TOOLS[params.name](app, caller, tool, params.arguments or {})
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:_MAX_FAULTS]
        ]
        return tools.refused(
            Refusal(Code.INVALID, " ".join(faults), "Follow the tool's schema and call again.")
        )
    except Exception as error:
        return tools.refused(as_refusal(error))
