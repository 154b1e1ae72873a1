"""`scripted_acp_agent.py SOCKET`: an ACP agent that asks a `ScriptedReviewer` how to answer each prompt."""

import json
import os
import socket
import subprocess
import sys

servers = []  # the MCP servers that the client named


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask_the_test(**question):
    """Before its reply, the test may have us call tools."""
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(sys.argv[1])
        lines = link.makefile()
        while True:
            link.sendall(json.dumps(question).encode() + b"\n")
            if "call" not in (reply := json.loads(lines.readline())):
                return reply
            question = call_tool(reply["call"])


def call_tool(params):
    if not servers:
        return None
    command = [servers[0]["command"], *servers[0]["args"]]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "scripted"}}
        for method, given in (("initialize", hello), ("tools/call", params)):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": given}
            print(json.dumps(request), file=server.stdin, flush=True)
            result = json.loads(server.stdout.readline())["result"]
    return result["content"][0]["text"]


def answer(method, params):
    servers[:] = params.get("mcpServers", servers)
    if method == "initialize":
        return {"result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}}
    if method == "session/new":
        return {"result": {"sessionId": os.urandom(8).hex()}}
    if method != "session/prompt":
        return {"result": {}}
    session = params["sessionId"]
    reply = ask_the_test(session=session, prompt=params["prompt"][0]["text"])
    for path, content in reply["files"].items():
        with open(path, "w") as file:
            file.write(content)
    if "error" in reply:
        return {"error": reply["error"]}
    update = {"sessionUpdate": "agent_message_chunk", "content": {"type": "text", "text": reply["text"]}}
    send(method="session/update", params={"sessionId": session, "update": update})
    return {"result": {"stopReason": "end_turn", "usage": reply.get("usage")}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        send(id=request["id"], **answer(request["method"], request["params"]))
