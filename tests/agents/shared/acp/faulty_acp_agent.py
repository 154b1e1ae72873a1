"""`faulty_acp_agent.py METHOD FAULT`: an ACP agent that behaves until it is sent that method."""

import itertools
import json
import os
import signal
import subprocess
import sys
import time

RESULTS = {
    "initialize": {"protocolVersion": 1},
    "session/new": {"sessionId": "only"},
    "session/prompt": {"stopReason": "end_turn"},
}
APPROVAL = '{"outcome": "approve", "summary": "Fine.", "findings": []}'


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(**fields):
    send(method="session/update", params={"sessionId": "only", "update": fields})


def say(text):
    update(sessionUpdate="agent_message_chunk", content={"type": "text", "text": text})


def start_children():
    """Both hold our output open, and one leaves our process group."""
    for detached in (False, True):
        subprocess.Popen(["sleep", "600"], start_new_session=detached)


def noise(request):
    sys.stdout.buffer.write(b"Loading\n\xff\xfe\0\n[1]\nnull\n{}\n" + b"[" * 100_000 + b"\n")
    send(id=99, result={})
    update(sessionUpdate="agent_message_chunk", content=None)
    update(sessionUpdate="usage_update", cost="free")
    start_children()
    say(APPROVAL)
    send(id=request["id"], result=RESULTS[request["method"]] | {"usage": {"inputTokens": "many"}})


def endless_garbage(_request):
    while True:
        print("y\n" * 1000)


def endless_reply(_request):
    while True:
        say("and so on " * 1000)


def endless_questions(_request):
    for number in itertools.count():
        send(id=number, method="session/request_permission", params={"sessionId": "only", "options": []})


def endless_line(_request):
    while True:
        sys.stdout.write("x" * (1 << 20))


def exits(_request):
    subprocess.Popen(["sleep", "600"])
    say(APPROVAL)
    os._exit(7)


def hangs(_request):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    start_children()
    time.sleep(600)


def prompts_for_login(_request):
    print("You are not logged in. Press Enter to open a browser.", flush=True)
    input()


def demands_login(request):
    send(id=request["id"], error={"code": -32000, "message": "Who are you?"})


def speaks_another_version(request):
    send(id=request["id"], result={"protocolVersion": 2})


def needs_authentication(greeting):
    """It then takes one method only."""
    methods = [{"id": "browser"}, {"id": "openai-api-key"}]
    send(id=greeting["id"], result=RESULTS["initialize"] | {"authMethods": methods})
    for request in map(json.loads, sys.stdin):
        if request["params"].get("methodId") == "openai-api-key":
            send(id=request["id"], result={})
            return
        demands_login(request)


def answers_oddly(request):
    send(id=request["id"], result=["end_turn"])


def gives_up(request):
    say(APPROVAL)
    send(id=request["id"], result={"stopReason": "max_tokens"})


if __name__ == "__main__":
    method, fault = sys.argv[1:]
    for request in map(json.loads, sys.stdin):
        if request["method"] == method:
            globals()[fault](request)
        else:
            send(id=request["id"], result=RESULTS[request["method"]])
