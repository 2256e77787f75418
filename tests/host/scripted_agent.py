"""An ACP agent whose prompts are JSON lists of steps. It logs what it hears to heard.jsonl."""

import json
import sys
from pathlib import Path

SESSION = {"sessionId": "scripted"}
OPTIONS = [
    {"optionId": kind, "name": kind, "kind": kind}
    for kind in ("allow_always", "allow_once", "reject_once")
]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def receive():
    line = sys.stdin.readline() or sys.exit()
    with Path("heard.jsonl").open("a") as log:
        log.write(line)
    return json.loads(line)


def update(kind, /, **fields):
    send(method="session/update", params=SESSION | {"update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def ask(method, **params):
    send(id="question", method=method, params=SESSION | params)
    while (answer := receive()).get("id") != "question":
        pass
    return answer


def take_turn(steps):
    for step in steps:
        match step:
            case ["say", text]:
                say(text)
            case ["update", kind, fields]:
                update(kind, **fields)
            case ["permit", call]:
                call = {"toolCallId": "call"} | call
                answer = ask("session/request_permission", toolCall=call, options=OPTIONS)
                say(answer["result"]["outcome"].get("optionId", "cancelled") + "\n")
            case ["request", method, params]:
                say(json.dumps(ask(method, **params).get("result", "refused")) + "\n")
            case ["python", code]:
                exec(code, {})
            case ["await cancel"]:
                receive()
                return {"result": {"stopReason": "cancelled"}}
            case ["answer", answer]:
                return answer
    return {"result": {"stopReason": "end_turn"}}


def respond(method, params):
    match method:
        case "initialize":
            capabilities = {"loadSession": "--forgetful" not in sys.argv}
            return {"result": {"protocolVersion": 1, "agentCapabilities": capabilities}}
        case "session/new" if "--logged-out" in sys.argv:
            return {"error": {"code": -32000, "message": "Authentication required"}}
        case "session/new":
            return {"result": SESSION}
        case "session/load":
            say("History.\n")
            return {"result": {}}
    if "--turns" in sys.argv:  # For prompts that are prose, the last argument has each one's steps.
        heard = Path("heard.jsonl").read_text().count('"session/prompt"')
        return take_turn(json.loads(sys.argv[-1])[heard - 1])
    return take_turn(json.loads(params["prompt"][0]["text"] or "[]"))


while True:
    request = receive()
    if "id" in request:
        send(id=request["id"], **respond(request["method"], request["params"]))
