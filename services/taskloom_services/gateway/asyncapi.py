"""The AsyncAPI document: what a client can send and receive on NATS."""

from collections.abc import Mapping
from typing import Final
from urllib.parse import urlsplit

from taskloom import subjects
from taskloom.events import EVENT_TYPES
from taskloom.launch import TranscriptEntry
from taskloom.link import Json
from taskloom.messages import COMMANDS, QUERIES
from taskloom.request import Request
from taskloom.results import Board
from taskloom_services.gateway import schemas
from taskloom_services.gateway.schemas import one_or_many, ref

_ABOUT: Final = (
    "Subscribe to your reply subject, then publish. A message holds one request, or an array of "
    "any commands or of any queries. The reply is the only acknowledgement: on silence, send the "
    "same `id` again. Live events can be missed, so fill any gap in `seq` with `event.list`."
)
_PARAMETERS: Final[Mapping[str, Json]] = {
    "workspace": {"description": "The second part of your token."},
    "key": {"description": "The third part of your token."},
    "client": {"description": f"Your own choice, matching `{subjects.SUBJECT_PART}`."},
    "session": {"description": "A launch's id, which is also its task's `session_id`."},
    "type": {"description": "The type of the events.", "enum": list(EVENT_TYPES)},
}


def document(nats_url: str) -> Json:
    sender = subjects.Sender("{workspace}", "{key}", "{client}")
    events = {
        name: {"summary": meaning, "payload": {"type": "array", "items": _event(name)}}
        for name, meaning in EVENT_TYPES.items()
    }
    channels = {
        "commands": _channel(sender.commands, _messages(schemas.public(COMMANDS))),
        "queries": _channel(sender.queries, _messages(schemas.public(QUERIES))),
        "replies": _channel(sender.replies, {"reply": _correlated(one_or_many(ref("Reply")))}),
        "events": _channel(subjects.events(sender.workspace, "{type}"), events),
        "board": _channel(
            subjects.board(sender.workspace), {"board": {"payload": ref(Board.__name__)}}
        ),
        "transcripts": _channel(
            subjects.transcript(sender.workspace, "{session}"),
            {"entries": {"payload": {"type": "array", "items": ref(TranscriptEntry.__name__)}}},
        ),
    }
    answered = {"reply": {"channel": {"$ref": "#/channels/replies"}}}
    return {
        "asyncapi": "3.0.0",
        "info": schemas.info(_ABOUT),
        "defaultContentType": "application/json",
        "servers": {f"nats{n}": _server(url) for n, url in enumerate(nats_url.split(","), 1)},
        "channels": channels,
        "operations": {
            "applyCommands": _operation("receive", "commands") | answered,
            "answerQueries": _operation("receive", "queries") | answered,
            "publishEvents": _operation("send", "events"),
            "publishBoard": _operation("send", "board"),
            "publishTranscripts": _operation("send", "transcripts"),
        },
        "components": {
            "schemas": schemas.components(),
            "securitySchemes": {
                "token": {"type": "apiKey", "in": "user", "description": "As the NATS token."}
            },
        },
    }


def _server(url: str) -> Json:
    security = [{"$ref": "#/components/securitySchemes/token"}]
    return {"host": urlsplit(url).netloc, "protocol": "nats", "security": security}


def _channel(address: str, messages: Json) -> Json:
    parameters = {name: each for name, each in _PARAMETERS.items() if f"{{{name}}}" in address}
    # The key of a message may not hold a dot.
    named = {name.replace(".", "_"): {"name": name} | each for name, each in messages.items()}
    return {"address": address, "parameters": parameters, "messages": named}


def _operation(action: str, channel: str) -> Json:
    return {"action": action, "channel": {"$ref": f"#/channels/{channel}"}}


def _messages(models: Mapping[str, type[Request]]) -> Json:
    return {
        name: {"summary": schemas.summary(model)} | _correlated(ref(model.__name__))
        for name, model in models.items()
    }


def _correlated(payload: Json) -> Json:
    return {"payload": payload, "correlationId": {"location": "$message.payload#/id"}}


def _event(event_type: str) -> Json:
    return {"allOf": [ref("Event"), schemas.record(type={"const": event_type})]}
