"""An OpenAI-compatible model on loopback, whose answers a test writes."""

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from typing import Any, Final

from tests.support.loopback import serving_on_loopback

Json = dict[str, Any]

USAGE: Final = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}


class Call:
    """An answer that uses a tool."""

    def __init__(self, tool: str, /, **arguments: object) -> None:
        self.tool, self.arguments = tool, arguments


@dataclass(frozen=True)
class Conversation:
    prompts: list[str]
    results: list[str]
    """Of the tools that were called since the last prompt."""

    @classmethod
    def of(cls, messages: list[Json]) -> "Conversation":
        conversation = cls([], [])
        for message in messages:
            if message["role"] == "user":
                conversation.prompts.append(_text(message["content"]))
                conversation.results.clear()
            elif message["role"] == "tool":
                conversation.results.append(_text(message["content"]))
        return conversation


@dataclass
class MockModel:
    url: str = ""
    plan: Callable[[Conversation], list[Call]] = lambda _: []
    """The calls to make, one after another, for the last prompt. Then the model says "Done."."""
    seen: list[Conversation] = field(default_factory=list)

    @contextlib.contextmanager
    def serving(self) -> Iterator["MockModel"]:
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.end_headers()
                for data in (*map(json.dumps, model.answer(request)), "[DONE]"):
                    self.wfile.write(f"data: {data}\n\n".encode())

            def log_message(self, format: str, *args: object) -> None:
                """Quiet."""

        with serving_on_loopback(Handler) as url:
            self.url = f"{url}/v1"
            yield self

    def answer(self, request: Json) -> list[Json]:
        if not request.get("tools"):  # The agent wants a title for its session.
            return _chunks({"content": "A title"}, "stop")
        conversation = Conversation.of(request["messages"])
        self.seen.append(conversation)
        for call in self.plan(conversation)[len(conversation.results) :]:
            function = {"name": call.tool, "arguments": json.dumps(call.arguments)}
            use = {"index": 0, "id": f"call{len(self.seen)}", "type": "function"}
            return _chunks({"tool_calls": [use | {"function": function}]}, "tool_calls")
        return _chunks({"content": "Done."}, "stop")


def _text(content: str | list[Json]) -> str:
    return (
        content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
    )


def _chunks(delta: Json, finish: str) -> list[Json]:
    chunk = {"id": "mock", "object": "chat.completion.chunk", "created": 0, "model": "m"}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}], "usage": USAGE},
    ]
