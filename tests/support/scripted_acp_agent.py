"""`scripted_acp_agent.py SOCKET`: an ACP agent that asks a `ScriptedReviewer` how to answer each prompt."""

import json
import os
import socket
import sys


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def ask_the_test(**question):
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(sys.argv[1])
        link.sendall(json.dumps(question).encode() + b"\n")
        return json.loads(link.makefile().readline())


def answer(method, params):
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
    return {"result": {"stopReason": "end_turn"}}


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        send(id=request["id"], **answer(request["method"], request["params"]))
