"""Our side of the protocol: what an agent tells us, and what it asks of us."""

import json
from pathlib import Path
from typing import Any, Final

from acp import RequestError, schema
from acp.connection import StreamDirection, StreamEvent
from pydantic import BaseModel

from taskloom_services.dispatcher.host.acp.meter import Meter
from taskloom_services.dispatcher.host.acp.policy import ToolCall, confined, named_paths, permits
from taskloom_services.dispatcher.host.delivery import Delivery
from taskloom_services.dispatcher.host.runtime import Surroundings

DETAIL_CHARACTERS: Final = 2_000

#: Other updates, such as the list of commands, also come without a prompt.
_SIGNS_OF_RECEIPT: Final = frozenset(
    {"user_message_chunk", "agent_message_chunk", "agent_thought_chunk", "tool_call", "plan"}
)
_VERDICTS: Final = {True: "Allowed", False: "Denied", None: "Withdrawn"}


class SessionClient:
    def __init__(self, around: Surroundings) -> None:
        self._around, self._transcript = around, around.transcript
        self._worktree = Path(around.spec.worktree)
        self._meter = Meter()
        self._calls: dict[str, ToolCall] = {}
        self.delivery: Delivery | None = None
        """The latest prompt to this process. Before it, updates only replay the history."""

    async def session_update(self, session_id: str, update: BaseModel, **_: Any) -> None:
        if self.delivery is None:
            return
        told = _as_json(update)
        if told["sessionUpdate"] in _SIGNS_OF_RECEIPT:
            self.delivery.accepted()
        match told:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": text}}:
                self._transcript.say("message", text)
            case {"sessionUpdate": "agent_thought_chunk", "content": {"text": text}}:
                self._transcript.say("thought", text)
            case {"sessionUpdate": "plan", "entries": entries}:
                steps = (f"[{each['status']}] {each['content']}\n" for each in entries)
                self._transcript.add("thought", "".join(steps))
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._follow_call(told)
            case {"sessionUpdate": "token_usage", "usage": tokens}:
                self._meter.add_tokens("calls", tokens)
            case {"sessionUpdate": "usage_update"}:
                self._meter.read_totals(told)
        self._publish_usage()

    def observe(self, event: StreamEvent) -> None:
        """Many agents give a turn's tokens in its response, where the library drops them."""
        match event.direction, event.message:
            case StreamDirection.INCOMING, {"result": {"stopReason": _, "usage": dict(tokens)}}:
                self._meter.add_tokens("turns", tokens)
                self._publish_usage()

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_: Any,
    ) -> schema.RequestPermissionResponse:
        if self.delivery:
            self.delivery.accepted()
        announced = self._calls.get(tool_call.tool_call_id, {})
        allow = await self._decide(_merged(announced, _as_json(tool_call)))
        # Never "always": the agent would then stop asking about requests that merely look alike.
        wanted = {True: "allow_once", False: "reject_once", None: None}[allow]
        for option in options:
            if option.kind == wanted:
                chosen = schema.AllowedOutcome(outcome="selected", option_id=option.option_id)
                return schema.RequestPermissionResponse(outcome=chosen)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    async def read_text_file(
        self,
        session_id: str,
        path: str,
        line: int | None = None,
        limit: int | None = None,
        **_: Any,
    ) -> schema.ReadTextFileResponse:
        file = self._file(path)
        if not file.exists():
            raise RequestError.resource_not_found(path)
        with file.open(encoding="utf-8", errors="replace", newline="") as text:
            lines = text.readlines()[max(line or 1, 1) - 1 :][:limit]
        return schema.ReadTextFileResponse(content="".join(lines))

    async def write_text_file(
        self, session_id: str, path: str, content: str, **_: Any
    ) -> schema.WriteTextFileResponse:
        file = self._file(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode())
        return schema.WriteTextFileResponse()

    def _file(self, path: str) -> Path:
        file = confined(self._worktree, path)
        if file is None or (file.exists() and not file.is_file()):
            raise RequestError.invalid_params({"details": f"{path} is not a file of the worktree."})
        return file

    async def _decide(self, call: ToolCall) -> bool | None:
        policy, text = self._around.spec.policy, self._shorten(_describe(call))
        if permits(policy, self._worktree, call):
            return True
        allow: bool | None = False
        if policy.ask:
            self._transcript.add("permission", f"Asked: {text}")
            allow = await self._around.questions.ask(text)
        self._transcript.add("permission", f"{_VERDICTS[allow]}: {text}")
        return allow

    def _follow_call(self, told: ToolCall) -> None:
        earlier = self._calls.pop(told["toolCallId"], {})
        call = _merged(earlier, told)
        status = call.get("status", "pending")
        if status not in ("completed", "failed"):
            self._calls[told["toolCallId"]] = call
        if status not in ("pending", earlier.get("status")):
            parts = (each.get("content", {}).get("text") for each in call.get("content", ()))
            text = "\n".join(filter(None, (f"{_describe(call)} ({status})", *parts)))
            self._transcript.add("tool", self._shorten(text))

    def _publish_usage(self) -> None:
        if (usage := self._meter.usage) != self._around.bulletin.status.usage:
            self._around.bulletin.update(usage=usage)

    def _shorten(self, text: str) -> str:
        text = self._transcript.safe(text)
        left_out = len(text) - DETAIL_CHARACTERS
        return (
            f"{text[:DETAIL_CHARACTERS]}… ({left_out:,} more characters)" if left_out > 0 else text
        )


def _as_json(model: BaseModel) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _merged(earlier: ToolCall, later: ToolCall) -> ToolCall:
    """opencode names a command's folder when it announces the call, but not when it asks."""
    match earlier, later:
        case {"rawInput": dict(old)}, {"rawInput": dict(new)}:
            return earlier | later | {"rawInput": old | new}
    return earlier | later


def _describe(call: ToolCall) -> str:
    """The command or the files themselves where they are known, as a title can say anything."""
    kind, title = call.get("kind", "other"), call.get("title", "")
    paths = ", ".join(sorted(set(named_paths(call))))
    match call.get("rawInput"):
        case {"command": command}:
            line = command if isinstance(command, str) else json.dumps(command)
            return f"{kind}: {line}" + (f" (in {paths})" if paths else "")
    return f"{kind}: {paths}" if paths and kind != "other" else f"{kind}: {title} {paths}".strip()
