"""From an HTTP request to the message that it stands for. Checking it is left to the services."""

import re
from typing import Final

from fastapi import Request

from taskloom.errors import InvalidCommand, Refusal
from taskloom.link import Json, result_of
from taskloom.wire import from_json
from taskloom_services.gateway.http.routes import Route

ENTITY_TAG: Final = r'^(?:\*|(?:W/)?"([0-9]{1,18})")$'

_SPELLED_AS_JSON: Final = frozenset({"integer", "number", "boolean"})
#: A tag may hold a comma, so only in the other lists does one separate items.
_FREE_TEXT_LISTS: Final = frozenset({"tags"})


class Translation:
    """Gathers a message's fields, and words a refusal in the names that the caller used."""

    def __init__(self, route: Route, request: Request, body: Json) -> None:
        self.message: Json = {"type": route.type, **route.presets, **request.path_params}
        self._route = route
        self._callers_names: dict[str, str] = {}
        for name in request.query_params:
            self._add_named(name, self._from_query(name, request.query_params.getlist(name)))
        for name, value in body.items():
            self._add_named(name, value)
        if route.is_command:
            self._add_headers(request)

    def override(self, field: str, value: object, name: str) -> None:
        self.message[field] = value
        self._callers_names[field] = name

    def result_of(self, reply: Json) -> Json:
        try:
            return result_of(reply)
        except Refusal as refusal:
            field = refusal.details.get("field", "")
            if name := self._callers_names.get(field):
                refusal.message = refusal.message.replace(f"`{field}`", f"`{name}`")
                refusal.details["field"] = name
            raise

    def _add_headers(self, request: Request) -> None:
        if (key := request.headers.get("idempotency-key")) is not None:
            self._add("id", key, "Idempotency-Key")
        if (version := _expected_version(request.headers.get("if-match", "*"))) is not None:
            self._add("expected_version", version, "If-Match")

    def _add_named(self, name: str, value: object) -> None:
        field = self._route.aliases.get(name, name)
        if field == "id":
            raise InvalidCommand(
                "`id` is not a field that can be set here.",
                "The path names the task, and the header Idempotency-Key names the request.",
                field=name,
            )
        self._add(field, value, name)

    def _add(self, field: str, value: object, name: str) -> None:
        if self.message.setdefault(field, value) != value:
            source = f"`{self._callers_names[field]}`" if field in self._callers_names else None
            raise InvalidCommand(
                f"`{name}` contradicts {source or 'the route'}.", "Leave it out.", field=name
            )
        self.override(field, value, name)

    def _from_query(self, name: str, texts: list[str]) -> object:
        field = self._route.aliases.get(name, name)
        kind = without_null(self._route.schema["properties"].get(field, {})).get("type")
        if kind == "array" and field not in _FREE_TEXT_LISTS:
            return [item for text in texts for item in text.split(",")]
        if kind == "array" or len(texts) > 1:
            return texts
        return _json_or_text(texts[0]) if kind in _SPELLED_AS_JSON else texts[0]


def without_null(schema: Json) -> Json:
    """A query string has no null: there, an optional field is left out."""
    match schema:
        case {"anyOf": [dict(only), {"type": "null"}], **rest}:
            return only | {key: value for key, value in rest.items() if key != "default"}
    return schema


def _json_or_text(text: str) -> object:
    try:
        return from_json(text)
    except (ValueError, RecursionError):
        return text


def _expected_version(if_match: str) -> int | None:
    match = re.fullmatch(ENTITY_TAG, if_match)
    if match is None:
        raise InvalidCommand(
            "`If-Match` is not one entity tag.",
            'Send the task\'s ETag with its quotes, as in `If-Match: "3"`.',
            field="If-Match",
        )
    return int(match[1]) if match[1] else None
