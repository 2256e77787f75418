"""The OpenAPI document."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Final

from taskloom.link import Json
from taskloom_services.gateway import schemas
from taskloom_services.gateway.http import health, messages, metrics, problems, streams
from taskloom_services.gateway.http.resources import SEQ_HEADER
from taskloom_services.gateway.http.routes import EVENT_STREAM, NOTE_STREAM, ROUTES, Route
from taskloom_services.gateway.http.translation import ENTITY_TAG, without_null
from taskloom_services.gateway.schemas import STRING, one_or_many, record, ref

_ABOUT: Final = (
    "Each route stands for one command or query, and answers with its `result`. "
    "/asyncapi.json describes the same requests on NATS."
)
_JSON: Final = "application/json"
_INTEGER: Final[Json] = {"type": "integer", "minimum": 0}
_OPEN_TO_ALL: Final[Json] = {"security": []}
_REFUSED: Final[Json] = {
    "description": "A refusal. With 429, Retry-After says when to try again.",
    "content": {
        problems.MEDIA_TYPE: {
            "schema": {
                "allOf": [ref("Refusal"), record(title=STRING, status=_INTEGER, detail=STRING)]
            }
        }
    },
}


def document() -> Json:
    paths: defaultdict[str, Json] = defaultdict(dict)
    for method, path, operation in _operations():
        words = [method.lower(), *re.findall(r"[a-z]+", path.removeprefix("/v1"))]
        operation["responses"]["default"] = {"$ref": "#/components/responses/Refused"}
        paths[path][method.lower()] = {"operationId": "_".join(words)} | operation
    return {
        "openapi": "3.1.0",
        "info": schemas.info(_ABOUT),
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas.components(),
            "responses": {"Refused": _REFUSED},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operations() -> Iterator[tuple[str, str, Json]]:
    for route in ROUTES:
        yield route.method, route.path, _resource(route)
    yield "GET", EVENT_STREAM.path, _stream(EVENT_STREAM, streams.events)
    yield "GET", NOTE_STREAM.path, _stream(NOTE_STREAM, streams.notes)
    replies = one_or_many(ref("Reply"))
    for name, endpoint in {"Command": messages.commands, "Query": messages.queries}.items():
        body = _body(one_or_many(ref(name)), required=True)
        yield "POST", f"/v1/{endpoint.__name__}", _plain(endpoint, replies) | body
    connection = record(nats_url=STRING, workspace=STRING, key=STRING)
    yield "GET", "/v1/connection", _plain(messages.connection, connection)
    yield "GET", "/healthz", _plain(health.alive, record(ok={"const": True})) | _OPEN_TO_ALL
    yield "GET", "/readyz", _plain(health.ready, record(ok={"const": True})) | _OPEN_TO_ALL
    yield "GET", "/metrics", _plain(metrics.metrics, STRING, "text/plain") | _OPEN_TO_ALL


def _plain(endpoint: Callable[..., object], schema: Json, media_type: str = _JSON) -> Json:
    success = {"description": "Success.", "content": {media_type: {"schema": schema}}}
    return {"summary": endpoint.__doc__, "responses": {"200": success}}


def _stream(route: Route, endpoint: Callable[..., object]) -> Json:
    resume = _parameter("Last-Event-ID", "header", _INTEGER | {"description": "Overrides `after`."})
    fields = _fields(route)
    fields["after"] = _INTEGER | {"description": "The `seq` of the last event that you have."}
    return _plain(endpoint, STRING, "text/event-stream") | {
        "description": "An event's `id` is its `seq`, `event` its type and `data` an Event.",
        "parameters": [*_in_path(route), *_in_query(route, fields), resume],
    }


def _resource(route: Route) -> Json:
    fields, parameters = _fields(route), [*_in_path(route), *_in_headers(route)]
    operation = {
        "summary": schemas.summary(route.model),
        "description": f"Sends `{route.type}`, which needs the {route.model.role} role.",
        "responses": {"201" if route.creates else "200": _success(route)},
    }
    if route.method in ("GET", "DELETE"):
        return operation | {"parameters": [*parameters, *_in_query(route, fields)]}
    required = [name for name in fields if _is_required(route, name)]
    schema = record(**fields) | {"required": required, "additionalProperties": False}
    return operation | {"parameters": parameters} | _body(schema, required=bool(required))


def _fields(route: Route) -> dict[str, Json]:
    """Those that the caller writes in the body or the query, under their names in HTTP."""
    taken = {"id", "type", *route.presets, *_path_fields(route)}
    names = {field: name for name, field in route.aliases.items()}
    properties = route.schema["properties"].items()
    return {names.get(field, field): schema for field, schema in properties if field not in taken}


def _is_required(route: Route, name: str) -> bool:
    return route.aliases.get(name, name) in route.schema["required"]


def _path_fields(route: Route) -> list[str]:
    return re.findall(r"{(\w+)}", route.path)


def _in_path(route: Route) -> Iterator[Json]:
    for name in _path_fields(route):
        yield _parameter(name, "path", route.schema["properties"][name], required=True)


def _in_query(route: Route, fields: dict[str, Json]) -> Iterator[Json]:
    for name, schema in fields.items():
        yield _parameter(name, "query", schema, required=_is_required(route, name))


def _in_headers(route: Route) -> Iterator[Json]:
    properties = route.schema["properties"]
    if route.is_command:
        meaning = {"description": "A repeat gets the first answer, and changes nothing."}
        yield _parameter("Idempotency-Key", "header", properties["id"] | meaning)
    if "expected_version" in properties:
        meaning = {"description": "The task's ETag. If it has changed since, the answer is 409."}
        yield _parameter("If-Match", "header", STRING | {"pattern": ENTITY_TAG} | meaning)


def _parameter(name: str, place: str, schema: Json, *, required: bool = False) -> Json:
    return {"name": name, "in": place, "required": required, "schema": without_null(schema)}


def _body(schema: Json, *, required: bool) -> Json:
    return {"requestBody": {"required": required, "content": {_JSON: {"schema": schema}}}}


def _success(route: Route) -> Json:
    result = route.model.returns
    headers = {SEQ_HEADER: "The position in the log that the answer reflects."}
    if "task" in result.__struct_fields__:
        headers["ETag"] = "The task's version."
    if route.location:
        headers["Location"] = "Where to find what was created."
    return {
        "description": "Success.",
        "headers": {
            name: {"description": meaning, "required": True, "schema": STRING}
            for name, meaning in headers.items()
        },
        "content": {_JSON: {"schema": ref(result.__name__)}},
    }
